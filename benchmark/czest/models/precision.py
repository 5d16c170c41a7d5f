"""Choosing between float32 and bf16, and running a model in either."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

import torch

from czest.options.shared import Precision

from .fast.bf16 import with_bf16_weights
from .fast.kernels import AvoidMkl, mkl_is_slow
from .workers import Workers

if TYPE_CHECKING:
    from transformers import PreTrainedModel


def has_bf16(device: torch.device) -> bool:
    """Whether bf16 runs in hardware. Emulated, it is many times slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    cpu = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(cpu.get("avx512_bf16") or cpu.get("amx_bf16"))


def uses_bf16(precision: Precision, workers: Workers) -> bool:
    return precision == "bf16" or (precision == "auto" and workers.fast and has_bf16(workers.device))


def generator_dtype(precision: Precision) -> torch.dtype:
    """`auto` is float32 for language models: bf16 moves their log-likelihoods enough to flip choices."""
    return torch.bfloat16 if precision == "bf16" else torch.float32


def for_bf16(model: PreTrainedModel, workers: Workers) -> PreTrainedModel:
    """The encoder to run under `inference` in bf16. `model` itself stays as it is."""
    return with_bf16_weights(model) if workers.fast else model


@contextmanager
def inference(workers: Workers, bf16: bool = False) -> Iterator[None]:
    """Run a model without gradients, in float32 or with its matrix products in bf16. It holds for one thread."""
    kernels = AvoidMkl() if workers.is_fast_cpu and mkl_is_slow() else nullcontext()
    with torch.no_grad(), torch.autocast(workers.device.type, torch.bfloat16, enabled=bf16), kernels:
        yield
