"""Sharing a job among the processes of `accelerate launch` or `torchrun`. One process alone needs no torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True, kw_only=True)
class Processes:
    """The processes that share one job. All of them must call each method."""

    rank: int = 0
    size: int = 1

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def map(self, work: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item]) -> list[Result]:
        """Give every process each item's result, in order. Neighbours, which may share a paragraph, stay together."""
        share = items[len(items) * self.rank // self.size : len(items) * (self.rank + 1) // self.size]
        return [result for results in self.gather(work(share) if share else []) for result in results]

    def gather(self, value: Result) -> list[Result]:
        if self.size == 1:
            return [value]
        from accelerate.utils import gather_object

        return list(gather_object([value]))

    def on_main(self, work: Callable[[], Result]) -> Result:
        """Do something once, and give every process its result."""
        return self.gather([work()] if self.is_main else [])[0][0]
