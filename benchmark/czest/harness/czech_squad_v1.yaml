task: czech_squad_v1
class: !function czest.harness.tasks.Qa
output_type: generate_until
generation_kwargs:
  until: []  # the answer is read afterwards, and may follow thinking or a label's line
  do_sample: false
metadata:
  version: 2
  data: czech_squad:v1.1:validation
