task: czech_squad_v1
class: !function czest.harness.tasks.Qa
output_type: generate_until
generation_kwargs:
  until: []  # the first line of text is taken afterwards; the harness would also stop at a leading line break
  do_sample: false
metadata:
  version: 1
  data: czech_squad:v1.1:validation
