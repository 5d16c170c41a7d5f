"""This process's device, and its place among the processes of `accelerate launch` or `torchrun`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import accumulate, groupby

import torch

from czest.options.shared import RuntimeOptions
from czest.runs.record import Hardware
from morph_squad import InputError

from .processes import Processes

# A process that has finished its runs of a sweep may wait this long for the others.
_TIMEOUT = timedelta(days=7)
_BUCKET = 2**24


@dataclass(frozen=True)
class Workers(Processes):
    """Processes that run a model, each on its device. `fast` allows the speed tricks."""

    device: torch.device
    fast: bool = True
    widens: bool = False  # compute in float32, though the weights are in half precision

    @property
    def is_fast_cpu(self) -> bool:
        """Whether the fast paths for CPUs apply."""
        return self.fast and self.device.type == "cpu"

    def hardware(self) -> Hardware:
        if self.device.type == "cpu":
            return Hardware(str(torch.cpu.get_capabilities().get("cpu_name", "cpu")), self.size)
        return Hardware(
            torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else self.device.type, self.size
        )

    @contextmanager
    def seeded(self, seed: int) -> Iterator[None]:
        """Draw the block's random numbers from `seed`, and leave the caller's generators as they were."""
        gpus = [] if self.device.type == "cpu" else [self.device]
        with torch.random.fork_rng(gpus, device_type=self.device.type):
            torch.default_generator.manual_seed(seed)  # `torch.manual_seed` would reseed every other GPU too
            for gpu in gpus:
                torch.get_device_module(gpu).set_rng_state(torch.Generator(gpu).manual_seed(seed).get_state(), gpu)
            yield

    def alone(self) -> "Workers":
        """This process, working on a job of its own."""
        return replace(self, rank=0, size=1)

    def add_up(self, tensors: Sequence[torch.Tensor]) -> None:
        """Replace each tensor by its sum over the processes."""
        if self.size == 1:
            return
        # Each call has a fixed cost, so small tensors travel together.
        ends = accumulate(tensor.numel() for tensor in tensors)
        for _, group in groupby(zip(ends, tensors, strict=True), lambda pair: pair[0] // _BUCKET):
            bucket = [tensor for _, tensor in group]
            flat = torch.cat([tensor.flatten() for tensor in bucket])
            torch.distributed.all_reduce(flat)
            for tensor, total in zip(bucket, flat.split([tensor.numel() for tensor in bucket]), strict=True):
                tensor.copy_(total.view_as(tensor))


def current_workers(options: RuntimeOptions) -> Workers:
    """All launched processes, each on a GPU if there is one and the options name no other device."""
    device = find_device(options.device)
    if int(os.environ.get("WORLD_SIZE", "1")) <= 1:
        return Workers(device, options.fast)
    if device.index is not None or (options.device and device.type == "mps"):
        raise InputError(
            f"Several processes cannot share --device {device}. Leave it out, or choose GPUs by CUDA_VISIBLE_DEVICES."
        )
    from accelerate import PartialState

    state = PartialState(cpu=device.type in ("cpu", "mps"), timeout=_TIMEOUT)
    return Workers(state.device, options.fast, rank=state.process_index, size=state.num_processes)


def find_device(name: str | None) -> torch.device:
    if name == "cpu":
        return torch.device("cpu")
    gpu = torch.accelerator.current_accelerator(check_available=True)
    present = [gpu.type, *(f"{gpu.type}:{n}" for n in range(torch.accelerator.device_count()))] if gpu else []
    present.append("cpu")
    if name is not None and name not in present:
        raise InputError(f"There is no device {name!r} here. --device can be: {', '.join(present)}.")
    return torch.device(name or present[0])
