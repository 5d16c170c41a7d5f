"""The fastest arithmetic that the hardware at hand really has."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from morph_squad import InputError

PRECISIONS = ("auto", "float32", "bf16")


def has_bf16(device: torch.device) -> bool:
    """Whether bf16 runs in hardware. Emulated, it is many times slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    cpu = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(cpu.get("avx512_bf16") or cpu.get("amx_bf16"))


def uses_bf16(precision: str, device: torch.device) -> bool:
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
    kernels = _OneDnnProducts() if not bf16 and _mkl_is_slow(device) else nullcontext()
    with torch.no_grad(), torch.autocast(device.type, torch.bfloat16, enabled=bf16), kernels:
        yield


def _mkl_is_slow(device: torch.device) -> bool:
    # PyTorch's float32 products go to MKL, which leaves AVX-512 unused on AMD. Elsewhere it is the faster of the two.
    cpu = torch.cpu.get_capabilities()
    return (
        device.type == "cpu"
        and bool(cpu.get("avx512_f"))
        and "AMD" in str(cpu.get("cpu_name"))
        and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    )


class _OneDnnProducts(TorchFunctionMode):
    """Sends the float32 products of `Linear`, and of GPT-2's `Conv1D`, to oneDNN."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.nn.functional.linear and len(args) == 3 and not kwargs:
            inputs, weight, bias = args
        elif func is torch.addmm and not kwargs and args[0].shape == args[2].shape[1:]:
            inputs, weight, bias = args[1], args[2].t(), args[0]
        else:
            return func(*args, **kwargs or {})
        if inputs.dtype != torch.float32 or not inputs.numel():
            return func(*args)
        return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
