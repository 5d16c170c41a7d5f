"""In which precision and on which devices a language model's weights fit."""

from typing import NamedTuple

import psutil
import torch
from transformers import PretrainedConfig

from czest.base.notes import note
from czest.options.shared import Precision
from morph_squad import InputError

from .precision import DTYPES, has_bf16
from .workers import Workers

_GIB = 2**30
# Their activations pass the largest number of fp16.
_OVERFLOW_IN_FP16 = ("gemma2", "gemma3", "glm4", "t5", "mt5", "umt5")


class Placement(NamedTuple):
    dtype: torch.dtype = torch.float32
    room: dict[int, int] | None = None  # bytes on each GPU, for a model that may be spread over several


def place(name: str, config: PretrainedConfig, parameters: int, precision: Precision, workers: Workers) -> Placement:
    """`auto` is float32 where that fits on one device, and else half precision. All processes must call this.

    `parameters` is 0 if their size is unknown.
    """
    device = workers.device
    free = min(workers.gather(free_memory(device))) // (workers.size if device.type == "cpu" else 1)
    if precision != "auto":
        dtype = DTYPES[precision]
    elif 4 * parameters <= _room(free) if parameters else device.type == "cpu":
        dtype = torch.float32
    else:
        dtype = _half(config, device)
        if parameters:
            note("The weights are in half precision, as float32 did not fit. A few replies may differ from float32's.")
    size = parameters * dtype.itemsize
    if device.type in ("cpu", "mps") or 0 < size <= _room(free):
        return Placement(dtype)
    if workers.size == 1 and device.index is None and (gpus := torch.accelerator.device_count()) > 1:
        room = {gpu: _room(free_memory(torch.device(device.type, gpu))) for gpu in range(gpus)}
        if size <= (free := sum(room.values())):
            return Placement(dtype, room)
    if size > free:
        cure = "--precision auto, " * (dtype == torch.float32) + "a quantised checkpoint, --device cpu or --server"
        raise InputError(
            f"{name} needs {size / _GIB:.1f} GiB for its weights, but the GPU memory has room for "
            f"{free / _GIB:.1f}. Use {cure}. One process without --device can use all of a machine's GPUs."
        )
    return Placement(dtype)


def free_memory(device: torch.device) -> int:
    if device.type in ("cpu", "mps"):  # a Mac's GPU shares the main memory
        return int(psutil.virtual_memory().available)
    gpu = torch.accelerator
    return gpu.get_memory_info(device)[0] + gpu.memory_reserved(device) - gpu.memory_allocated(device)


def _room(free: int) -> int:
    """What the weights may take. The rest is for the work."""
    return int(0.8 * free - min(0.1 * free, _GIB))


def _half(config: PretrainedConfig, device: torch.device) -> torch.dtype:
    """fp16 for weights that are stored so, and on GPUs without bf16 units, such as a T4."""
    if config.model_type.startswith(_OVERFLOW_IN_FP16):
        return torch.bfloat16
    lacks_bf16 = device.type not in ("cpu", "mps") and not has_bf16(device)
    return torch.float16 if lacks_bf16 or config.dtype == torch.float16 else torch.bfloat16
