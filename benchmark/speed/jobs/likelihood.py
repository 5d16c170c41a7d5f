"""COPA by a causal model's log-likelihoods, beside lm-eval."""

from pathlib import Path

from czest import load_data
from czest.base.storage import write_jsonl
from czest.data.files import read_json
from czest.data.loading import pick_shots
from czest.tasks.copa.accuracy import best_choice
from czest.tasks.copa.prompts import preamble, sentences
from timing import Contender, Job

from .common import CZEST, lm_eval, logged_responses, same_share


def job(model: str, spec: str, shots: int, limit: int | None, folder: Path) -> Job:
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
    task = {"doc_to_choice": "choices", "doc_to_target": "label", "metric_list": [{"metric": "acc"}]}
    peer = lm_eval(model, documents, folder, output_type="multiple_choice", **task)

    def our_choices(work: Path) -> list[int]:
        return [row["prediction"] for row in read_json(work / "run/predictions.jsonl")]

    def their_choices(work: Path) -> list[int]:
        return [best_choice([float(score) for score, _ in responses]) for responses in logged_responses(work)]

    contenders = [
        Contender("czest", ours, our_choices),
        Contender("lm-eval", peer, their_choices),
        Contender("lm-eval-16", [*peer, "--batch_size", 16], their_choices),
    ]
    return Job(folder, contenders, lambda a, b: same_share(a, b, 1, "choices"))
