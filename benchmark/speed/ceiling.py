"""How much of this machine's best rate of matrix products extractive QA reaches: MODEL DATA."""

import sys
import timeit
from functools import partial

import torch

from czest import load_data
from czest.models.checkpoint import find_model
from czest.models.fast.quantization import in_bf16
from czest.models.precision import has_bf16, inference
from czest.models.workers import current_workers
from czest.tasks.qa.extractive import Reading, window_logits
from czest.tasks.qa.windows import Windower
from timing import hardware

QUESTIONS = 300
SIDE = 3_072


def best_rate(device: torch.device, bf16: bool) -> float:
    """Operations a second in one large product, by the faster of PyTorch's own kernel and the one that czest picks."""
    square = torch.randn(SIDE, SIDE, device=device, dtype=torch.bfloat16 if bf16 else torch.float32)

    def multiply() -> None:
        torch.nn.functional.linear(square, square, None)[0, 0].item()  # waits for a GPU

    seconds = timeit.repeat(multiply, number=1, repeat=10)
    with inference(device):
        seconds += timeit.repeat(multiply, number=1, repeat=10)
    return 2 * SIDE**3 / min(seconds)


def main(name: str, spec: str) -> None:
    model, device = find_model(name), current_workers().device
    tokenizer, rows = model.tokenizer(), load_data(spec, "qa").head(QUESTIONS).rows
    windower = Windower(tokenizer, Reading.max_length, Reading.stride, model.max_tokens(tokenizer))
    inputs, network = [window.tokens for window in windower.windows(rows)], model.load("qa", device)
    weights = sum(part.weight.numel() for part in network.modules() if isinstance(part, torch.nn.Linear))
    attention = 2 * model.config.hidden_size * model.config.num_hidden_layers
    operations = sum(2 * len(each.ids) * (weights + attention * len(each.ids)) for each in inputs)
    print(hardware())
    for bf16 in {False, has_bf16(device)}:
        read = partial(window_logits, in_bf16(network) if bf16 else network, inputs, bf16, None)
        rate, ceiling = operations / min(timeit.repeat(read, number=1, repeat=2)), best_rate(device, bf16)
        print(f"{'bf16' if bf16 else 'float32'}: {rate / 1e9:.0f} of {ceiling / 1e9:.0f} GFLOP/s, {rate / ceiling:.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
