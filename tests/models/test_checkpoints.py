"""Unusual checkpoints give the right result or one clear message."""

import json
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

import czest
from czest.base.notes import collecting_notes, warnings_as_notes
from support.files import jsonl, read_jsonl
from support.models import tiny_network, tiny_tokenizer

ONE_STEP = ("--max-steps", 1, "--warmup", 0, "--limit", 4, "--out", "run")


def changed(source, folder, **config):
    path = shutil.copytree(source, Path(folder)) / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | config))
    return folder


def question(context, answer, asked="Kdo?"):
    answers = {"text": [answer], "answer_start": [context.index(answer)]}
    Path("gold.jsonl").write_bytes(jsonl([{"id": "a", "context": context, "question": asked, "answers": answers}]))
    return "gold.jsonl"


def assert_refused(result, *words):
    assert result.code == 2
    assert [word for word in words if word not in result.err] == []


@pytest.mark.parametrize(
    ("method", "words"),
    [*((each, "pip install") for each in ("gptq", "awq", "bitsandbytes")), ("exl2", "not know"), ("higgs", "GPU")],
)
def test_a_quantised_model_names_what_it_needs(cli, tiny, web, method, words):
    settings = {"quant_method": method, "bits": 4, "load_in_4bit": method == "bitsandbytes"}
    model = changed(tiny("llama", "causal"), "model", quantization_config=settings)
    assert_refused(cli("eval", "copa", model, "sample_copa"), words)


@pytest.mark.parametrize(
    ("kind", "head", "command"),
    [
        ("bert", "qa", ("eval", "qa", "model", "sample_qa")),
        ("bert", "choice", ("eval", "copa", "model", "sample_copa")),
        ("llama", "causal", ("eval", "qa", "model", "sample_qa")),
        ("llama", "causal", ("eval", "copa", "model", "sample_copa")),
        ("bert", "base", ("train", "qa", "model", "--train", "sample_qa", *ONE_STEP)),
        ("bert", "base", ("train", "copa", "model", "--train", "sample_copa", *ONE_STEP)),
        (
            "llama",
            "causal",
            ("train", "lm", "model", "--train", "text.txt", "--validation", "other.txt", "--out", "run"),
        ),
    ],
)
def test_a_token_without_an_embedding_is_refused_with_both_sizes(cli, tiny, kind, head, command):
    size = len(transformers.AutoTokenizer.from_pretrained(tiny(kind, head)))
    shutil.copytree(tiny(kind, head, vocab_size=size), "model")
    tokenizer = transformers.AutoTokenizer.from_pretrained("model")
    tokenizer.add_tokens(["Kdy ", "Kde ", "Kdo ", ", sest", "libe."])
    tokenizer.save_pretrained("model")
    Path("text.txt").write_text("Tee on libe.\n")
    Path("other.txt").write_text("Sadas lund.\n")
    assert_refused(cli(*command), f"has {len(tokenizer)} tokens", f"only {size}")


def test_an_unused_token_without_an_embedding_changes_nothing(cli, tiny):
    plain = tiny("bert", "qa", vocab_size=500)
    tokenizer = transformers.AutoTokenizer.from_pretrained(shutil.copytree(plain, "model"))
    tokenizer.add_tokens([f"<spare{number}>" for number in range(501 - len(tokenizer))])
    tokenizer.save_pretrained("model")
    for model, out in ((plain, "plain"), ("model", "run")):
        czest.train_qa(model, "sample_qa", test="sample_qa", limit=2, max_steps=1, out=out, match="squad")
    assert Path("run/model.safetensors").read_bytes() == Path("plain/model.safetensors").read_bytes()
    assert type(transformers.AutoTokenizer.from_pretrained("run")) is type(tokenizer)


@pytest.mark.parametrize("labels", [1, 3])
def test_a_classifier_is_not_scored_but_can_be_trained(cli, labels):
    config = tiny_network("bert", "base", num_labels=labels).config
    transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained("model")
    tiny_tokenizer("wordpiece").save_pretrained("model")
    assert_refused(cli("eval", "copa", "model", "sample_copa"), "BertForSequenceClassification", "czest train copa")
    assert cli("train", "copa", "model", "--train", "sample_copa", "--test", "sample_copa", *ONE_STEP).code == 0


def test_weights_of_another_shape_are_never_replaced_by_random_ones(cli, tiny):
    model = changed(tiny("bert", "qa"), "model", intermediate_size=64)
    assert_refused(cli("eval", "qa", model, "sample_qa"), "would be random")
    assert_refused(cli("train", "qa", model, "--train", "sample_qa", *ONE_STEP), "would be random")


def test_only_an_architectures_own_name_for_its_limit_counts(cli, tiny):
    assert_refused(cli("eval", "copa", tiny("mpt", "causal", max_seq_len=8), "sample_copa"), "at most 8")
    assert cli("eval", "copa", changed(tiny("llama", "causal"), "model", max_seq_len=8), "sample_copa").code == 0


def test_a_multimodal_model_is_scored_as_its_language_model(cli, tiny):
    text = transformers.AutoModelForCausalLM.from_pretrained(tiny("mistral", "causal"))
    vision = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.Mistral3Config(
        text_config=text.config, vision_config={"model_type": "pixtral", **vision}, tie_word_embeddings=False
    )
    whole = transformers.Mistral3ForConditionalGeneration(config)
    whole.model.language_model, whole.lm_head = text.model, text.lm_head
    whole.save_pretrained(shutil.copytree(tiny("mistral", "causal"), "model"))
    for model, out in ((tiny("mistral", "causal"), "text"), ("model", "whole")):
        czest.evaluate_copa(model, "sample_copa", limit=4, out=f"{out}/copa")
        czest.evaluate_qa(model, question("Mlýn má Petr.", "Petr"), max_new_tokens=4, out=f"{out}/qa", match="squad")
    ours, expected = (
        [row["scores"] for row in read_jsonl(Path(out, "copa/predictions.jsonl"))] for out in ("whole", "text")
    )
    torch.testing.assert_close(ours, expected, atol=1e-4, rtol=0)
    assert read_jsonl(Path("whole/qa/outputs.jsonl")) == read_jsonl(Path("text/qa/outputs.jsonl"))


def test_no_span_ends_on_the_letter_under_a_lone_space_marker(cli):
    pieces = ["<pad>", "<unk>", "<s>", "</s>", "▁", "▁Zvon", "▁ulil", "žák", "."]
    core = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 1))
    core.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
    core.post_processor = processors.RobertaProcessing(("</s>", 3), ("<s>", 2), trim_offsets=False)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=core, cls_token="<s>", unk_token="<unk>")
    assert (10, 11) in tokenizer("Zvon ulil žák.", return_offsets_mapping=True)["offset_mapping"]
    tokenizer.save_pretrained("model")
    tiny_network("bert", "qa").save_pretrained("model")
    czest.evaluate_qa("model", question("Zvon ulil žák.", "žák"), out="run", match="squad")
    spans = {span["text"] for span in json.loads(Path("run/nbest.json").read_text())["a"]}
    assert spans == {
        "Zvon",
        "Zvon ulil",
        "Zvon ulil žák",
        "Zvon ulil žák.",
        "ulil",
        "ulil žák",
        "ulil žák.",
        "žák",
        "žák.",
        ".",
    }


def test_without_cls_an_answer_may_be_the_contexts_first_token(cli):
    core = Tokenizer(models.BPE({each: at for at, each in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}, []))
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    transformers.PreTrainedTokenizerFast(tokenizer_object=core, padding_side="left").save_pretrained("model")
    tiny_network("gpt2", "qa").save_pretrained("model")
    gold = question("X je neznámá.", "X")
    settings = {"max_steps": 25, "warmup": 0, "learning_rate": 1e-2, "precision": "float32", "match": "squad"}
    assert not any("No window" in note for note in czest.train_qa("model", gold, out="run", **settings)["notes"])
    czest.evaluate_qa("run", gold, abstain=True, out="scored", match="squad")
    assert json.loads(Path("scored/null_odds.json").read_text())["a"] < -1


@pytest.mark.parametrize("task", ["qa", "copa"])
def test_training_on_a_gpu_fetches_no_kernel(cli, tiny, web, monkeypatch, task):
    train = transformers.PreTrainedModel.train

    def as_on_a_gpu(network, mode=True):
        with monkeypatch.context() as patch:
            if mode:
                patch.setattr("transformers.integrations.hub_kernels.get_device_type", lambda *_: "cuda")
                patch.setattr("torch.cuda.get_device_capability", lambda device=None: (9, 0))
            return train(network, mode)

    monkeypatch.setattr(transformers.PreTrainedModel, "train", as_on_a_gpu)
    assert cli("train", task, tiny("bert", "base"), "--train", f"sample_{task}", *ONE_STEP).code == 0
    assert web.requests == []


def test_a_processs_first_model_is_freed_when_its_evaluation_ends(tiny, tmp_path):
    program = """
import gc, sys, czest
gc.set_threshold(10**9)
czest.evaluate_copa(sys.argv[1], "sample_copa", limit=1)
print(sum(type(each).__name__ == "GPT2LMHeadModel" for each in gc.get_objects()))
"""
    command = [sys.executable, "-c", program, tiny("gpt2", "causal")]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout == "0\n"


def test_a_tilde_is_the_home_folder_in_every_path(cli, tiny, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    shutil.copytree(tiny("bert", "base"), "home/base")
    czest.train_copa("~/base", "sample_copa", test="sample_copa", out="~/trained", limit=2, max_steps=1)
    czest.evaluate_copa("~/trained", "sample_copa", limit=2, out="~/scored")
    with pytest.raises(czest.InputError, match="already holds"):
        czest.evaluate_copa("~/trained", "sample_copa", limit=2, out="~/scored")
    assert len(czest.report(["~/trained", "~/scored"], "~/report.md")["runs"]) == 3
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


def test_a_prefix_with_bars_stays_one_field_of_the_signature(cli, tiny):
    result = czest.evaluate_copa(tiny("gpt2", "causal"), "sample_copa", limit=1, prefix="<|endoftext|>\n")
    assert dict(field.split(":") for field in result["signature"].split("|"))["prefix"] == "<%7Cendoftext%7C>%0A"


def test_warnings_that_are_not_notes_still_show():
    with pytest.warns(FutureWarning, match="going away"), collecting_notes() as notes, warnings_as_notes():
        warnings.warn("going away", FutureWarning, stacklevel=1)
        warnings.warn("altered", stacklevel=1)
    assert notes == ["altered"]
