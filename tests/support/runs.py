"""Fixtures that make run folders."""

from types import SimpleNamespace

import pytest

import czest
import morph_squad
from czest.data.catalogue import DATASETS
from czest.data.copa import COPA
from czest.data.dataset import Data, DataRecord, Split
from czest.data.qa import QA
from czest.runs.folder import EXAMPLES, write_identity, write_record, write_run
from czest.runs.record import EvalRecord, Hardware, ModelRecord, TrainingRecord, base_name
from czest.tasks.copa.accuracy import accuracy_scores
from czest.tasks.qa.scoring import scorer_options

COMMIT = "c" * 40


def _named(name):
    """A name such as xcopa:et:test is recorded as that built-in split."""
    dataset, *rest = name.split(":")
    builtin = Split(dataset, *rest) if dataset in DATASETS and len(rest) == 2 else None
    return {"builtin": builtin, "label": base_name(name) if name.startswith("/") else name}


def _common(model, settings=None, notes=()):
    revision, origin = (COMMIT, "hub") if str(model).count("/") == 1 else ("d" * 16, "folder")
    about = {"model": ModelRecord(str(model), revision, origin), "settings": settings or {}, "notes": list(notes)}
    return {**about, "hardware": Hardware("cpu", 1), "timings": {}}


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
        return Data(name, QA, rows, lang, "1.1" if all(golds) else "2.0", **_named(name))

    def items(labels, name="items", premise="Tee oli libe."):
        texts = {"premise": premise, "choice1": "Külmetas.", "choice2": "Päike paistis.", "question": "cause"}
        rows = [{**texts, "label": label, "idx": idx} for idx, label in enumerate(labels)]
        return Data(name, COPA, rows, "et", **_named(name))

    def evaluation(
        folder, data, predicted, match="lemma", model="owner/model", notes=(), files=None, name=None, **settings
    ):
        if data.task == "qa":
            given = {row["id"]: text for row, text in zip(data.rows, predicted, strict=True)}
            scores = morph_squad.score(given, data.rows, **scorer_options(data, match, settings.get("tagger")))
            files, settings = {"predictions.json": given, **(files or {})}, {"match": match, **settings}
        else:
            scores = {**accuracy_scores(predicted, data.rows), "signature": f"norm:{settings.get('norm', 'token')}"}
            rows = [{"idx": row["idx"], "prediction": each} for row, each in zip(data.rows, predicted, strict=True)]
            files = {"predictions.jsonl": rows}
        about = {"data": data.describe(), "scores": scores, "signature": scores["signature"]}
        record = EvalRecord(task=data.task, name=name, **about, **_common(model, settings, notes))
        return write_run(tmp_path / folder, True, record, {EXAMPLES: data.rows, **files})

    def training(folder, model, *sets, task="copa", name=None, **settings):
        """Each set is a name and a size."""
        train = [DataRecord(name, "et", total=total, **_named(name)) for name, total in sets]
        data = {"train": train, "validation": [], "test": []}
        record = TrainingRecord(task=task, name=name, data=data, **_common(model, settings))
        write_identity(tmp_path / folder, record.identity)
        write_record(tmp_path / folder, record)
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
