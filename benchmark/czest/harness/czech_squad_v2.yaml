task: czech_squad_v2
class: !function czest.harness.tasks.Qa
output_type: generate_until
generation_kwargs:
  until: []  # the answer is read afterwards, and may follow thinking or a label's line
  do_sample: false
metadata:
  version: 2
  data: czech_squad:v2.0:validation
