"""`czest train lm`: GPT4Est's pretraining."""

import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from transformers import AutoModelForCausalLM, AutoTokenizer, GPT2Config

from czest.base.storage import writing
from czest.base.types import Result
from czest.models.checkpoint import Checkpoint, find_checkpoint, quietly
from czest.models.workers import current_workers
from czest.training.run import SCRATCH, open_training
from czest.training.schedule import Schedule
from morph_squad import InputError

from .corpus import Corpus, open_corpus
from .options import PretrainOptions
from .packing import Blocks, tagged, train_tokenizer, write_tokens

HELD_OUT_ONE_IN = 100
# The tokenizer learns from an even sample of this size, since it keeps every distinct word in memory.
TOKENIZER_SAMPLE_BYTES = 500_000_000
# The paper trained for 3 epochs with Transformers' defaults. It does not give its batch size.
PAPER_SCHEDULE = Schedule(learning_rate=5e-5, batch_size=32, epochs=3, warmup=0, weight_decay=0.0, seed=1)


class Preset(NamedTuple):
    """One of GPT4Est's two shapes, or a tiny one for trying the command."""

    layers: int
    heads: int
    width: int
    context: int = 1_024
    vocab_size: int = 50_257
    schedule: Schedule = PAPER_SCHEDULE

    def config(self) -> GPT2Config:
        return GPT2Config(
            n_layer=self.layers,
            n_head=self.heads,
            n_embd=self.width,
            n_positions=self.context,
            vocab_size=self.vocab_size,
            bos_token_id=0,
            eos_token_id=0,
            activation_function="gelu_pytorch_tanh",  # GPT-2's own function, as one kernel
        )


PRESETS = {
    "base": Preset(12, 12, 768),
    "large": Preset(24, 16, 1_536),
    "tiny": Preset(
        2, 4, 128, 256, 1_000, Schedule(3e-3, batch_size=2, epochs=3, warmup=0.05, weight_decay=0.0, seed=1)
    ),
}


def train(options: PretrainOptions) -> Result:
    files = [options.train] if isinstance(options.train, str | PathLike) else options.train
    corpora = [open_corpus(each, options.lang) for each in files]
    validation = [open_corpus(options.validation, options.lang)] if options.validation else []
    if preset := PRESETS.get(name := str(options.model)):
        context = options.context or preset.context
        preset = preset._replace(context=context, vocab_size=options.vocab_size or preset.vocab_size)
        base = Checkpoint(name, (), preset.config(), f"preset-{name}")
    else:
        base = find_checkpoint(options.model)
        context = _checked_context(base, options)
    workers = current_workers(options)
    schedule = (preset.schedule if preset else PAPER_SCHEDULE).overridden(options, workers)
    data = {"train": corpora, "validation": validation}
    settings = {"context": context, "vocab_size": base.config.get_text_config().vocab_size}

    with open_training(options, "lm", base, data, workers, schedule, settings) as training:
        if training.is_trained:
            return training.result()
        scratch = training.folder / SCRATCH
        workers.on_main(partial(_tokenize, corpora, validation, base, preset, scratch))
        tokenizer = AutoTokenizer.from_pretrained(scratch)
        blocks, held_out = Blocks(scratch / "train", context), Blocks(scratch / "held-out", context)
        if not len(blocks):
            raise InputError("Nothing is left to train on beside the held-out text. Add text, and pass a new --out.")
        if not len(held_out):
            raise InputError(
                "The corpus is too small to hold out one document in 100. Pass --validation and a new --out."
            )
        training.clock.lap("prepare")

        if preset:
            config = preset._replace(vocab_size=len(tokenizer)).config()  # a small corpus may give fewer tokens
            with workers.seeded(schedule.seed):
                model = AutoModelForCausalLM.from_config(config).to(workers.device)
        else:
            model = base.load_for_training("causal", workers, schedule.seed)
        training.fit(model, tokenizer, blocks, schedule)
        scores = {
            "perplexity": held_out.perplexity(model, workers),
            "unigram_perplexity": held_out.unigram_perplexity(blocks, len(tokenizer)),
            "held_out_tokens": held_out.predicted(),
        }
        steps = schedule.steps(len(blocks))
        training.finish(scores=scores, steps=steps, tokens=blocks.tokens, parameters=model.num_parameters())
        return training.result()


def _checked_context(base: Checkpoint, options: PretrainOptions) -> int:
    if not base.is_generator or base.config.is_encoder_decoder:
        raise InputError(f"{base.name} is neither a preset ({', '.join(PRESETS)}) nor a causal language model.")
    options.refuse(f"{base.name} has its own tokenizer", "vocab_size")
    tokenizer = base.tokenizer()
    if not tokenizer.eos_token:
        raise InputError(f"The tokenizer of {base.name} has no EOS token to end documents with. Give it one.")
    tokenizer(tokenizer.eos_token)  # refuses one that the model does not embed
    context, limit = options.context, base.max_tokens(tokenizer)
    if context and context > limit:
        raise InputError(f"context is {context}, but {base.name} takes at most {limit} tokens.")
    return context or min(limit, PRESETS["base"].context)


def _tokenize(
    corpora: Sequence[Corpus], validation: Sequence[Corpus], base: Checkpoint, preset: Preset | None, folder: Path
) -> None:
    """Write the tokenizer and the two token files, unless a killed run already did."""
    if (folder / "train").exists():
        return
    named = {hash(text) for corpus in validation for _, text in corpus.documents()}

    def is_held_out(text: str) -> bool:
        """The side follows from the text, so that a repeated document is never on both."""
        return hash(text) in named if validation else zlib.crc32(text.encode()) % HELD_OUT_ONE_IN == 0

    def documents(held_out: bool) -> Iterator[str]:
        for corpus in validation if held_out and validation else corpora:
            yield from (tagged(source, text) for source, text in corpus.documents() if is_held_out(text) == held_out)

    if preset:
        stride = 1 + sum(corpus.path.stat().st_size for corpus in corpora) // TOKENIZER_SAMPLE_BYTES
        tokenizer = train_tokenizer(islice(documents(False), 0, None, stride), preset.vocab_size, preset.context)
    else:
        tokenizer = base.tokenizer()
    with writing(folder), quietly():
        tokenizer.save_pretrained(folder)
    write_tokens(documents(True), tokenizer, folder / "held-out")
    write_tokens(documents(False), tokenizer, folder / "train")
