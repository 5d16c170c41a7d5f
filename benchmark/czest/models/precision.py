"""Choosing between float32 and half precision, and running a model in either."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import torch
from torch.overrides import TorchFunctionMode

from czest.options.shared import Precision
from morph_squad import InputError

from .fast.kernels import AvoidMkl, mkl_is_slow
from .workers import Workers

if TYPE_CHECKING:
    from transformers import PreTrainedModel

DTYPES: dict[Precision, torch.dtype] = {"float32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
NOT_FINITE = "The model's {} are not finite numbers: its weights may be damaged. In fp16, try --precision bf16."


def likeliest(logits: torch.Tensor) -> list[int]:
    """Each row's token. NaN would win, and so is refused."""
    best = logits.max(dim=-1)
    if not best.values.isfinite().all():
        raise InputError(NOT_FINITE.format("logits"))
    return best.indices.tolist()


def has_bf16(device: torch.device) -> bool:
    """Whether bf16 runs in hardware. Emulated, it is many times slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    cpu = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(cpu.get("avx512_bf16") or cpu.get("amx_bf16"))


def mixed_precision(precision: Precision, workers: Workers) -> Precision:
    """What `auto` comes to where the weights stay in float32: in encoders, translators and training."""
    if precision != "auto":
        return precision
    return "bf16" if workers.fast and has_bf16(workers.device) else "float32"


def with_float32_head(model: PreTrainedModel) -> PreTrainedModel:
    """A copy that shares the weights, and whose head ignores autocast: in bf16, logits near 10 step by 1/16."""
    copied = copy.deepcopy(model, {id(tensor): tensor for tensor in chain(model.parameters(), model.buffers())})
    for part in set(copied.modules()) - set(copied.base_model.modules()):
        if type(part) is torch.nn.Linear:
            part.forward = partial(_in_float32, part.weight, part.bias)  # type: ignore[method-assign]
    return copied


def _in_float32(weight: torch.Tensor, bias: torch.Tensor | None, inputs: torch.Tensor) -> torch.Tensor:
    with torch.autocast(inputs.device.type, enabled=False):
        return torch.nn.functional.linear(inputs.float(), weight, bias)


@contextmanager
def computing(workers: Workers, precision: Precision) -> Iterator[None]:
    """A forward pass with its matrix products in this precision."""
    half, cuda = precision != "float32", torch.backends.cuda
    # cuDNN's attention makes a plan for each new shape, and ours seldom repeat.
    avoids_cudnn = workers.fast and workers.device.type == "cuda" and cuda.cudnn_sdp_enabled()
    try:
        if avoids_cudnn:
            cuda.enable_cudnn_sdp(False)
        with torch.autocast(workers.device.type, DTYPES[precision] if half else None, enabled=half):
            yield
    finally:
        if avoids_cudnn:
            cuda.enable_cudnn_sdp(True)


@contextmanager
def inference(workers: Workers, precision: Precision = "float32") -> Iterator[None]:
    """Run a model without gradients. It holds for one thread."""
    kernels = AvoidMkl() if workers.is_fast_cpu and mkl_is_slow() else nullcontext()
    with torch.no_grad(), computing(workers, precision), kernels, _Widening() if workers.widens else nullcontext():
        yield


class _Widening(TorchFunctionMode):
    """Float32 arithmetic on weights in half precision, each of which is widened only for the moment of its use."""

    def __torch_function__(
        self, func: Callable[..., object], types: object, args: Any = (), kwargs: Any = None
    ) -> object:
        kwargs = kwargs or {}
        if func.__name__ in ("__get__", "is_floating_point", "size", "embedding"):  # these need no whole copy
            return _widened(func(*args, **kwargs))
        return func(*map(_widened, args), **{name: _widened(value) for name, value in kwargs.items()})


def _widened(value: object) -> object:
    if isinstance(value, torch.Tensor):
        return value.float() if value.dtype in (torch.bfloat16, torch.float16) else value
    return torch.float32 if value is torch.bfloat16 or value is torch.float16 else value
