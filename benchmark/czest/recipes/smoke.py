"""A run, shrunk to tiny models and the embedded sample. Nothing is downloaded, and no service is called."""

from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from czest.base.storage import LOCK, PARTIAL, new_folder, remove
from czest.data.dataset import Data
from czest.data.loading import load
from czest.models.checkpoint import quietly
from czest.options.shared import EvalOptions
from czest.runs.record import base_name

from .sources import without_copy
from .step import Step
from .tiny_models import save_tiny, save_tiny_translator

NOTE = "This is a smoke run, on tiny random models and the sample. Its scores mean nothing."
_EXAMPLES = 8
_POSITIONS = 4_096  # room for a few-shot prompt


def as_smoke_run(step: Step, out: Path) -> Step:
    """The same command and options, but for what needs the network or takes long."""
    options, sample = step.options(out), load(f"sample_{step.task.name}", step.task.schema)

    def stand_in(spec: str) -> Data:
        name, rows = f"sample for {base_name(without_copy(spec))}", sample.rows[:: len(sample.rows) // _EXAMPLES]
        return replace(sample, name=name, label=name, builtin=None, rows=rows[:_EXAMPLES], notes=(NOTE,))

    given = {**step.with_data(stand_in).given, "lang": None}
    if isinstance(options, EvalOptions):
        given |= dict.fromkeys(("server", "concurrency", "timeout", "sample"))
        given["translator"] = options.translator and _tiny(out, "t5", "translator")
        if options.shots:  # the scored examples are never shown, and a model behind a translator takes only English
            given["shots_from"] = replace(sample, lang="en") if options.translator else sample
    else:
        given |= {"max_steps": 2, "warmup": 1, "batch_size": _EXAMPLES, "learning_rate": 1e-3, "report_to": ()}
    model_type, head, changes = step.task.smoke(options)
    return replace(step, model=step.model and _tiny(out, model_type, head), given=given | changes)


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
