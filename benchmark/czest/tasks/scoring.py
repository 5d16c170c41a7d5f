"""`czest score`. Nothing here imports a model library, so the command starts at once."""

from os import PathLike
from pathlib import Path

from czest.base.gc import gc_paused
from czest.base.hashing import digest
from czest.base.notes import collecting_notes, note, warnings_as_notes
from czest.base.types import File, Result
from czest.data.dataset import Data
from czest.data.files import read_json
from czest.data.objects import Table
from czest.data.predictions import ORDER
from czest.data.spec import Spec
from czest.runs.folder import Stopwatch, check_free, is_finished, save_evaluation
from czest.runs.record import EvalRecord, Hardware, ModelRecord, served_label
from morph_squad import InputError

from .options import TASK_OPTIONS, ScoreOptions
from .table import SCORED_TASKS, load_any
from .task import Scored


@gc_paused()
def score(options: ScoreOptions) -> Result:
    clock, given = Stopwatch(), options.predictions
    if isinstance(given, str | PathLike) and (spec := Spec.parse(given)).builtin and not spec.path.exists():
        raise InputError(f"{given} names gold data, not predictions. {ORDER}")
    if not options.saves:
        options.refuse("there is no --out", "overwrite")
    for folder in _paths(given, options.against):
        is_finished(folder)  # completes a run that a kill caught while it replaced another
    data = load_any(options.gold, options.lang, abstain=options.abstain, default_lang=None).head(options.limit)
    if options.out:
        check_free(options.out, options.overwrite, [*data.files, *_paths(given, options.against)])
    of_others = (group for task, group in TASK_OPTIONS.items() if task != data.task)
    options.refuse(f"{data.name} is {data.schema.title} data", *of_others)
    with collecting_notes() as notes, warnings_as_notes():
        note(*data.notes)
        scored = SCORED_TASKS[data.task].score(options, data)
    rows = scored.scores.pop("per_question")
    result = {**scored.scores, **scored.details, "data": data.name, "lang": data.lang, "notes": notes}
    result |= {"per_question": rows} if options.per_question else {}
    return result | _save(options, data, scored, notes, clock) if options.saves else result


def _paths(*sources: File | Table | None) -> list[Path]:
    return [Path(each) for each in sources if isinstance(each, str | PathLike)]


def _model_name(predictions: Path) -> str:
    """The harness writes it beside its sample logs. Other predictions go by their file's name."""
    results = predictions.parent / f"results_{predictions.stem.rpartition('_')[2]}.json"
    match predictions.name.startswith("samples_") and results.is_file() and read_json(results):
        case {"model_name": str(name)} if name:
            return served_label(name)
    return predictions.resolve().name


def _save(options: ScoreOptions, data: Data, scored: Scored, notes: list[str], clock: Stopwatch) -> Result:
    """Nothing is known of the model, so the predictions stand for it."""
    name = options.name or next(map(_model_name, _paths(options.predictions)), "predictions")
    record = EvalRecord(
        task=data.task,
        name=options.name,
        scores=scored.scores,
        signature=scored.scores["signature"],
        model=ModelRecord(name, digest(dict(scored.files)), "outside"),
        data=data.describe(),
        settings=scored.settings,
        notes=notes,
        hardware=Hardware("unknown", 0),
        timings=clock.timings(),
    )
    return save_evaluation(options.out or None, options.overwrite, record, data, scored.files)
