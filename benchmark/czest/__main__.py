"""`python -m czest`, which is also how `torchrun -m` and `accelerate launch -m` start it."""

from czest.cli.main import main

main()
