"""czest's tasks in lm-evaluation-harness, on local data, against `czest eval`."""

import json

import pytest
from lm_eval import simple_evaluate
from lm_eval.tasks import TaskManager

import czest
from czest import harness
from support.files import jsonl, write_tree
from support.parrot import save_parrot, template

pytestmark = pytest.mark.filterwarnings("ignore:The sample is model-written", "ignore:This is not the release")


def run_task(data, arguments, task="czech_squad_v2", **options):
    tasks = TaskManager(include_path=harness.PATH, include_defaults=False, metadata={"data": str(data), **arguments})
    return simple_evaluate("hf", arguments, [task], device="cpu", task_manager=tasks, bootstrap_iters=0, **options)


def test_estcopa_task_makes_our_choices_under_every_normalisation(tiny, tmp_path):
    rows = czest.load_data("sample_copa", "copa").rows
    write_tree(tmp_path, {"human/train.jsonl": jsonl(rows[::5]), "human/test.jsonl": jsonl(rows[1::2])})
    model, data = tiny("gpt2", "causal"), f"estcopa:human:test={tmp_path}"
    run = run_task(data, {"pretrained": str(model), "dtype": "float32"}, "estcopa", num_fewshot=2, batch_size=4)
    samples = run["samples"]["estcopa"]
    for norm in ("token", "sum", "char", "pmi"):
        ours = czest.evaluate_copa(model, data, norm=norm, shots=2, per_question=True, out=False)["per_question"]
        assert [100 * sample[f"acc_{norm}"] for sample in samples] == [row["accuracy"] for row in ours]
        assert czest.score(samples, data, norm=norm, per_question=True)["per_question"] == ours


def test_czech_squad_task_gives_our_scores(tiny, tmp_path):
    model = tiny("gpt2", "causal", vocab_size=500)
    rows = czest.load_data("sample_qa", "qa").rows[:6]
    czest.evaluate_qa(model, "sample_qa", limit=6, out=tmp_path / "first")
    # Half of the gold answers become the random model's own, so that the score is neither 0 nor 100.
    answers = json.loads((tmp_path / "first/predictions.json").read_text(encoding="utf-8"))
    for row in rows[1::2]:
        row["answers"] = {"text": [answers[row["id"]]], "answer_start": [-1]}
    data = write_tree(tmp_path, {"gold.jsonl": jsonl(rows)}) / "gold.jsonl"
    ours = czest.evaluate_qa(model, data, out=tmp_path / "ours")
    run = run_task(data, {"pretrained": str(model), "dtype": "float32"})
    theirs, logged = run["results"]["czech_squad_v2"], czest.score(run["samples"]["czech_squad_v2"], data)
    assert (logged["exact"], logged["f1"], logged["contains"]) == (ours["exact"], ours["f1"], ours["contains"])
    assert 0 < ours["exact"] < 100
    assert (round(theirs["exact,none"], 6), round(theirs["f1,none"], 6)) == (
        round(ours["exact"], 6),
        round(ours["f1"], 6),
    )


@pytest.mark.parametrize(
    ("opening", "thought", "scores"),
    [("<think>\n", ["</think>"], (50, 0)), ("<think>\n", [], (0, 2)), ("", ["<think>", "</think>"], (50, 0))],
)
def test_czech_squad_task_reads_past_thinking_and_counts_missing_replies(tmp_path, opening, thought, scores):
    pieces = [*thought, "**Odpověď:**\n", "Písek\n"]
    model = save_parrot(tmp_path / "model", *pieces, chat_template=template(opening=opening))
    asked = {"context": "Most stojí v Písku.", "question": "Kde?"}
    rows = [{"id": "a", **asked, "answers": ["Písku"]}, {"id": "b", **asked, "answers": []}]
    data = write_tree(tmp_path, {"gold.jsonl": jsonl(rows)}) / "gold.jsonl"
    run = run_task(data, {"pretrained": str(model), "max_length": 8_192}, apply_chat_template=True)
    results = run["results"]["czech_squad_v2"]
    assert (results["exact,none"], results["missing,none"]) == scores
    assert run["samples"]["czech_squad_v2"][0]["arguments"][0][1]["max_gen_toks"] == 256 + 4_096
    assert run["configs"]["czech_squad_v2"]["metadata"]["reader"] == 1
    logged = czest.score(run["samples"]["czech_squad_v2"], data)
    assert (logged["exact"], logged["missing"]) == scores


@pytest.mark.parametrize(
    ("special", "arguments", "cure"), [(["[/THINK]"], {}, "think_end_token="), ([], {"max_length": 64}, "max_length")]
)
def test_what_the_harness_would_get_wrong_is_refused(tmp_path, special, arguments, cure):
    model = save_parrot(tmp_path / "model", "[THINK]", "[/THINK]", "Písek", special=special, chat_template=template())
    with pytest.raises(czest.InputError, match=cure):
        run_task("sample_qa", {"pretrained": str(model), **arguments}, apply_chat_template=True, limit=1)


def test_a_chat_reply_gets_fewer_tokens_where_more_would_not_fit(tmp_path):
    arguments = {"pretrained": str(save_parrot(tmp_path / "model", "Písek", chat_template=template()))}
    rows = [{"id": "a", "context": "Most stojí v Písku.", "question": "Kde?", "answers": ["Písku"]}]
    data = write_tree(tmp_path, {"gold.jsonl": jsonl(rows)}) / "gold.jsonl"
    run = run_task(data, {**arguments, "max_length": 256}, apply_chat_template=True)
    assert run["samples"]["czech_squad_v2"][0]["arguments"][0][1]["max_gen_toks"] == 48
