"""Evaluation as a careful user of Transformers writes it: in half precision, in large batches sorted by length."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch
import transformers

from czest.base.types import Row
from czest.recipes.tiny_models import HEADS

T = TypeVar("T")
_BATCH, _LONGEST_SPAN = 256, 30


class Plain:
    def __init__(self, folder: Path, head: str, device: str, dtype: torch.dtype) -> None:
        self.model = HEADS[head].from_pretrained(folder, dtype=dtype, device_map=device)
        side = "left" if head == "causal" else "right"
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder, padding_side=side)

    def span_scores(self, rows: Sequence[Row]) -> list[float]:
        """The score of each question's best span. Every paragraph must fit one window."""

        def read(inputs: Any, _: object) -> Any:
            output, ids = self.model(**inputs), inputs["input_ids"]
            separators = ids == self.tokenizer.eos_token_id
            outside = (separators.cumsum(1) != 1) | separators
            starts, ends = (
                each.float().masked_fill(outside, -torch.inf) for each in (output.start_logits, output.end_logits)
            )
            ends = torch.nn.functional.pad(ends, (0, _LONGEST_SPAN - 1), value=-torch.inf)
            return (starts + ends.unfold(1, _LONGEST_SPAN, 1).amax(2)).amax(1).tolist()

        return self._map(read, [(row["question"], row["context"]) for row in rows])

    def likelihoods(self, rows: Sequence[Row]) -> list[float]:
        """Each choice's mean log-likelihood, with logits only where the batch's longest choice needs them."""
        pairs = [(row["premise"][:-1], row[key]) for row in rows for key in ("choice1", "choice2")]
        lengths = torch.tensor(list(map(len, self.tokenizer([choice for _, choice in pairs])["input_ids"])))

        def score(inputs: Any, positions: list[int]) -> Any:
            most, own = int(lengths[positions].max()), lengths[positions].to(self.model.device)
            logits = self.model(**inputs, logits_to_keep=most + 1, use_cache=False).logits[:, :-1]
            tokens = logits.log_softmax(-1, dtype=torch.float32).gather(2, inputs["input_ids"][:, -most:, None])[..., 0]
            return (tokens.flip(1).cumsum(1).gather(1, own[:, None] - 1)[:, 0] / own).tolist()

        return self._map(score, [f"{premise} because {choice}" for premise, choice in pairs])

    def replies(self, rows: Sequence[Row], tokens: int) -> list[str]:
        def write(inputs: Any, _: object) -> Any:
            written = self.model.generate(**inputs, max_new_tokens=tokens, do_sample=False)
            return self.tokenizer.batch_decode(written[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)

        return self._map(write, [f"{row['context']} {row['question']}" for row in rows])

    def _map(self, work: Callable[[Any, list[int]], list[T]], texts: Sequence[object]) -> list[T]:
        ids = self.tokenizer(texts)["input_ids"]
        order, found = sorted(range(len(ids)), key=lambda at: -len(ids[at])), dict[int, T]()
        with torch.inference_mode():
            for start in range(0, len(order), _BATCH):
                batch = order[start : start + _BATCH]
                padded = self.tokenizer.pad({"input_ids": [ids[at] for at in batch]}, return_tensors="np")
                inputs = {name: torch.from_numpy(values).to(self.model.device) for name, values in padded.items()}
                found.update(zip(batch, work(inputs, batch), strict=True))
        return [found[at] for at in range(len(ids))]
