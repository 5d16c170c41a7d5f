"""A training run's model, with a card and its results."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from huggingface_hub import EvalResult, ModelCardData

from czest.analysis.sections import Section, make_sections
from czest.analysis.tables import TABLES
from czest.data.catalogue import is_release
from czest.data.files import read_json
from czest.runs.folder import MEMBERS, TRAINED_ON
from czest.runs.record import base_name
from czest.runs.run import EvalRun, Run, TrainingRun
from czest.tasks.table import TASKS
from morph_squad import InputError

from .cards import CARD, Card
from .licences import credits_for, strictest_licence
from .upload import Bundle, Remote, json_file

# What `save_pretrained` writes, and the training examples' hashes. No checkpoint, log or stray file goes up.
_MODEL_FILE = re.compile(
    rf"({MEMBERS}/[\w-]+/)?("
    r"model(-\d+-of-\d+)?\.safetensors|model\.safetensors\.index\.json|(generation_|tokenizer_)?config\.json"
    r"|tokenizer\.(json|model)|special_tokens_map\.json|added_tokens\.json|vocab\.(txt|json)|merges\.txt"
    rf"|sentencepiece\.bpe\.model|spiece\.model|spm\.model|chat_template\.jinja|{re.escape(TRAINED_ON)})"
)
_RECORD = "czest_results.json"


def pack_model(training: TrainingRun, runs: Sequence[Run], repo: str, remote: Remote) -> Bundle:
    """The weights and tokenizer. An ensemble keeps its folders: its scores are not those of any one member."""
    found = [*training.folder.glob("*"), *training.folder.glob(f"{MEMBERS}/*/*")]
    paths = {path.relative_to(training.folder).as_posix(): path for path in sorted(found)}
    files = {name: _without_paths(path) for name, path in paths.items() if _MODEL_FILE.fullmatch(name)}
    if not any(name.endswith(".safetensors") for name in files):
        raise InputError(f"{training.folder} holds no weights. To push only its results, add --results.")
    members = sorted({name.rpartition("/")[0] for name in files if "/" in name and name.endswith(".safetensors")})
    if (size := len(training.record.details.get("selection", {}).get("members", ()))) > 1 and size != len(members):
        raise InputError(f"{training.folder} is an ensemble of {size} models, but holds {len(members)}.")

    evaluations = [run for run in runs if isinstance(run, EvalRun) and _is_of(run, training)]
    sections = make_sections(evaluations)
    task = TASKS[training.record.task]
    trained_on = [data for run in training.trainings for data in run.record.data["train"]]
    credits = credits_for(trained_on)
    metadata = ModelCardData(
        model_name=repo.partition("/")[2],
        base_model=training.base_model.hub_id,
        language=list(dict.fromkeys(data.lang for data in trained_on)),
        license=licence if isinstance(licence := strictest_licence(credits), str) else None,  # a model has only one
        library_name="transformers",
        pipeline_tag=task.pipeline_tag,
        tags=["czest"],
        eval_results=[result for section in sections for result in _model_index(section)] or None,
    )
    card = Card.of(
        "model.md",
        metadata,
        repo=repo,
        training=training.public(),
        base=training.base_model,
        trained_on=trained_on,
        auto_class=task.auto_class,
        members=members,
        sections=sections,
        credits=credits_for([*trained_on, *(section.data for section in sections)]),
        **TABLES,
    )
    files[_RECORD] = json_file(
        {"training": training.public(), "evaluations": {run.name: run.public() for run in evaluations}}
    )
    obsolete = [name for name in remote.files if _MODEL_FILE.fullmatch(name) and name not in files]
    return Bundle("model", files, card, obsolete, training.folder / CARD, credits)


def _is_of(evaluation: EvalRun, training: TrainingRun) -> bool:
    """Whether the whole model was scored, rather than another one or a member of its ensemble."""
    is_member = Path(evaluation.record.model.name).parent.name == MEMBERS
    return not is_member and any(run.folder.resolve() == training.folder.resolve() for run in evaluation.trainings[-1:])


def _without_paths(path: Path) -> Path | bytes:
    """Transformers notes in its configs where a model and its vocabulary were loaded from."""
    if not path.name.endswith("config.json"):
        return path
    config = read_json(path)
    for key, value in config.items():
        if key.endswith(("_path", "_file", "_dir")) and isinstance(value, str) and value:
            config[key] = base_name(value)
    return json.dumps(config, indent=2).encode()


def _model_index(section: Section) -> Iterator[EvalResult]:
    # Only a whole release goes under its own name, by which the Hub lists results side by side.
    release = section.data.builtin if is_release(section.data) else None
    for entry in section.entries:
        # The Hub shows a result without its setting, so one on changed input would pass for the dataset's own.
        if entry.method.is_translated or entry.method.is_baseline:
            continue
        for measure, title in section.task.measures.items():
            yield EvalResult(
                task_type=section.task.pipeline_tag,
                dataset_type=release.dataset if release else f"custom-{section.data.hash}",
                dataset_name=section.title,
                dataset_config=release.config if release else None,
                dataset_split=release.split if release else None,
                metric_type="exact_match" if measure == "exact" else measure,
                metric_name=f"{title} ({section.match} match)" if section.match else title,
                metric_value=round(entry.scores[measure], 2),
                metric_config=section.match,
                metric_args={"signature": entry.signature, "setting": entry.setting},
            )
