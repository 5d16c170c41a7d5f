"""`czest train lm`: GPT4Est's pretraining."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import torch
import transformers

from czest.base.storage import writing
from czest.models.checkpoint import Model, find_model, quietly
from czest.models.workers import current_workers
from czest.runs.folder import read_result
from czest.training.loop import SAVE_EVERY_MINUTES, Trainer
from czest.training.run import SCRATCH, TrainingRun, save_model, training_run
from morph_squad import InputError

from .corpus import open_corpus
from .packing import Blocks, tagged, train_tokenizer, write_tokens
from .presets import PAPER_SCHEDULE, PRESETS, Preset

File = str | PathLike[str]

HELD_OUT_ONE_IN = 100
# The tokenizer learns from an even sample of this size, since it keeps every distinct word in memory.
TOKENIZER_SAMPLE_BYTES = 500_000_000
_SMALLEST_VOCABULARY = 257  # every byte, and EOS


def train_lm(
    model: File,
    train: File | Sequence[File],
    *,
    out: File,
    validation: File | None = None,
    lang: str = "et",
    context: int | None = None,
    vocab_size: int | None = None,
    save_every: float = SAVE_EVERY_MINUTES,
    report_to: Sequence[str] = (),
    **schedule: Any,
) -> dict[str, Any]:
    """Train a tokenizer and a GPT-2 from random weights (`base`, `large` or `tiny`), or train a causal model further.

    A corpus is `FILE` or `FILE@SOURCE`. Without `validation`, one document in a hundred is held out. `schedule` is as
    in `train_qa`. The same call resumes a killed run. Returns the run's result, with perplexity under `scores`.
    """
    files = [train] if isinstance(train, str | PathLike) else train
    data = {
        "train": [open_corpus(each, lang) for each in files],
        "validation": [open_corpus(validation, lang)] if validation else [],
    }
    if preset := PRESETS.get(str(model)):
        preset = preset._replace(context=context or preset.context, vocab_size=vocab_size or preset.vocab_size)
        base, context = Model(str(model), (), preset.config(), f"preset-{model}"), preset.context
    else:
        base = find_model(model)
        context = _checked_context(base, context, vocab_size)
    vocab_size = base.config.get_text_config().vocab_size
    if context < 2 or vocab_size < _SMALLEST_VOCABULARY:
        raise InputError(f"context must be at least 2, and vocab_size at least {_SMALLEST_VOCABULARY}.")
    workers = current_workers()
    plan = (preset.schedule if preset else PAPER_SCHEDULE).overridden(schedule, workers.device)
    settings = {**asdict(plan), "context": context, "vocab_size": vocab_size}

    with training_run(out, "lm", base, data, settings, workers, report_to) as run:
        if not run.is_trained:
            workers.on_main(lambda: _prepare(run, preset))
            tokenizer = transformers.AutoTokenizer.from_pretrained(run.folder / SCRATCH)
            training, held_out = (Blocks(run.folder / SCRATCH / name, context) for name in ("train", "held-out"))
            if not len(training):
                raise InputError("Nothing is left to train on beside the held-out text. Mend that, with a new --out.")
            if not len(held_out):
                raise InputError(
                    "The corpus is too small to hold out one document in 100. Pass --validation and a new --out."
                )
            run.clock.lap("prepare")
            torch.manual_seed(plan.seed)
            network = _network(base, preset, tokenizer, workers.device)
            trainer = Trainer(network, training, plan, run.folder, workers, save_every=save_every, log=run.log)
            for _ in trainer.epochs():
                pass
            run.clock.lap("train")
            workers.on_main(lambda: save_model(trainer.finished_network(), tokenizer, run.folder))
            scores = {
                "perplexity": held_out.perplexity(network, workers),
                "unigram_perplexity": held_out.unigram_perplexity(training, len(tokenizer)),
                "held_out_tokens": held_out.predicted(),
            }
            run.notes += plan.notes(len(training))
            sizes = {
                "steps": plan.steps(len(training)),
                "tokens": training.tokens,
                "parameters": network.num_parameters(),
            }
            run.finish_training(scores=scores, **sizes)
        return {**read_result(run.folder), "run": str(run.folder)}


def _checked_context(base: Model, context: int | None, vocab_size: int | None) -> int:
    if not base.is_generator or base.config.is_encoder_decoder:
        raise InputError(f"{base.name} is neither a preset ({', '.join(PRESETS)}) nor a causal language model.")
    if vocab_size:
        raise InputError(f"{base.name} has its own tokenizer; --vocab-size is for the presets.")
    tokenizer = base.tokenizer()
    if not tokenizer.eos_token:
        raise InputError(f"The tokenizer of {base.name} has no EOS token to end documents with. Give it one.")
    tokenizer(tokenizer.eos_token)  # refuses one that the model does not embed
    limit = base.max_tokens(tokenizer)
    if context and context > limit:
        raise InputError(f"context is {context}, but {base.name} takes at most {limit} tokens.")
    return context or min(limit, PRESETS["base"].context)


def _network(base: Model, preset: Preset | None, tokenizer: Any, device: torch.device) -> Any:
    if preset is None:
        return base.load("causal", device, to_train=True)
    # A small corpus may give fewer tokens than were asked for.
    config = preset._replace(vocab_size=len(tokenizer)).config()
    return transformers.AutoModelForCausalLM.from_config(config).to(device)


def _prepare(run: TrainingRun, preset: Preset | None) -> None:
    """Write the tokenizer and the two token files, unless a killed run already did."""
    folder: Path = run.folder / SCRATCH
    if (folder / "train").exists():
        return
    corpora, validation = run.data["train"], run.data["validation"]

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
        tokenizer = run.base.tokenizer()
    with writing(folder), quietly():
        tokenizer.save_pretrained(folder)
    write_tokens(documents(True), tokenizer, folder / "held-out")
    write_tokens(documents(False), tokenizer, folder / "train")
