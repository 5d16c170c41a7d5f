"""Models with random weights and seeded synthetic data, for check_gpu.py. Each word is one token."""

import random
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import torch
from tokenizers import models, pre_tokenizers

from czest.base.storage import write_jsonl
from czest.base.types import Row
from czest.recipes.tiny_models import SPECIALS, tiny_network, tiny_tokenizer

# XLM-R base, Llama 3.2 1B and T5 base.
_KEYS = ("vocab_size", "hidden_size", "num_hidden_layers", "num_attention_heads", "intermediate_size")
FULL = {
    "xlm-roberta": dict(zip(_KEYS, (250_002, 768, 12, 12, 3_072), strict=True)),
    "llama": dict(zip(_KEYS, (128_256, 2_048, 16, 32, 8_192), strict=True), num_key_value_heads=8),
    "t5": dict(zip(_KEYS, (32_128, 768, 12, 12, 3_072), strict=True), d_kv=64, d_ff=3_072, num_decoder_layers=12),
}
_TINY_T5 = {"d_kv": 8, "d_ff": 48, "num_decoder_layers": 2}
_KINDS = {"qa": "xlm-roberta", "choice": "xlm-roberta", "causal": "llama", "seq2seq": "t5"}
_SETTINGS: dict[str, dict[str, object]] = {
    "llama": {"tie_word_embeddings": True},
    "t5": {"decoder_start_token_id": 1, "task_specific_params": {"translation_en_to_cs": {"prefix": ""}}},
}


@dataclass(frozen=True)
class Inputs:
    """Each model and data file is written to `folder` when it is first asked for."""

    folder: Path
    small: bool

    def model(self, head: str, dropout: float = 0.0) -> Path:
        kind, path = _KINDS[head], self.folder / f"{head}-{dropout}"
        if path.exists():
            return path
        shape = (_TINY_T5 if kind == "t5" else {}) if self.small else {**FULL[kind], "initializer_range": 0.02}
        rates = {"hidden_dropout_prob": dropout, "attention_probs_dropout_prob": dropout}
        network = tiny_network(kind, head, **shape, **_SETTINGS.get(kind, rates))
        if kind == "t5":
            # Random weights would repeat one token for ever. These make the sentences end, at different steps.
            network.generation_config.update(
                suppress_tokens=[0, 1, 3], no_repeat_ngram_size=1, exponential_decay_length_penalty=(2, 1.1)
            )
        network.to(torch.bfloat16 if kind == "llama" else torch.float32).save_pretrained(path)
        # Every id needs a word, or replies would be blank, and so always agree.
        words = [*SPECIALS.values(), ".", "because"]
        words += [f"w{number}" for number in range(network.config.vocab_size - len(words))]
        tokenizer = tiny_tokenizer("sentencepiece", "$A" if kind == "llama" else "<s> $A </s>")
        core = tokenizer.backend_tokenizer
        core.model = models.WordLevel({word: number for number, word in enumerate(words)}, "<unk>")
        core.pre_tokenizer, core.decoder = pre_tokenizers.Whitespace(), None
        tokenizer.save_pretrained(path)
        return path

    def rows(self, task: Literal["qa", "copa"], count: int) -> list[Row]:
        """Five questions to a paragraph of about SQuAD's length, or items of about COPA's."""
        draw = random.Random(0)

        def text(least: int, most: int) -> str:
            return " ".join(
                f"w{draw.randrange(500 if self.small else 30_000)}" for _ in range(draw.randint(least, most))
            )

        if task == "copa":
            items = ({key: f"{text(4, 14)}." for key in ("premise", "choice1", "choice2")} for _ in range(count))
            return [{**item, "idx": at, "question": "cause", "label": at % 2} for at, item in enumerate(items)]
        contexts = [text(10, 30) if self.small else text(60, 300) for _ in range(0, count, 5)]
        return [
            {
                "id": str(at),
                "context": contexts[at // 5],
                "question": text(6, 18),
                "answers": {"text": contexts[at // 5].split()[:1], "answer_start": [0]},
            }
            for at in range(count)
        ]

    def data(self, task: Literal["qa", "copa"], count: int) -> str:
        path = self.folder / f"{task}-{count}.jsonl"
        if not path.exists():
            write_jsonl(path, self.rows(task, count))
        return f"{path}@en"
