import json
import shutil

import pytest
import transformers

import czest
from czest import InputError
from czest.lm.generation import LineGenerator, Output
from czest.qa.prompts import load_prompt
from support.files import jsonl, read_jsonl, write_tree


def row(key, answer, context="Most stojí v Písku."):
    return {"id": key, "context": context, "question": f"Kde {key}?", "answers": {"text": [answer] if answer else []}}


@pytest.fixture
def replying(monkeypatch):
    """Makes any model give the replies in `texts`, and keeps what it was asked in `asked`."""

    def lines(self, prompts, title=None):
        lines.asked = self._tokenizer.batch_decode(prompts)
        return [Output(text, True) for text in lines.texts]

    monkeypatch.setattr(LineGenerator, "lines", lines)
    return lines


def test_replies_are_saved_raw_and_scored_by_surface_and_lemma(cli, tiny, tmp_path, replying):
    write_tree(tmp_path, {"gold.jsonl": jsonl([row("a", "Písku"), row("b", None)])})
    replying.texts = [" Písek\n", " Nelze odpovědět."]
    result = cli("eval", "qa", tiny("gpt2", "causal"), "gold.jsonl", "--out", "run", "--json").json
    assert [result["by_match"][match]["exact"] for match in ("surface", "lemma")] == [50, 100]
    assert json.loads((tmp_path / "run/predictions.json").read_text(encoding="utf-8")) == {"a": "Písek", "b": ""}
    assert [line["output"] for line in read_jsonl(tmp_path / "run/outputs.jsonl")] == replying.texts
    assert "„nelze odpovědět“" in replying.asked[0]
    assert replying.asked[0].endswith("Text: Most stojí v Písku.\nOtázka: Kde a?\nOdpověď:")


def test_a_chat_model_gets_its_template_with_shots_as_turns(tiny, tmp_path, replying):
    folder = shutil.copytree(tiny("llama", "causal"), tmp_path / "chat")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokenizer.chat_template = "{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}[reply]"
    tokenizer.save_pretrained(folder)
    files = {"gold.jsonl": jsonl([row("a", "Písku")]), "pool.jsonl": jsonl([row("a", "Písku"), row("b", "Most")])}
    write_tree(tmp_path, {**files, "prompt.txt": b"{context} / {question}\r\n"})
    replying.texts = ["Písku"]
    options = {"shots": 1, "shots_from": tmp_path / "pool.jsonl", "prompt": tmp_path / "prompt.txt"}
    czest.evaluate_qa(folder, tmp_path / "gold.jsonl", out=tmp_path / "run", **options)
    assert replying.asked == [
        "[user]Most stojí v Písku. / Kde b?[assistant]Most[user]Most stojí v Písku. / Kde a?[reply]"
    ]


def test_a_context_too_long_is_reported_and_never_cut(tiny, tmp_path, replying):
    write_tree(tmp_path, {"gold.jsonl": jsonl([row("short", "Písku"), row("long", "Písku", "Písku " * 600)])})
    replying.texts = ["Písku"]
    result = czest.evaluate_qa(tiny("gpt2", "causal"), tmp_path / "gold.jsonl", out=tmp_path / "run")
    assert (result["exact"], result["missing"], len(replying.asked)) == (50, 1, 1)
    assert result["notes"][0].endswith("got no answer and score 0: long.")


def test_an_encoder_decoder_answers_every_question(tiny, tmp_path):
    result = czest.evaluate_qa(
        tiny("t5", "seq2seq", vocab_size=500), "sample_qa", limit=3, max_new_tokens=2, out=tmp_path
    )
    assert (result["missing"], len(read_jsonl(tmp_path / "outputs.jsonl"))) == (0, 3)


def test_braces_in_the_data_stay_text():
    assert "Text: {question} {0}\n" in load_prompt("en", False).text(row("a", "x", "{question} {0}"))


def test_the_word_for_abstaining_is_an_answer_where_abstaining_is_not_allowed():
    assert [load_prompt("en", abstain).answer(" Unanswerable.\nMore") for abstain in (True, False)] == [
        "",
        "Unanswerable.",
    ]


@pytest.mark.parametrize(
    ("kind", "options", "cause"),
    [
        (("gpt2", "causal"), {"stride": 0}, "--stride cannot be used"),
        (("gpt2", "causal"), {"prompt": "de"}, "no prompt for 'de'"),
        (("gpt2", "causal"), {"chat": True}, "chat template"),
        (("gpt2", "causal"), {"shots": 1}, "--shots-from"),
        (("bert", "qa"), {"shots": 1}, "--shots cannot be used"),
    ],
)
def test_options_that_cannot_apply_are_refused(tiny, tmp_path, kind, options, cause):
    with pytest.raises(InputError, match=cause):
        czest.evaluate_qa(tiny(*kind), "sample_qa", out=tmp_path, **options)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [("\nPraha\nOtázka", "Praha"), ("Odpověď: Praha", "Praha"), ("Odpověď: Nelze odpovědět, text to neuvádí.", "")],
)
def test_a_reply_becomes_its_answer(reply, answer):
    assert load_prompt("cs", True).answer(reply) == answer
