"""The fastest arithmetic that the hardware at hand really has."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch

from morph_squad import InputError

from .fast.kernels import AvoidMkl, mkl_is_slow

PRECISIONS = ("auto", "float32", "bf16")


def has_bf16(device: torch.device) -> bool:
    """Whether bf16 runs in hardware. Emulated, it is many times slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    cpu = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(cpu.get("avx512_bf16") or cpu.get("amx_bf16"))


def uses_bf16(precision: str, device: torch.device) -> bool:
    if precision == "int8":
        raise InputError("int8 is only for evaluating extractive QA models; choose auto, float32 or bf16.")
    if precision not in PRECISIONS:
        raise InputError(f"Unknown precision {precision!r}; choose from {', '.join(PRECISIONS)}.")
    return precision == "bf16" or (precision == "auto" and has_bf16(device))


def generator_dtype(precision: str, device: torch.device) -> torch.dtype:
    """`auto` is float32 for language models: bf16 moves their log-likelihoods enough to flip choices."""
    return torch.bfloat16 if uses_bf16(precision, device) and precision != "auto" else torch.float32


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return str(torch.cpu.get_capabilities().get("cpu_name", "cpu")) if device.type == "cpu" else device.type


@contextmanager
def inference(device: torch.device, bf16: bool = False) -> Iterator[None]:
    """Run a model without gradients, in float32 or with its matrix products in bf16."""
    kernels = AvoidMkl() if mkl_is_slow(device) else nullcontext()
    with torch.no_grad(), torch.autocast(device.type, torch.bfloat16, enabled=bf16), kernels:
        yield
