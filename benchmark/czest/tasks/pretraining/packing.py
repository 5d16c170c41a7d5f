"""Tagged documents, tokenized once into a file that training reads block by block."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import numpy.typing as npt
import torch
from transformers import GPT2Tokenizer, PreTrainedModel, PreTrainedTokenizerBase

from czest.base.progress import progress
from czest.base.storage import replacing
from czest.models.batching import TokenBudget, map_batches
from czest.models.precision import inference
from czest.models.workers import Workers

_CHARACTERS_AT_ONCE = 200_000
_IGNORED = -100
_ID = np.dtype("<u4")


def tagged(source: str, text: str) -> str:
    """A document as GPT4Est saw it."""
    return f">{source}< {text}"


def train_tokenizer(documents: Iterable[str], vocab_size: int, context: int) -> PreTrainedTokenizerBase:
    """A byte-level BPE like GPT-2's, with at most `vocab_size` tokens."""
    import tokenizers

    core = tokenizers.ByteLevelBPETokenizer()
    core.train_from_iterator(documents, vocab_size, special_tokens=["<|endoftext|>"], show_progress=False)
    merges = [tuple(pair) for pair in json.loads(core.to_str())["model"]["merges"]]
    return GPT2Tokenizer(vocab=core.get_vocab(), merges=merges, model_max_length=context)


def write_tokens(documents: Iterable[str], tokenizer: PreTrainedTokenizerBase, path: Path) -> None:
    """All documents' tokens in a row, each document followed by EOS."""
    with replacing(path) as temporary, temporary.open("wb") as file, progress("Tokenizing", None, "documents") as bar:
        for chunk in _chunks(documents):
            # A document that spells out a special token has text there, not that token.
            encoded = tokenizer(chunk, add_special_tokens=False, split_special_tokens=True, verbose=False)["input_ids"]
            tokens = np.fromiter(chain.from_iterable((*ids, tokenizer.eos_token_id) for ids in encoded), _ID)
            file.write(tokens.tobytes())  # `tofile` does not say why a write failed
            bar.update(len(chunk))


def _chunks(documents: Iterable[str]) -> Iterator[list[str]]:
    chunk, size = [], 0
    for document in documents:
        chunk.append(document)
        size += len(document)
        if size >= _CHARACTERS_AT_ONCE:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


class Blocks:
    """A token file cut into blocks of the model's context, as an `Objective`. Only the last may be shorter."""

    def __init__(self, path: Path, context: int) -> None:
        self._path, self._context = path, context
        self.tokens = path.stat().st_size // _ID.itemsize

    def __len__(self) -> int:
        return math.ceil((self.tokens - 1) / self._context) if self.tokens else 0  # a lone last token predicts nothing

    def length(self, example: int) -> int:
        return min(self._context, self.tokens - example * self._context)

    def token_ids(self) -> None:
        return None

    def block(self, example: int) -> npt.NDArray[np.int64]:
        offset = example * self._context * _ID.itemsize
        return np.fromfile(self._path, _ID, self.length(example), offset=offset).astype(np.int64)

    def loss(self, model: PreTrainedModel, examples: Sequence[int], fast: bool) -> torch.Tensor:
        """Divided by a full block's predictions, so that every token weighs the same."""
        return self._surprisals(model, examples).sum() / (self._context - 1)

    def _surprisals(self, model: PreTrainedModel, examples: Sequence[int]) -> torch.Tensor:
        blocks = [torch.from_numpy(self.block(example)) for example in examples]
        ids = torch.nn.utils.rnn.pad_sequence(blocks, True, _IGNORED).to(model.device)
        # Padding stands at the end, where a causal model needs no mask for it.
        logits = model(input_ids=ids[:, :-1].clamp(min=0), use_cache=False).logits
        losses = torch.nn.functional.cross_entropy(logits.flatten(0, 1).float(), ids[:, 1:].flatten(), reduction="none")
        return losses.view(len(blocks), -1).sum(dim=1)

    def perplexity(self, model: PreTrainedModel, workers: Workers) -> float:
        """Over every token but each block's first."""

        def run(share: Sequence[int]) -> list[float]:
            budget = TokenBudget.on(model.device, cpu=1_024, gpu=16_384)
            lengths = list(map(self.length, share))
            return map_batches(
                lambda batch: self._surprisals(model, batch).tolist(), share, lengths, budget, "Perplexity"
            )

        with inference(workers):
            return math.exp(math.fsum(workers.map(run, range(len(self)))) / self.predicted())

    def predicted(self) -> int:
        return sum(self.length(example) - 1 for example in range(len(self)))

    def unigram_perplexity(self, training: "Blocks", vocab_size: int) -> float:
        """The baseline: the same tokens under the training tokens' frequencies, with one added to each count."""
        counts = np.ones(vocab_size)
        for example in range(len(training)):
            np.add.at(counts, training.block(example), 1)
        surprisals = np.log(counts.sum() / counts)
        total = math.fsum(surprisals[self.block(example)[1:]].sum() for example in range(len(self)))
        return math.exp(total / self.predicted())
