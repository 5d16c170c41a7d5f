"""Batches of similar length under a token budget, which shrinks when memory runs out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch.nn.utils.rnn import pad_sequence

from czest.base.progress import progress
from morph_squad import InputError

from .backend import Ids
from .environment import environment_defaults
from .fast.threads import map_concurrently

Item = TypeVar("Item")
Result = TypeVar("Result")

# oneDNN keeps a kernel for each of 1,024 shapes. Ours seldom repeat, and a long training would hold gigabytes of them.
# It reads these variables when it first runs, and PyTorch has no call for them.
_SMALL_KERNEL_CACHES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "32", "LRU_CACHE_CAPACITY": "32"}


@dataclass
class TokenBudget:
    """The most tokens that go through a model at once."""

    tokens: int
    ran_out: bool = False

    @classmethod
    def on(cls, device: torch.device, *, cpu: int, gpu: int) -> "TokenBudget":
        """A CPU is fastest with batches that fit its cache, and a GPU with large ones."""
        return cls(cpu if device.type == "cpu" else gpu)

    def batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        """Positions, longest first so that a lack of memory shows at once."""
        order = sorted(range(len(lengths)), key=lambda position: -lengths[position])
        start = 0
        while start < len(order):
            size = max(1, self.tokens // max(1, lengths[order[start]]))
            yield order[start : start + size]
            start += size

    def fit(self, work: Callable[[], Result], longest: int = 0) -> Result:
        """Do `work`, which reads this budget, again with half of it each time that memory runs out.

        `longest` is the number of tokens in its longest example, if that is known.
        """
        while True:
            try:
                with environment_defaults(**_SMALL_KERNEL_CACHES):
                    return work()
            except (RuntimeError, MemoryError) as error:
                if not _is_out_of_memory(error):
                    raise
                if self.tokens == 1:
                    size = f", the longest of {longest:,} tokens" if longest else ""
                    raise InputError(
                        f"Out of memory with one example at a time{size}. The model's weights fit, but leave too "
                        "little room for the work. Shorten the longest examples, or use more memory or a smaller model."
                    ) from error
            self.tokens, self.ran_out = self.tokens // 2, True


def _is_out_of_memory(error: Exception) -> bool:
    # Only CUDA has an exception of its own for this.
    wordings = ("out of memory", "can't allocate memory")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(words in str(error) for words in wordings)


def padded_inputs(
    rows: Sequence[Sequence[int] | Ids], pad: int, device: torch.device, side: str = "right"
) -> dict[str, torch.Tensor]:
    """Rows of token ids as a model's `input_ids` and `attention_mask`."""
    ids = [torch.tensor(row, dtype=torch.long) for row in rows]
    return {
        "input_ids": pad_sequence(ids, True, pad, side).to(device),
        "attention_mask": pad_sequence([torch.ones_like(row) for row in ids], True, 0, side).to(device),
    }


def map_batches(
    work: Callable[[list[Item]], Sequence[Result]],
    items: Sequence[Item],
    lengths: Sequence[int],
    budget: TokenBudget,
    title: str | None,
    concurrent: bool = False,
) -> list[Result]:
    """One result for each item, in the items' order. Progress shows under `title`, if there is one.

    With `concurrent`, two batches run at once until memory runs out; `map_concurrently` says what `work` must be.
    """
    results: dict[int, Result] = {}

    def finish() -> None:
        left = [position for position in range(len(items)) if position not in results]
        batches = [[left[index] for index in batch] for batch in budget.batches([lengths[each] for each in left])]
        jobs = ([items[position] for position in positions] for positions in batches)
        outputs = map_concurrently(work, jobs, concurrent and not budget.ran_out)
        for done, positions in zip(outputs, batches, strict=True):
            results.update(zip(positions, done, strict=True))
            bar.update(sum(lengths[position] for position in positions))

    with progress(title, sum(lengths), "tokens") as bar:
        budget.fit(finish, max(lengths, default=0))
    return [results[position] for position in range(len(items))]
