"""The caller's own Transformers or PEFT model, which is borrowed for each piece of work and then put back as it was."""

from __future__ import annotations

import copy
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch
from accelerate.utils import extract_model_from_parallel
from transformers import GenerationConfig, PreTrainedModel, PreTrainedTokenizerBase

from czest.base.hashing import digest
from czest.data.overlap import Seen
from czest.options.shared import ModelOptions, Precision
from czest.runs.record import ModelRecord, base_name
from morph_squad import InputError

from . import adapters
from .checkpoint import HEADS, Checkpoint, Head
from .placement import Placement
from .precision import DTYPES
from .workers import Workers, find_device

# What changes an adapter's effect besides its weights.
_ADAPTER_STATE = ("_active_adapter", "_disable_adapters", "scaling")


@dataclass(frozen=True, kw_only=True)
class InMemory(Checkpoint):
    model: PreTrainedModel
    own_tokenizer: PreTrainedTokenizerBase

    @cached_property
    def _record(self) -> ModelRecord:
        weights = hashlib.sha256()
        for tensor in filter(torch.is_tensor, self.model.state_dict().values()):
            weights.update(tensor.cpu().contiguous().view(-1).view(torch.uint8).numpy())
        state = [repr(vars(part)[key]) for part in self.model.modules() for key in _ADAPTER_STATE if key in vars(part)]
        return ModelRecord(self.name, digest([weights.hexdigest(), state]), "memory")

    def trained_on(self) -> Seen:
        return super().trained_on() if self.members[0] and Path(self.members[0]).is_dir() else Seen()

    def generation_config(self) -> GenerationConfig | None:
        return self.model.generation_config

    def _read_tokenizer(self) -> PreTrainedTokenizerBase:
        return copy.deepcopy(self.own_tokenizer)  # each call sets a tokenizer's padding and truncation

    def place(self, precision: Precision, workers: Workers) -> Placement:
        dtype = self.model.dtype if precision == "auto" else DTYPES[precision]
        if self.quantisation and dtype != self.model.dtype:
            raise InputError(f"{self.name} is quantised, and cannot change its precision. Leave out precision=.")
        return Placement(dtype)

    @contextmanager
    def lent(self) -> Iterator[None]:
        """Each module works on copies of its attributes, so whatever is set in the block is gone after it."""
        attributes = [(module, vars(module)) for module in self.model.modules()]
        try:
            for module, own in attributes:
                module.__dict__ = {
                    key: value.copy() if isinstance(value, dict) else value for key, value in own.items()
                }
                # Accelerate wraps `forward` in the training's mixed precision.
                if forward := vars(module).pop("_original_forward", None):
                    module.forward = forward
                if getattr(vars(module).get("forward"), "__func__", None) is type(module).forward:
                    del module.forward
            yield
        finally:
            for module, own in attributes:
                module.__dict__ = own

    def _load(self, head: Head, member: int, device: torch.device, placement: Placement, _: bool) -> PreTrainedModel:
        """The model itself, within `lent`. For another device or precision it gets copies of its weights."""
        model, (auto_class, head_name, _advice) = self.model, HEADS[head]
        has_head = auto_class.removeprefix("AutoModel") in " ".join(self.config.architectures)
        if not (model.can_generate() if head in ("causal", "seq2seq") else has_head):
            raise InputError(f"{type(model).__name__} is not a {head_name} model. Load it with {auto_class}.")
        moves = device != model.device
        if moves and (self.quantisation or hasattr(model, "_hf_hook")):
            raise InputError(
                f"{self.name} is quantised or spread over devices, and cannot be moved. Leave out device=."
            )
        dtype = None if self.quantisation or placement.dtype == model.dtype else placement.dtype
        copies: dict[torch.Tensor, torch.Tensor] = {}  # tied weights stay one
        for module in model.modules() if moves or dtype else ():
            for key, tensor in [*module._parameters.items(), *module._buffers.items()]:
                if tensor is not None and tensor not in copies:
                    is_weight = key in module._parameters  # a buffer, such as RoPE's frequencies, is never rounded
                    casts = tensor.is_floating_point() and (is_weight or dtype == torch.float32)
                    new = tensor.detach().to(device if moves else tensor.device, dtype if casts else None)
                    copies[tensor] = torch.nn.Parameter(new, requires_grad=False) if is_weight else new
                setattr(module, key, copies.get(tensor))
        return model


def borrow(options: ModelOptions) -> tuple[InMemory, Workers]:
    """The model inside its wrappers, and this process alone: under `Trainer`, the others may not be calling."""
    model = extract_model_from_parallel(options.model, keep_torch_compile=False)
    for config in getattr(model, "peft_config", {}).values():
        adapters.check_kind(config, "The model")
    model = model.get_base_model() if hasattr(model, "get_base_model") else model
    if not isinstance(model, PreTrainedModel):
        raise InputError(f"MODEL cannot be a {type(model).__name__}: pass a Transformers or PEFT model, or a name.")
    if not isinstance(options.tokenizer, PreTrainedTokenizerBase):
        raise InputError("A model in memory needs its Transformers tokenizer: pass tokenizer=.")
    if any(each.is_meta or hasattr(each, "ds_id") or hasattr(each, "placements") for each in model.parameters()):
        raise InputError("The model's weights are offloaded or sharded. Save it, and pass the folder.")
    config, source = copy.deepcopy(model.config), str(model.name_or_path)
    config.dtype = model.dtype
    config.architectures = [each.__name__ for each in type(model).__mro__]  # the config names what it was loaded from
    name = base_name(source) if Path(source).exists() or Path(source).is_absolute() else source
    name = f"{name or type(model).__name__} (in memory)"
    checkpoint = InMemory(name, (source,), config, model=model, own_tokenizer=options.tokenizer)
    device = find_device(options.device) if options.device else model.device
    if device.type == model.device.type and (device.index is None or device.type == "cpu"):
        device = model.device
    with checkpoint.lent():
        return checkpoint, Workers(device, options.fast and _is_stock(model))


def _is_stock(model: PreTrainedModel) -> bool:
    """The fast paths go round parts of the forward pass, and so round whatever the caller has added to it."""
    # Accelerate's hooks only move tensors, and a kernel in a single layer is still called.
    blocks = [part for part in model.modules() if part._modules and "_hf_hook" not in vars(part)]
    is_hooked = any(part._forward_hooks or part._forward_pre_hooks for part in model.modules())
    is_patched = any("forward" in vars(block) for block in blocks)
    return type(model).__module__.startswith("transformers.") and not is_hooked and not is_patched
