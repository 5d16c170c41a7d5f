"""How much of this machine's best rate of matrix products extractive QA reaches: MODEL DATA."""

import sys
import timeit
from functools import partial

import torch

from czest import load_data
from czest.cli.process import tune_process
from czest.models.backends import open_backend
from czest.models.checkpoint import find_checkpoint
from czest.models.precision import has_bf16, inference
from czest.models.workers import Workers, current_workers
from czest.options.shared import ModelOptions, RuntimeOptions
from czest.tasks.qa.options import WindowOptions
from czest.tasks.qa.windows import Windower
from timing import hardware

QUESTIONS = 300
SIDE = 3_072


def best_rate(workers: Workers, bf16: bool) -> float:
    """Operations a second in one large product, by the faster of PyTorch's own kernel and the one that czest picks."""
    square = torch.randn(SIDE, SIDE, device=workers.device, dtype=torch.bfloat16 if bf16 else torch.float32)

    def multiply() -> None:
        torch.nn.functional.linear(square, square, None)[0, 0].item()  # waits for a GPU

    seconds = timeit.repeat(multiply, number=1, repeat=10)
    with inference(workers):
        seconds += timeit.repeat(multiply, number=1, repeat=10)
    return 2 * SIDE**3 / min(seconds)


def main(name: str, spec: str) -> None:
    tune_process()
    workers = current_workers(RuntimeOptions())
    backend = open_backend(ModelOptions(name, precision="bf16" if has_bf16(workers.device) else "float32"))
    windows = Windower(*backend.span_tokenizer(), WindowOptions()).windows(load_data(spec, "qa").head(QUESTIONS).rows)
    inputs, model = [window.tokens for window in windows], find_checkpoint(name).load("qa", workers)
    weights = sum(part.weight.numel() for part in model.modules() if isinstance(part, torch.nn.Linear))
    attention = 2 * model.config.hidden_size * model.config.num_hidden_layers
    operations = sum(2 * len(each.ids) * (weights + attention * len(each.ids)) for each in inputs)
    print(hardware())
    for bf16 in {False, has_bf16(workers.device)}:
        read = partial(backend.span_logits, inputs, exact=not bf16)
        read()  # loads the weights
        rate, ceiling = operations / min(timeit.repeat(read, number=1, repeat=2)), best_rate(workers, bf16)
        print(f"{'bf16' if bf16 else 'float32'}: {rate / 1e9:.0f} of {ceiling / 1e9:.0f} GFLOP/s, {rate / ceiling:.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
