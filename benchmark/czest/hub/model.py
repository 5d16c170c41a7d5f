"""A training run's model, with a card and its results."""

import json
import re
from pathlib import Path
from typing import Any

from czest.analysis.sections import Section, make_sections
from czest.data.files import read_json
from czest.runs.folder import MEMBERS, TRAINED_ON, slug
from czest.runs.public import hub_id, last_part
from czest.runs.run import MEASURES, Run, find_runs, is_release
from morph_squad import InputError

from .bundle import CARD, Bundle, Remote
from .cards import card
from .credits import credits_for, strictest_licence
from .results import as_json

# What `save_pretrained` writes, and the training examples' hashes. No checkpoint, log or stray file goes up.
_MODEL_FILE = re.compile(
    rf"({MEMBERS}/[\w-]+/)?("
    r"model(-\d+-of-\d+)?\.safetensors|model\.safetensors\.index\.json|(generation_|tokenizer_)?config\.json"
    r"|tokenizer\.(json|model)|special_tokens_map\.json|added_tokens\.json|vocab\.(txt|json)|merges\.txt"
    rf"|sentencepiece\.bpe\.model|spiece\.model|spm\.model|chat_template\.jinja|{re.escape(TRAINED_ON)})"
)
_TASKS = {
    "qa": ("question-answering", "AutoModelForQuestionAnswering"),
    "copa": ("multiple-choice", "AutoModelForMultipleChoice"),
    "lm": ("text-generation", "AutoModelForCausalLM"),
}
_RECORD = "czest_results.json"


def pack_model(training: Run, repo: str, remote: Remote) -> Bundle:
    """The weights and tokenizer. An ensemble keeps its folders: its scores are not those of any one member."""
    from huggingface_hub import ModelCardData

    found = [*training.folder.glob("*"), *training.folder.glob(f"{MEMBERS}/*/*")]
    paths = {path.relative_to(training.folder).as_posix(): path for path in sorted(found)}
    files = {name: _without_paths(path) for name, path in paths.items() if _MODEL_FILE.fullmatch(name)}
    if not any(name.endswith(".safetensors") for name in files):
        raise InputError(f"{training.folder} holds no weights. To push only its results, add --results.")
    members = sorted({name.rpartition("/")[0] for name in files if "/" in name and name.endswith(".safetensors")})
    if (size := len(training.result.get("selection", {}).get("members", ()))) > 1 and size != len(members):
        raise InputError(f"{training.folder} is an ensemble of {size} models, but holds {len(members)}.")

    notes: list[str] = []
    evaluations = [run for run in find_runs(training.folder, notes) if not run.is_training and _is_of(run, training)]
    sections = make_sections(evaluations, notes)
    task, auto_class = _TASKS[training.result["task"]]
    trained_on = [each for run in training.trainings for each in run.public["data"]["train"]]
    credits = credits_for(trained_on)
    metadata = ModelCardData(
        model_name=repo.partition("/")[2],
        base_model=hub_id(training.base_model),
        language=list(dict.fromkeys(each["lang"] for each in trained_on)),
        license=strictest_licence(credits),
        library_name="transformers",
        pipeline_tag=task,
        tags=["czest"],
        eval_results=_model_index(sections, task) or None,
    )
    files[CARD] = card(
        "model.md",
        metadata,
        repo=repo,
        training=training.public,
        base=training.base_model,
        trained_on=trained_on,
        auto_class=auto_class,
        members=members,
        sections=sections,
        credits=list(dict.fromkeys([*credits, *credits_for(section.data for section in sections)])),
    )
    files[_RECORD] = as_json(
        {"training": training.public, "evaluations": {run.name: run.public for run in evaluations}}
    )
    if metadata.license is None:
        notes.append(
            "The card declares no licence, because that of the training data is not known. Add one on the Hub."
        )
    obsolete = [name for name in remote.files if _MODEL_FILE.fullmatch(name) and name not in files]
    return Bundle("model", files, obsolete, notes)


def _is_of(evaluation: Run, training: Run) -> bool:
    """Whether the whole model was scored, rather than another one or a member of its ensemble."""
    is_member = Path(evaluation.result["model"]["name"]).parent.name == MEMBERS
    return not is_member and any(run.folder.resolve() == training.folder.resolve() for run in evaluation.trainings[-1:])


def _is_plain(evaluation: Run) -> bool:
    """The Hub shows a result without its setting, so one on altered input would pass for the dataset's own."""
    settings = evaluation.result["settings"]
    return not settings.get("translator") and settings.get("prompt") != "premise-free"


def _without_paths(path: Path) -> Path | bytes:
    """Transformers notes in its configs where a model and its vocabulary were loaded from."""
    if not path.name.endswith("config.json"):
        return path
    config = read_json(path)
    for key, value in config.items():
        if key.endswith(("_path", "_file", "_dir")) and isinstance(value, str) and value:
            config[key] = last_part(value)
    return json.dumps(config, indent=2).encode()


def _model_index(sections: list[Section], task: str) -> list[Any]:
    from huggingface_hub import EvalResult

    results = []
    for section in sections:
        data = section.data
        # Only a whole release goes under its own name, by which the Hub lists results side by side.
        name, config, split = data["name"].split(":") if is_release(data) else (f"custom-{data['hash']}", None, None)
        results += [
            EvalResult(
                task_type=task,
                dataset_type=slug(name),
                dataset_name=section.title,
                dataset_config=config,
                dataset_split=split,
                metric_type="exact_match" if measure == "exact" else measure,
                metric_name=MEASURES[measure] + (f" ({section.match} match)" if section.match else ""),
                metric_value=round(entry.scores[measure], 2),
                metric_config=section.match,
                metric_args={"signature": entry.signature, "setting": entry.setting},
            )
            for entry in section.entries
            if _is_plain(entry.run)
            for measure in section.measures
        ]
    return results
