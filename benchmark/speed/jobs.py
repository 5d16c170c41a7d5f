"""Each job's inputs, its contenders' commands, and what it means for their results to agree."""

import sys
from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

import czest
import morph_squad
from czest import load_data
from czest.base.storage import write_json, write_jsonl
from czest.base.types import Result
from czest.data.files import read_json
from czest.data.loading import pick_shots
from czest.models.precision import has_bf16
from czest.models.workers import current_workers
from czest.options.shared import RuntimeOptions
from czest.tasks.copa.accuracy import best_choice
from czest.tasks.copa.prompts import preamble, sentences
from timing import Contender, Job

HERE = Path(__file__).resolve().parent
CZEST = (sys.executable, "-m", "czest")
DEVICE = current_workers(RuntimeOptions()).device


def _printed(folder: Path) -> Any:
    return read_json(folder / "stdout")


def _same_share(ours: Sequence[object], theirs: Sequence[object], least: float, what: str) -> str:
    same = sum(a == b for a, b in zip(ours, theirs, strict=True))
    if same < least * len(ours):
        raise SystemExit(f"Only {same} of {len(ours)} {what} agree.")
    return f"{same} of {len(ours)} {what}"


def scoring(predictions: str, gold: str, stock: str, folder: Path) -> Job:
    files = [Path(predictions).resolve(), Path(gold).resolve()]

    def agreement(ours: Result, theirs: Result) -> str:
        if abs(ours["f1"] - theirs["f1"]) > 2:
            raise SystemExit(f"Lemmas should change little in English, but F1 is {ours['f1']} against {theirs['f1']}.")
        return f"F1 {theirs['f1']:.1f}; by lemma {ours['f1']:.1f}"

    official = czest.score(files[0], files[1], match="squad", lang="en")["f1"]

    def exactly(ours: Result, theirs: Result) -> str:
        if abs(official - theirs["f1"]) > 1e-6:
            raise SystemExit(f"With --match squad, F1 is {official} against {theirs['f1']}.")
        return agreement(ours, theirs)

    contenders = [
        Contender("czest", [*CZEST, "score", *files, "--lang", "en", "--json"], _printed),
        Contender("czest, Czech analyzer", [*CZEST, "score", *files, "--lang", "cs", "--json"], _printed),
        Contender("squad_v2", [sys.executable, HERE / "stock_metric.py", stock, *files], _printed, exactly),
    ]
    return Job("Scoring", folder, contenders, agreement)


def copa(model: str, spec: str, shots: int, limit: int | None, folder: Path) -> Job:
    whole = load_data(spec, "copa")
    data, examples = whole.head(limit), pick_shots(shots, None, spec, whole, seed=1)
    write_jsonl(folder / "items.jsonl", data.rows)
    ours: list[object] = [*CZEST, "eval", "copa", model, f"{folder}/items.jsonl@{data.lang}", "--out", "run"]
    ours += ["--prompt", "harness", "--norm", "sum"]
    if examples:
        write_jsonl(folder / "shots.jsonl", examples.rows)
        ours += ["--shots", shots, "--shots-from", folder / "shots.jsonl"]
        examples = pick_shots(shots, folder / "shots.jsonl", spec, whole, seed=1)  # in the order that czest will use

    # The peer gets the finished prompts, as an ordinary multiple-choice task.
    before, documents = preamble("", examples, "harness"), []
    for item in data.rows:
        options = sentences(item, data.lang, "harness")
        endings = [each.continuation.lstrip() for each in options]
        documents.append({"context": before + options[0].context, "choices": endings, "label": item["label"]})
    write_jsonl(folder / "documents.jsonl", documents)
    task = {
        "task": "timed",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": str(folder / "documents.jsonl")}},
        "test_split": "test",
        "output_type": "multiple_choice",
        "doc_to_text": "context",
        "doc_to_choice": "choices",
        "doc_to_target": "label",
        "metric_list": [{"metric": "acc"}],
    }
    write_json(folder / "tasks/timed.yaml", task)
    peer: list[object] = [sys.executable, "-m", "lm_eval", "--model_args", f"pretrained={model},dtype=float32"]
    peer += ["--tasks", folder / "tasks/timed.yaml", "--device", DEVICE.type, "--output_path", "run", "--log_samples"]

    def our_choices(work: Path) -> list[int]:
        return [row["prediction"] for row in read_json(work / "run/predictions.jsonl")]

    def their_choices(work: Path) -> list[int]:
        samples = sorted(read_json(next(work.rglob("samples_*.jsonl"))), key=itemgetter("doc_id"))
        return [best_choice([float(score) for score, _ in sample["filtered_resps"]]) for sample in samples]

    contenders = [
        Contender("czest", ours, our_choices),
        Contender("lm-eval", peer, their_choices),
        Contender("lm-eval, batch 16", [*peer, "--batch_size", 16], their_choices),
    ]
    return Job(f"COPA, {shots} shots", folder, contenders, lambda a, b: _same_share(a, b, 1, "choices"))


def qa(model: str, spec: str, limit: int, run_qa: Path, folder: Path) -> Job:
    rows = load_data(spec, "qa", "en").head(limit).rows
    columns = ("id", "title", "context", "question", "answers")
    write_json(folder / "questions.json", {"data": [{name: row[name] for name in columns} for row in rows]})
    ours = [*CZEST, "eval", "qa", model, f"{folder}/questions.json@en", "--match", "squad", "--out", "run"]
    peer = [sys.executable, run_qa.resolve(), "--model_name_or_path", model, "--do_eval", "--output_dir", "run"]
    peer += ["--validation_file", folder / "questions.json"]
    unpadded = [
        *peer,
        "--pad_to_max_length",
        "False",
        "--per_device_eval_batch_size",
        2 if DEVICE.type == "cpu" else 128,
    ]

    def answers(work: Path) -> list[str]:
        paths = (work / "run" / name for name in ("predictions.json", "eval_predictions.json"))
        found = read_json(next(path for path in paths if path.exists()))
        return [found[row["id"]].strip() for row in rows]

    def roughly(ours: list[str], theirs: list[str]) -> str:
        ids = [row["id"] for row in rows]
        before, after = (
            morph_squad.score(dict(zip(ids, texts, strict=True)), rows, match="squad", lang="en")["f1"]
            for texts in (ours, theirs)
        )
        # One answer is a third of a point in 300, so the bar of 0.3 is for a whole dataset.
        if abs(after - before) > max(0.3, 200 / len(rows)):
            raise SystemExit(f"F1 moved from {before} to {after}.")
        return f"{_same_share(ours, theirs, 0.95, 'answers')}; F1 {after - before:+.2f}"

    contenders = [
        Contender("czest", ours, answers),
        Contender("czest, float32", [*ours, "--precision", "float32"], answers),
        Contender("run_qa.py", peer, answers),
        Contender("run_qa.py, unpadded", unpadded, answers),
    ]
    if _bf16():
        contenders.append(Contender("run_qa.py, unpadded, bf16", [*unpadded, *_bf16()], answers, roughly))
        whole = [*unpadded, "--bf16_full_eval", *_bf16()[1:]]
        contenders.append(Contender("run_qa.py, unpadded, bf16 weights", whole, answers, roughly))
    return Job("QA evaluation", folder, contenders, lambda a, b: _same_share(a, b, 0.995, "answers"))


def training(task: str, model: str, spec: str, folder: Path) -> Job:
    data = load_data(spec, "qa" if task == "qa" else "copa", split="train")
    write_jsonl(folder / "rows.jsonl", data.rows)

    def agreement(ours: Result, theirs: Result) -> str:
        # Dropout differs, so this only shows that both did the same job. A test compares the weights.
        for key in ("loss", "moved"):
            if abs(ours[key] / theirs[key] - 1) > 0.2:
                raise SystemExit(f"`{key}` differs: {ours[key]} against {theirs[key]}.")
        return (
            f"loss {theirs['loss']:.2f}, czest {ours['loss']:.2f}; moved {theirs['moved'] / ours['moved']:.0%} as far"
        )

    command = [sys.executable, HERE / "training_steps.py", task, model, f"{folder}/rows.jsonl@{data.lang}"]
    ways = {"czest": "czest", "Trainer": "defaults", "Trainer, unpadded, bf16 if there": "tuned"}
    if task == "qa":
        ways["The same in four micro-batches by length"] = "rebalanced"
    contenders = [
        Contender(name, [*command, way], lambda work: read_json(work / "steps.json")) for name, way in ways.items()
    ]
    return Job(
        f"{'QA' if task == 'qa' else 'COPA'} training, a step", folder, contenders, agreement, itemgetter("seconds")
    )


def _bf16() -> list[str]:
    """`Trainer`'s flags for bf16, where the hardware has it."""
    return ["--bf16", *(["--use_cpu"] if DEVICE.type == "cpu" else [])] if has_bf16(DEVICE) else []
