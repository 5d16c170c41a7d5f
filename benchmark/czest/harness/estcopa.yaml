task: estcopa
class: !function czest.harness.tasks.Copa
output_type: loglikelihood
metadata:
  version: 1
  data: estcopa:human:test
