"""A loaded encoder's twin whose matrix products are cheaper. It shares every other weight, and its head is float32."""

import copy
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn


def in_bf16(network: Any) -> Any:
    """The twin for bf16 autocast, which would otherwise round the weights again in every batch."""
    twin = _twin(network)
    for linear in _linears(twin.base_model):
        linear.weight = nn.Parameter(linear.weight.bfloat16(), requires_grad=False)
    return twin


def in_int8(network: Any, read_samples: Callable[[Any], object]) -> Any:
    """The twin for a CPU's integer units. `read_samples` runs a network once, to show each input column's range."""
    twin, seen = _twin(network), dict[nn.Linear, tuple[Tensor, Tensor]]()

    def watch(linear: Any, inputs: tuple[Tensor, ...]) -> None:
        columns = inputs[0].flatten(0, -2).float()
        middle = columns.mean(dim=0)
        seen.setdefault(linear, (middle, (columns - middle).abs().amax(dim=0)))

    hooks = [linear.register_forward_pre_hook(watch) for linear in _linears(twin.base_model)]
    read_samples(twin)
    for hook in hooks:
        hook.remove()
    for linear, (middle, reach) in seen.items():
        linear.forward = _Int8Product(linear, middle, reach)  # type: ignore[method-assign,assignment]
    return twin


class _Int8Product:
    """A `Linear` in 8-bit integers, with a scale for each token and each output.

    A few columns of an encoder's states are far larger than the rest, and would leave them no digits. So each column is
    centred, and half of its size moves into the weights (SmoothQuant; Xiao et al., 2023).
    """

    def __init__(self, linear: nn.Linear, middle: Tensor, reach: Tensor) -> None:
        weight = linear.weight.detach()
        reach = reach.clamp(min=float(reach.median()) / 2 + 1e-6)
        smoothing = (reach / weight.abs().amax(dim=0).clamp(min=1e-6)).sqrt()
        self._factor, self._shift = 1 / smoothing, -middle / smoothing
        self._bias = weight @ middle + (0 if linear.bias is None else linear.bias.detach())
        weight = weight * smoothing
        # Without VNNI, pairs of products are added in 16 bits, which only 7-bit weights cannot overflow.
        cpu = torch.cpu.get_capabilities()
        levels = 127 if cpu.get("avx512_vnni") or cpu.get("avx_vnni") else 63
        self._scales = weight.abs().amax(dim=1).clamp(min=1e-12) / levels
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self._weight = torch.ops.onednn.qlinear_prepack((weight / self._scales[:, None]).round().to(torch.int8), None)

    def __call__(self, inputs: Tensor) -> Tensor:
        dtype = torch.bfloat16 if torch.is_autocast_enabled("cpu") else torch.float32
        values = torch.addcmul(self._shift, inputs.flatten(0, -2), self._factor)
        largest = torch.maximum(values.amax(dim=1), -values.amin(dim=1)).clamp_(min=1e-12)
        steps = (largest[:, None] / 126).to(dtype)  # one level is spare for this rounding
        levels = values.div_(steps).add_(128.5).to(torch.uint8)
        products = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 128, self._weight, self._scales, self._zeros, None, 1.0, 0, dtype, "none", [], ""
        )
        return torch.unflatten(products.mul_(steps).add_(self._bias.to(dtype)), 0, inputs.shape[:-1])


def _twin(network: Any) -> Any:
    twin = copy.deepcopy(network, {id(tensor): tensor for tensor in chain(network.parameters(), network.buffers())})
    body = _linears(twin.base_model)
    for linear in _linears(twin):
        if linear not in body:  # in bf16, logits near 10 would come in steps of 1/16
            linear.forward = partial(_in_float32, linear.weight, linear.bias)  # type: ignore[method-assign]
    return twin


def _linears(module: nn.Module) -> list[nn.Linear]:
    return [part for part in module.modules() if type(part) is nn.Linear]


def _in_float32(weight: Tensor, bias: Tensor | None, inputs: Tensor) -> Tensor:
    with torch.autocast(inputs.device.type, enabled=False):
        return nn.functional.linear(inputs.float(), weight, bias)
