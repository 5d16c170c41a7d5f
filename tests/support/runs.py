"""Fixtures that make run folders."""

from types import SimpleNamespace

import pytest

import czest
import morph_squad
from czest.base.storage import write_json
from czest.data.dataset import Data
from czest.runs.folder import EXAMPLES, SETTINGS, new_result, write_run
from czest.tasks.copa.accuracy import accuracy_scores
from czest.tasks.qa.scoring import scorer_options

COMMIT = "c" * 40


@pytest.fixture
def made(tmp_path):
    """Builders of data and of run folders, from given predictions and with no model."""

    def questions(golds, name="questions", lang="cs", articles=10, **columns):
        rows = [
            {
                "id": f"q{number}",
                "title": f"article {number % articles}",
                "context": f"Text: {gold}.",
                "question": f"Otázka {number}?",
                "answers": {"text": [gold] if gold else [], "answer_start": [6] if gold else []},
                **columns,
            }
            for number, gold in enumerate(golds)
        ]
        return Data(name, "qa", rows, lang, "1.1" if all(golds) else "2.0")

    def items(labels, name="items", premise="Tee oli libe."):
        texts = {"premise": premise, "choice1": "Külmetas.", "choice2": "Päike paistis.", "question": "cause"}
        return Data(name, "copa", [{**texts, "label": label, "idx": idx} for idx, label in enumerate(labels)], "et")

    def model_record(model):
        return {"name": str(model), "revision": COMMIT if str(model).count("/") == 1 else "d" * 16, "members": 1}

    def evaluation(folder, data, predicted, match="lemma", model="owner/model", notes=(), files=None, **settings):
        if data.task == "qa":
            given = {row["id"]: text for row, text in zip(data.rows, predicted, strict=True)}
            scores = morph_squad.score(given, data.rows, **scorer_options(data, match, settings.get("tagger")))
            files, settings = {"predictions.json": given, **(files or {})}, {"match": match, **settings}
        else:
            scores = {**accuracy_scores(predicted, data.rows), "signature": f"norm:{settings.get('norm', 'token')}"}
            rows = [{"idx": row["idx"], "prediction": each} for row, each in zip(data.rows, predicted, strict=True)]
            files = {"predictions.jsonl": rows}
        about = {"model": model_record(model), "data": data.describe(), "settings": settings, "notes": list(notes)}
        result = new_result(data.task, "eval", scores=scores, signature=scores["signature"], **about)
        return write_run(tmp_path / folder, True, result, {EXAMPLES: data.rows, **files})

    def training(folder, model, *sets, task="copa"):
        """Each set is a name and a size."""
        data = {
            "train": [{"name": name, "total": total, "altered": False} for name, total in sets],
            "validation": [],
            "test": [],
        }
        about = {"model": model_record(model), "data": data, "settings": {}, "notes": [], "evaluations": {}}
        write_json(tmp_path / folder / SETTINGS, {})
        write_json(tmp_path / folder / "result.json", new_result(task, "train", **about))
        return tmp_path / folder

    return SimpleNamespace(questions=questions, items=items, evaluation=evaluation, training=training)


@pytest.fixture(scope="session")
def trained(tiny, tmp_path_factory):
    """Real trainings of tiny models, under a path with a space in it: a QA model and a COPA ensemble."""
    home = tmp_path_factory.mktemp("private home")
    base = tiny("bert", "base")
    czest.train_qa(base, "sample_qa", test="sample_qa", out=home / "qa", max_steps=3)
    czest.train_copa(base, "sample_copa", validation="sample_copa", out=home / "copa", seeds=2, epochs=2)
    return home
