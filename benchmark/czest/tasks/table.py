"""The tasks."""

from os import PathLike

from czest.data.dataset import Data, DataSource
from czest.data.files import WrongKind
from czest.data.language import UNDETERMINED
from morph_squad import InputError

from .copa.task import Copa
from .pretraining.task import Pretraining
from .qa.task import Qa
from .task import ScoredTask

TASKS = {task.name: task for task in (Qa(), Copa(), Pretraining())}
SCORED_TASKS = {name: task for name, task in TASKS.items() if isinstance(task, ScoredTask)}
TASK_COMMANDS = {f"{verb} {name}": options for name, task in TASKS.items() for verb, options in task.commands.items()}
MEASURES = {key: title for task in SCORED_TASKS.values() for key, title in task.measures.items()}


def load_data(
    spec: DataSource, task: str, lang: str | None = None, *, split: str | None = None, abstain: bool | None = None
) -> Data:
    """Read one split of a built-in dataset, a Hub dataset, an exported folder, a file or a table in memory.

    `task` is `qa` or `copa`. `lang` is for data that does not know its language. `split` is used if the spec names
    none. `abstain` says whether a few blank answers in a table are unanswerable questions, or rows to leave out.
    """
    from czest.data.loading import load

    if task not in SCORED_TASKS:
        raise InputError(f"Unknown task {task!r}; choose from {', '.join(SCORED_TASKS)}.")
    return load(spec, SCORED_TASKS[task].schema, lang, split=split, abstain=abstain)


def load_any(
    source: DataSource, lang: str | None, *, abstain: bool | None = None, default_lang: str | None = UNDETERMINED
) -> Data:
    """The data, as the first task whose columns it has. The other arguments are those of `load`."""
    from czest.data.loading import load
    from czest.data.spec import Spec

    if isinstance(source, Data):
        return source
    if isinstance(source, str | PathLike) and (builtin := Spec.parse(source).builtin):
        return load(source, builtin.schema, lang, abstain=abstain)
    faults = {}
    for task in SCORED_TASKS.values():
        try:
            return load(source, task.schema, lang, abstain=abstain, default_lang=default_lang)
        except WrongKind as error:
            faults[str(error)] = task.schema.title
    raise InputError(" ".join(f"As {name}: {fault}" if len(faults) > 1 else fault for fault, name in faults.items()))
