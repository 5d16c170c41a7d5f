"""This process's device, and its place among the processes of `accelerate launch` or `torchrun`."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

import torch

from czest.cli.process import tune_process

Item = TypeVar("Item")
Result = TypeVar("Result")

# A process that has finished its runs of a sweep may wait this long for the others.
_PATIENCE = timedelta(days=7)


@dataclass(frozen=True)
class Workers:
    """The processes that share one job. Every method but `alone` must be called by all of them."""

    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def alone(self) -> "Workers":
        """This process, working on a job of its own."""
        return Workers(self.device)

    def map(self, work: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item]) -> list[Result]:
        """Deal out the items, and give every process one result for each, in order."""
        share = items[self.rank :: self.size]
        shares = self.gather(work(share) if share else [])
        return [shares[position % self.size][position // self.size] for position in range(len(items))]

    def gather(self, value: Result) -> list[Result]:
        if self.size == 1:
            return [value]
        from accelerate.utils import gather_object

        return list(gather_object([value]))

    def on_main(self, work: Callable[[], Result]) -> Result:
        """Do something once, and give every process its result."""
        return self.gather([work()] if self.is_main else [])[0][0]

    def add_up(self, tensors: Sequence[torch.Tensor]) -> None:
        """Replace each tensor by its sum over the processes."""
        if self.size > 1:
            for pending in [torch.distributed.all_reduce(tensor, async_op=True) for tensor in tensors]:
                pending.wait()


def current_workers() -> Workers:
    """All launched processes, each on a GPU if there is one."""
    tune_process()
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        from accelerate import PartialState

        state = PartialState(cpu=not torch.cuda.is_available(), timeout=_PATIENCE)
        return Workers(state.device, state.process_index, state.num_processes)
    return Workers(torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu"))
