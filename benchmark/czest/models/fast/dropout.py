"""Dropout for CPUs, where drawing PyTorch's masks takes a fifth of a training step."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

_LEVELS = 2**16


class CheapDropout(TorchFunctionMode):
    """Takes four mask values from each random number instead of one, which rounds `p` to a multiple of 1/65,536."""

    def __torch_function__(
        self, func: Callable[..., object], types: object, args: Any = (), kwargs: Any = None
    ) -> object:
        kwargs = kwargs or {}
        if func is torch.nn.functional.dropout and kwargs.get("training") and 0 < kwargs.get("p", 0) < 0.99:
            return _dropout(args[0], kwargs["p"])
        return func(*args, **kwargs)


def _dropout(values: Tensor, p: float) -> Tensor:
    dropped = round(p * _LEVELS)
    bits = torch.empty((values.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
    kept = bits.view(torch.int16)[: values.numel()].view(values.shape) >= dropped - _LEVELS // 2
    return (values * kept.view(torch.uint8)).mul_(_LEVELS / (_LEVELS - dropped))
