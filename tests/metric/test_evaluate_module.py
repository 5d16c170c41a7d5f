import shutil
import sys
from pathlib import Path

import datasets
import evaluate
import pytest

import morph_squad
from metric.shortcuts import references

GOLD = references(a=["Praha"], b=["řeka Labe"], c=[], d=["Odra"])
PREDICTIONS = [
    {"id": key, "prediction_text": text, "no_answer_probability": probability}
    for key, text, probability in [("a", "Praze", 0.1), ("b", "Labe", 0.2), ("c", "Cheb", 0.9), ("d", "Odra", 0.1)]
]
STOCK_KEYS = {
    *("exact_match", "best_exact", "best_exact_thresh", "best_f1", "best_f1_thresh"),
    *(part + key for part in ("", "HasAns_", "NoAns_") for key in ("exact", "f1", "total")),
}


@pytest.fixture
def load(tmp_path):
    return lambda *config, path=morph_squad.PATH, **options: evaluate.load(path, *config, cache_dir=tmp_path, **options)


def test_the_config_picks_the_match(load):
    scores = [load(*config).compute(predictions=PREDICTIONS, references=GOLD) for config in ((), ["lemma"], ["squad"])]
    assert [result["exact"] for result in scores] == [50, 50, 25]
    assert scores[0].keys() >= STOCK_KEYS
    assert (scores[0]["best_exact"], scores[0]["best_exact_thresh"]) == (75, 0.1)
    assert [scores[0]["f1_ci_low"], scores[0]["f1_ci_high"]] == morph_squad.score(PREDICTIONS, GOLD)["ci"]["f1"]


def test_batching_changes_nothing(load):
    metric = load()
    whole = metric.compute(predictions=PREDICTIONS, references=datasets.Dataset.from_list(GOLD))
    metric.add(prediction=PREDICTIONS[3], reference=GOLD[0])
    metric.add_batch(predictions=[], references=[])
    metric.add_batch(predictions=PREDICTIONS[:1], references=GOLD[1:3])
    assert metric.compute(predictions=PREDICTIONS[1:3], references=GOLD[3:]) == whole


def test_m1_through_the_module(load):
    with pytest.warns(UserWarning, match="q2"):
        result = load().compute(predictions={"q1": "Vltava"}, references=references(q1=["Vltava"], q2=["Labe"]))
    assert (result["exact_match"], result["total"], result["missing"]) == (50, 2, 1)


def test_options_come_from_load_or_compute(load):
    rows = {"predictions": {"q": "the cities"}, "references": references(q=["city"])}
    assert load(lang="en").compute(**rows)["exact"] == load().compute(**rows, lang="en")["exact"] == 100
    assert load(lang="en").compute(**rows, lang="cs")["exact"] == 0
    assert load().compute(predictions=PREDICTIONS, references=GOLD, no_answer_threshold=0.1)["exact"] == 75


def test_the_default_language_is_checked_and_paragraphs_are_kept(load):
    text = "when we came back from our long walk through these woods, it had already begun to rain on all of us"
    gold = [{**row, "context": f"{text} {row['id']}"} for row in GOLD]
    with pytest.raises(ValueError, match="looks English"):
        load().compute(predictions=PREDICTIONS, references=gold)
    assert load(lang="en").compute(predictions=PREDICTIONS, references=gold)["ci_unit"] == "paragraph"


def test_contains_sees_the_question(load):
    gold = [{"id": key, "answers": ["Josef Čapek"], "question": "Kdo byl bratr Karla Čapka?"} for key in "ab"]
    result = load(contains=True).compute(predictions={"a": "Byl to Josef.", "b": "Josef Lada"}, references=gold)
    assert result["contains_ci_low"] < result["contains"] == 50 < result["contains_ci_high"]


def test_mistakes_are_errors_and_leave_no_rows_behind(load):
    with pytest.raises(ValueError, match="unknown match 'lemmas'"):
        load("lemmas")
    with pytest.raises(ValueError, match="unknown keyword language"):
        load(language="cs")
    metric = load()
    with pytest.raises(ValueError, match="nothing to score"):
        metric.compute()
    with pytest.raises(ValueError, match="unknown keyword threshold"):
        metric.compute(predictions=PREDICTIONS, references=GOLD, threshold=0.5)
    with pytest.raises(ValueError, match="prediction 'b'"):
        metric.add_batch(predictions={"a": "x", "b": None}, references=GOLD)
    with pytest.raises(ValueError, match="no prediction has the id"):
        metric.compute(predictions={"x": "y"}, references=GOLD)
    assert metric.compute(predictions=PREDICTIONS, references=GOLD)["total"] == 4


def test_combine(load):
    both = evaluate.combine({"lemma": load("lemma"), "squad": load("squad")})
    both.add(PREDICTIONS[0], GOLD[0])
    both.add_batch(PREDICTIONS[1:], GOLD[1:])
    result = both.compute()
    assert (result["lemma_exact"], result["squad_exact"]) == (50, 25)


def test_the_folder_works_alone(load, tmp_path, monkeypatch):
    folder = shutil.copytree(morph_squad.PATH, tmp_path / "copy/morph_squad")
    for name in [name for name in sys.modules if name.startswith("morph_squad")] + ["czest"]:
        monkeypatch.setitem(sys.modules, name, None)
    metric = load(path=str(folder))
    assert metric.compute(predictions=PREDICTIONS, references=GOLD)["exact"] == 50
    copied = Path(sys.modules[type(metric).__module__].__file__).parent
    assert {file.name for file in copied.glob("*.py")} == {file.name for file in folder.glob("*.py")}


def test_in_a_trainer(load, tmp_path, capsys):
    import torch
    from transformers import Trainer, TrainingArguments

    class Echo(torch.nn.Linear):
        def forward(self, choice, labels):
            return {"loss": torch.zeros(()), "logits": choice}

    def compute_metrics(output):
        return load().compute(predictions=[PREDICTIONS[i] for i in output.predictions], references=GOLD)

    arguments = TrainingArguments(str(tmp_path), report_to=[], use_cpu=True, disable_tqdm=True)
    trainer = Trainer(Echo(1, 1), arguments, compute_metrics=compute_metrics)
    metrics = trainer.evaluate([{"choice": i, "labels": 0} for i in range(4)])
    trainer.log_metrics("eval", metrics)
    assert metrics["eval_exact"] == 50
    assert "match:lemma" in capsys.readouterr().out
