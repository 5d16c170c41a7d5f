"""Weights rounded to half precision once. Autocast would round them again in every batch."""

from __future__ import annotations

import copy
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

if TYPE_CHECKING:
    from transformers import PreTrainedModel


def with_half_weights(model: PreTrainedModel, dtype: torch.dtype) -> PreTrainedModel:
    """A copy of an encoder for autocast, which shares all but the weights of its linear layers."""
    rounded = copy.deepcopy(model, {id(tensor): tensor for tensor in chain(model.parameters(), model.buffers())})
    body = set(rounded.base_model.modules())
    for linear in (part for part in rounded.modules() if type(part) is nn.Linear):
        if linear in body:
            linear.weight = nn.Parameter(linear.weight.to(dtype), requires_grad=False)
        else:  # the head: in bf16, logits near 10 would come in steps of 1/16
            linear.forward = partial(_in_float32, linear.weight, linear.bias)  # type: ignore[method-assign]
    return rounded


def _in_float32(weight: Tensor, bias: Tensor | None, inputs: Tensor) -> Tensor:
    with torch.autocast(inputs.device.type, enabled=False):
        return nn.functional.linear(inputs.float(), weight, bias)
