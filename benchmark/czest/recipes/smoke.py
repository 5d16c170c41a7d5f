"""A run, shrunk to tiny models and the embedded sample. Nothing is downloaded, and no service is called."""

from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from czest.base.storage import LOCK, PARTIAL, new_folder, remove
from czest.data.loading import load_data
from czest.models.checkpoint import quietly
from czest.runs.public import last_part

from .recipe import Step
from .sources import task_of, with_data
from .tiny_models import save_tiny, save_tiny_translator

NOTE = "This is a smoke run, on tiny random models and the sample. Its scores mean nothing."
_EXAMPLES = 8
# For each command, the kind of model and its head.
_MODELS = {"eval qa": ("bert", "qa"), "eval copa": ("gpt2", "causal")}
_ONLY_FOR_GENERATORS = (
    "prompt",
    "chat",
    "shots",
    "max_new_tokens",
    "no_answer_text",
    "think",
    "max_thinking_tokens",
    "allow_long_prompts",
)
_POSITIONS = 4_096  # room for a few-shot prompt


def shrunk(step: Step, out: Path) -> Step:
    """The same command and options, but for what needs the network or takes long."""
    sample = load_data(f"sample_{task_of(step)}", task_of(step))

    scored = replace(sample, rows=sample.rows[:: len(sample.rows) // _EXAMPLES][:_EXAMPLES], notes=(NOTE,))
    options = with_data(step, lambda spec: replace(scored, name=f"sample for {last_part(spec)}")).options
    kind = _MODELS.get(step.command, ("bert", "base"))
    if step.command == "eval qa" and any(map(options.get, _ONLY_FOR_GENERATORS)):
        kind, options["max_new_tokens"] = ("gpt2", "causal"), 2
    if options.get("shots"):
        # The scored examples are never shown or picked on. A model behind a translator takes only English ones.
        options["shots_from"] = replace(sample, lang="en") if options.get("translator") else sample
    if options.get("sweep_tags") and options.get("pick_on") != "test":
        options["validation"] = sample
    for name in ("tagger", "back_translator", "lang", "chat", "report_to"):
        options.pop(name, None)
    if options.get("match") in ("root", "paper"):
        options["match"] = "lemma"
    if options.get("translator"):
        options["translator"] = _tiny(out, "t5", "translator")
    if step.command.startswith("train"):
        options |= {"max_steps": 2, "warmup": 1, "batch_size": _EXAMPLES, "learning_rate": 1e-3}
        if options.get("protocol") or options.get("seeds", 1) > 1:
            options |= {"seeds": 2, "ensemble": min(2, options.get("ensemble", 2))}
    model = step.model and _tiny(out, *kind)
    return replace(step, model=model, options=options)


def _tiny(out: Path, model_type: str, head: str) -> str:
    """Made once for a folder, since a training resumes only from the same weights and vocabulary."""
    folder = out / ".smoke" / f"tiny-{model_type}-{head}"
    with FileLock(folder.parent / LOCK):  # processes with their own --only share the models
        remove(folder.parent.glob(f".*{PARTIAL}"))
        if not folder.exists():
            with new_folder(folder) as draft, quietly():
                if head == "translator":
                    save_tiny_translator(draft)
                else:
                    save_tiny(draft, model_type, head, max_position_embeddings=_POSITIONS)
    return str(folder)
