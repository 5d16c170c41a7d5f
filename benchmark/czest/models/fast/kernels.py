"""Other kernels for the same arithmetic, where PyTorch's own choice is slow."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

if TYPE_CHECKING:
    from transformers import PreTrainedModel


def mkl_is_slow() -> bool:
    """PyTorch gives float32 products and fused attention to MKL, which on AMD uses neither AVX-512 nor bf16 units."""
    cpu = torch.cpu.get_capabilities()
    return (
        bool(cpu.get("avx512_f"))
        and "AMD" in str(cpu.get("cpu_name"))
        and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    )


def transpose_conv1d(model: PreTrainedModel) -> None:
    """Store GPT-2's weights in the order that oneDNN wants, or it would transpose them in every call."""
    from transformers import pytorch_utils

    conv1d = getattr(pytorch_utils, "Conv1D", None)
    for module in model.modules():
        if conv1d and isinstance(module, conv1d) and module.weight.dtype == torch.float32:
            module.weight = torch.nn.Parameter(module.weight.detach().t().contiguous().t(), requires_grad=False)


def attention_weights(queries: Tensor, keys: Tensor, mask: Tensor | None, scale: float | None = None) -> Tensor:
    """Attention as a plain matrix product, which runs in bf16 on any CPU that has it."""
    scores = (queries * (scale or queries.shape[-1] ** -0.5)) @ keys.transpose(-1, -2)
    if mask is not None:
        lowest = torch.finfo(scores.dtype).min  # −∞ would give NaN for padding that may see no token at all
        scores += (torch.where(mask, 0.0, lowest) if mask.dtype == torch.bool else mask.clamp(min=lowest)).to(
            scores.dtype
        )
    return scores.softmax(dim=-1)


class AvoidMkl(TorchFunctionMode):
    """Sends the float32 products of `Linear` and GPT-2's `Conv1D`, and an encoder's bf16 attention, to oneDNN."""

    def __torch_function__(
        self, func: Callable[..., object], types: object, args: Any = (), kwargs: Any = None
    ) -> object:
        kwargs = kwargs or {}
        if torch.is_autocast_enabled("cpu"):
            if func is torch.nn.functional.scaled_dot_product_attention and len(args) == 3 and _is_plain(kwargs):
                return attention_weights(args[0], args[1], kwargs.get("attn_mask"), kwargs.get("scale")) @ args[2]
        elif func is torch.nn.functional.linear and len(args) == 3 and not kwargs and _is_float32(args[0]):
            return _linear(*args)
        elif func is torch.addmm and not kwargs and args[0].shape == args[2].shape[1:] and _is_float32(args[1]):
            return _linear(args[1], args[2].t(), args[0])
        return func(*args, **kwargs)


def _is_plain(attention_options: dict[str, object]) -> bool:
    return not any(attention_options.get(name) for name in ("dropout_p", "is_causal", "enable_gqa"))


def _is_float32(inputs: Tensor) -> bool:
    return inputs.dtype == torch.float32 and inputs.numel() > 0


def _linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> object:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
