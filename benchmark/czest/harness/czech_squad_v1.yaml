task: czech_squad_v1
class: !function czest.harness.tasks.Qa
output_type: generate_until
generation_kwargs:
  until: ["\n"]
  do_sample: false
metadata:
  version: 1
  data: czech_squad:v1.1:validation
