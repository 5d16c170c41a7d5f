import json
import shutil

import pytest
import torch
import transformers

import czest
from czest import InputError
from czest.models.generation import Generator, Output
from czest.tasks.qa.prompts import load_prompt
from support.files import jsonl, read_jsonl, write_tree
from support.parrot import save_parrot, template


def row(key, answer, context="Most stojí v Písku."):
    return {"id": key, "context": context, "question": f"Kde {key}?", "answers": {"text": [answer] if answer else []}}


@pytest.fixture
def replying(monkeypatch):
    """Makes any model give the replies in `texts`, and keeps what it was asked in `asked`."""

    def lines(self, requests, limit, title=None):
        lines.asked = self._tokenizer.batch_decode([each.prompt for each in requests])
        return [Output(text, True) for text in lines.texts]

    monkeypatch.setattr(Generator, "generate", lines)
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


@pytest.fixture
def ask(cli, tmp_path):
    """Evaluates a model on a question that "Písku" answers, and on an unanswerable one."""
    write_tree(tmp_path, {"gold.jsonl": jsonl([row("a", "Písku"), row("b", None)])})

    def run(model, *options, out="run"):
        done = cli("eval", "qa", model, "gold.jsonl", "--out", out, "--overwrite", "--json", *options)
        assert done.code == 0, done.err
        predictions = json.loads((tmp_path / out / "predictions.json").read_text(encoding="utf-8"))
        raw = read_jsonl(tmp_path / out / "outputs.jsonl")[0]["output"]
        return done.json | {"answer": predictions.get("a"), "raw": raw, "notes": " ".join(done.json["notes"])}

    return run


CHANNELS = ["<|channel|>", "analysis", "<|message|>", "Most?\n", "<|channel|>final<|message|>"]


@pytest.mark.parametrize(
    ("before", "options"),
    [
        ([" Odpověď:\n"], {}),
        (["**Odpověď:** "], {}),
        (["Správná odpověď je:", "\n\n"], {"chat_template": template()}),
        (["<think>", "Most?\n", "</think>"], {"special": ("<think>", "</think>")}),
        (["Most?\n", "</think>"], {"chat_template": template(opening="<think>\n")}),
        (CHANNELS, {"special": CHANNELS[::2]}),
    ],
)
def test_decoding_goes_past_thinking_and_labels_and_stops_at_another_example(ask, tmp_path, before, options):
    result = ask(save_parrot(tmp_path / "model", *before, "Písku\n", "Text:", "Dál už nic.", **options))
    assert (result["answer"], result["HasAns_exact"], result["NoAns_exact"]) == ("Písku", 100, 0)
    assert (result["raw"], result["notes"]) == ("".join(before) + "Písku\nText:", "")


@pytest.mark.parametrize(
    "declared",
    [
        {"eos_token_id": "<end>"},
        {"config": {"eos_token_id": "<end>"}},
        {"stop_strings": ["<end>"]},
        {"chat_template": template("<end>\n"), "special": ["<end>"]},
        {"chat_template": "{% for m in messages %}<end>{{ m.content }}{% endfor %}"},
    ],
)
def test_a_turn_ends_however_its_end_is_declared(ask, tmp_path, declared):
    model = save_parrot(tmp_path / "m-instruct", "Písku ", "<end>", "Dál už nic.", **declared)
    assert ask(model)["answer"] == "Písku"


def test_a_chat_model_may_answer_at_length_and_a_base_model_may_not(tiny, tmp_path):
    """This random model never ends its turn, and its 512 positions leave the second prompt about 100."""
    folder = shutil.copytree(tiny("gpt2", "causal"), tmp_path / "m-chat")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokenizer.chat_template = template()
    tokenizer.save_pretrained(folder)
    rows = [row("a", "Písku"), row("b", "Písku", tokenizer.decode(tokenizer.encode("Písku " * 400)[:330]))]
    written = []
    for number, options in enumerate(({"chat": False}, {}, {"max_new_tokens": 48})):
        czest.evaluate_qa(folder, rows, out=tmp_path / str(number), **options)
        settings = json.loads((tmp_path / f"{number}/result.json").read_bytes())["settings"]
        lengths = [len(line["output"]) for line in read_jsonl(tmp_path / f"{number}/outputs.jsonl")]
        written.append((settings["max_new_tokens"], *lengths))
    assert [each[0] for each in written] == [48, 256, 48]
    assert written[1][1] > 4 * written[2][1] and written[1][2] > written[2][2]


def test_thinking_has_a_budget_of_its_own(ask, tmp_path):
    model = save_parrot(tmp_path / "model", "<think>", "Most?\n", "Ne ne.\n", "</think>", "Písku ", "a jinde", " i tam")
    assert ask(model, "--max-new-tokens", 2)["answer"] == "Písku a jinde"
    result = ask(model, "--max-thinking-tokens", 3)
    assert (result["answer"], result["missing"], result["exact"]) == (None, 2, 0)
    assert "2 replies never left their thinking" in result["notes"]
    assert "did not follow --no-think" in ask(model, "--no-think")["notes"]


@pytest.mark.parametrize(
    ("opening", "options", "end", "setting"),
    [
        ("{% if enable_thinking %}<think>{% endif %}", [], "[reply]", "auto"),
        ("{% if enable_thinking %}<think>{% endif %}", ["--think"], "[reply]<think>", "yes"),
        ("<think>", [], "[reply]<think>", "auto"),
        ("<think>", ["--no-think"], "[reply]<think>\n</think>\n\n", "no"),
    ],
)
def test_the_thinking_setting_reaches_the_prompt_and_the_signature(
    ask, tmp_path, replying, opening, options, end, setting
):
    replying.texts = ["Most", "Most"]
    result = ask(save_parrot(tmp_path / "model", chat_template=template(opening=opening)), *options)
    assert replying.asked[0].endswith(end)
    assert result["signature"].endswith(f"|reader:1|chat:yes|think:{setting}")


@pytest.mark.parametrize(("name", "end"), [("model", "<end>"), ("model-Base", "</s>")])
def test_a_base_model_that_ships_a_template_is_run_without_it(ask, tmp_path, name, end):
    model = save_parrot(tmp_path / name, "Písku ", "<end>", chat_template=template(end))
    result = ask(model)
    assert "|chat:no|" in result["signature"]
    assert "run as a base model" in result["notes"]
    assert "|chat:yes|" in ask(model, "--chat")["signature"]


def test_a_mute_model_has_not_abstained_and_is_compared_and_reported(ask, cli, tiny, tmp_path):
    mute = ask(save_parrot(tmp_path / "mute", "  \n \n"), out="runs/mute")
    assert (mute["exact"], mute["missing"]) == (0, 2)
    assert "2 replies are blank" in mute["notes"]
    declines = ask(save_parrot(tmp_path / "declines", " Na otázku nelze odpovědět."), "--no-think", out="runs/declines")
    assert (declines["NoAns_exact"], declines["missing"]) == (100, 0)
    cli("eval", "qa", tiny("bert", "qa"), "gold.jsonl", "--out", "runs/spans")
    compared = czest.compare(["runs/mute", "runs/declines", "runs/spans"])["comparisons"]
    assert (len(compared), compared[0]["difference"]) == (5, 50)  # both generators have `contains`
    assert cli("report", "runs", "--out", "report.html").code == 0
    assert cli("report", "runs", "--out", "report.md").code == 0
    assert (tmp_path / "report.md").read_text(encoding="utf-8").count("2 examples, language") == 1  # one table


@pytest.mark.parametrize("kind", [("gpt2", "causal"), ("bert", "qa")])
def test_questions_without_gold_get_predictions_and_no_score(cli, tiny, tmp_path, kind):
    write_tree(tmp_path, {"new.csv": "id,context,question,answer\na,Most stojí v Písku.,Kde?,\n".encode()})
    done = cli("eval", "qa", tiny(*kind), "new.csv", "--out", "run")
    assert (done.code, "no gold answers" in done.out, "F1" in done.out) == (0, True, False)
    assert json.loads((tmp_path / "run/predictions.json").read_text(encoding="utf-8"))["a"]


def test_the_figure_by_lemma_uses_the_tagger(ask, shared, tmp_path):
    result = ask(save_parrot(tmp_path / "model", "Písek\n"), "--tagger", next(shared.rglob("*.tagger")))
    assert result["signature"].startswith(result["by_match"]["lemma"]["signature"])


@pytest.mark.parametrize(
    ("model_type", "changes", "words", "missing"),
    [("gpt2", {}, 600, 1), ("mpt", {"max_seq_len": 512}, 600, 1), ("t5", {}, 3_000, 0)],
)
def test_a_prompt_that_does_not_fit_is_refused_or_on_request_reported(
    tiny, tmp_path, replying, model_type, changes, words, missing
):
    write_tree(tmp_path, {"gold.jsonl": jsonl([row("short", "Písku"), row("long", "Písku", "Písku " * words)])})
    model = tiny(model_type, "seq2seq" if model_type == "t5" else "causal", **changes)
    replying.texts = ["Písku"] * (2 - missing)
    with pytest.raises(InputError, match=r"1 prompts are too long.*: long\..*--allow-long-prompts"):
        czest.evaluate_qa(model, tmp_path / "gold.jsonl", out=tmp_path / "run")
    assert not hasattr(replying, "asked")
    result = czest.evaluate_qa(model, tmp_path / "gold.jsonl", out=tmp_path / "run", allow_long_prompts=True)
    assert (result["exact"], result["missing"]) == (100 - 50 * missing, missing)


def test_running_out_of_memory_names_the_length(tiny, tmp_path, monkeypatch):
    def exhausted(*_, **__):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(transformers.BloomForCausalLM, "generate", exhausted)
    with pytest.raises(InputError, match=r"the longest of \d+ tokens\. The model's weights fit"):
        czest.evaluate_qa(tiny("bloom", "causal"), "sample_qa", limit=2, out=tmp_path)


def test_a_pad_token_needs_no_embedding(tiny, tmp_path):
    plain = tiny("bloom", "causal", vocab_size=500)
    padded = shutil.copytree(plain, tmp_path / "model")
    tokenizer = transformers.AutoTokenizer.from_pretrained(padded)
    tokenizer.add_special_tokens({"pad_token": "[PAD]"})
    tokenizer.save_pretrained(padded)
    for name, model in (("a", plain), ("b", padded)):
        czest.evaluate_qa(model, "sample_qa", limit=3, max_new_tokens=3, out=tmp_path / name)
    assert read_jsonl(tmp_path / "a/outputs.jsonl") == read_jsonl(tmp_path / "b/outputs.jsonl")


def test_an_encoder_decoder_answers_every_question(tiny, tmp_path):
    result = czest.evaluate_qa(
        tiny("t5", "seq2seq", vocab_size=500), "sample_qa", limit=3, max_new_tokens=2, out=tmp_path
    )
    assert result["total"] == len(read_jsonl(tmp_path / "outputs.jsonl")) == 3


def test_braces_in_the_data_stay_text():
    assert "Text: {question} {0}\n" in load_prompt("en", False).text(row("a", "x", "{question} {0}"))


@pytest.mark.parametrize(
    ("kind", "options", "cause"),
    [
        (("gpt2", "causal"), {"stride": 0}, "--stride cannot be used"),
        (("gpt2", "causal"), {"prompt": "de"}, "no prompt for 'de'"),
        (("gpt2", "causal"), {"chat": True}, "chat template"),
        (("gpt2", "causal"), {"shots": 1}, "--shots-from"),
        (("gpt2", "causal"), {"max_thinking_tokens": 0}, "greater than or equal to 1"),
        (("bert", "qa"), {"shots": 1}, "--shots cannot be used"),
        (("bert", "qa"), {"think": True}, "--think cannot be used"),
    ],
)
def test_options_that_cannot_apply_are_refused(tiny, tmp_path, kind, options, cause):
    with pytest.raises(InputError, match=cause):
        czest.evaluate_qa(tiny(*kind), "sample_qa", out=tmp_path, **options)
