import math
import shutil

import pytest
import torch
import transformers

import czest
from czest import InputError
from czest.tasks.pretraining.corpus import open_corpus
from czest.tasks.pretraining.train import PRESETS
from czest.training.loop import Trainer
from support.files import jsonl, write_tree

SENTENCES = [row[key] for row in czest.load_data("sample_copa", "copa").rows for key in ("premise", "choice1")]
OPTIONS = {"context": 64, "vocab_size": 300, "epochs": 4, "precision": "float32"}


@pytest.fixture
def corpus(tmp_path):
    files = {
        "web.txt": "\ufeff" + "\r\n\r\n".join(SENTENCES[:20]),
        "mixed.jsonl": jsonl({"Text": text, "source": "Wiki"} for text in SENTENCES[20:]).decode(),
        "held.txt": "\n".join(SENTENCES[:7]),
    }
    write_tree(tmp_path, {name: text.encode() for name, text in files.items()})
    return {"train": [f"{tmp_path}/web.txt@web", tmp_path / "mixed.jsonl"], "validation": f"{tmp_path}/held.txt@web"}


@pytest.mark.parametrize(("name", "parameters"), [("base", 124_439_808), ("large", 758_727_168)])
def test_presets_have_gpt4ests_sizes(name, parameters):
    with torch.device("meta"):
        assert transformers.GPT2LMHeadModel(PRESETS[name].config()).num_parameters() == parameters


def test_documents_carry_their_source(corpus):
    documents = [document for spec in corpus["train"] for document in open_corpus(spec, "et").documents()]
    assert documents == [("web" if number < 20 else "wiki", text) for number, text in enumerate(SENTENCES)]


def test_perplexity_is_the_saved_models_and_it_scores_copa(corpus, tmp_path):
    scores = czest.train_lm("tiny", out=tmp_path / "run", **corpus, **OPTIONS)["scores"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "run")
    model = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "run")
    blocks = torch.tensor(tokenizer.encode("".join(f">web< {text}<|endoftext|>" for text in SENTENCES[:7]))).split(64)
    total = sum(
        model(block[None], labels=block[None]).loss.item() * (len(block) - 1) for block in blocks if len(block) > 1
    )
    assert scores["held_out_tokens"] == sum(len(block) - 1 for block in blocks)
    assert scores["perplexity"] == pytest.approx(math.exp(total / scores["held_out_tokens"]), rel=1e-4)
    assert max(scores["perplexity"], scores["unigram_perplexity"]) < len(tokenizer) == 300
    assert tokenizer.decode(tokenizer.encode("Žluť 🙂")) == "Žluť 🙂"
    assert czest.evaluate_copa(tmp_path / "run", "sample_copa", prefix=">web<", out=tmp_path / "copa")["total"] == 20
    assert not (tmp_path / "run/scratch").exists()


def test_a_killed_run_resumes_to_the_same_perplexity(corpus, tmp_path, monkeypatch):
    options = {**corpus, **OPTIONS, "max_steps": 6, "save_every": 0}
    step = Trainer._step

    def dying(self, batch):
        if len(self._history) == 3:
            raise KeyboardInterrupt
        return step(self, batch)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "_step", dying)
        czest.train_lm("tiny", out=tmp_path / "killed", **options)
    resumed, whole = (czest.train_lm("tiny", out=tmp_path / name, **options)["scores"] for name in ("killed", "whole"))
    assert resumed == whole


def test_one_document_in_a_hundred_is_held_out(tmp_path):
    write_tree(tmp_path, {"c.txt": "\n".join(f"{number:04}" for number in range(3000)).encode()})
    result = czest.train_lm("tiny", tmp_path / "c.txt", out=tmp_path / "run", vocab_size=257, max_steps=1, context=1024)
    held_out = 3000 - result["tokens"] / len(">general< 0000$")
    assert held_out in range(15, 46)
    assert result["scores"]["held_out_tokens"] == held_out * 15 - 1


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("c.jsonl", b'{"text": "a"}\n{"body": "b"}', "row 2: no `text`"),
        ("c.jsonl", b'{"text": "a", "source": "http://x.ee/1"}', "one word"),
        ("c.txt", "õun".encode("latin-1"), "not UTF-8"),
        ("c.txt", b"\n", "no documents"),
        ("c.txt", b"one line", "too small"),
    ],
)
def test_a_bad_corpus_is_explained(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        czest.train_lm("tiny", write_tree(tmp_path, {name: content}) / name, out=tmp_path / "run")


def test_validation_documents_are_left_out_of_training(tmp_path):
    write_tree(tmp_path, {"all.txt": b"aa\nbb\ncc", "held.txt": b"bb"})
    options = {"validation": tmp_path / "held.txt", "vocab_size": 257, "max_steps": 1}
    assert czest.train_lm("tiny", tmp_path / "all.txt", out=tmp_path / "run", **options)["tokens"] == 2 * len(
        ">general< aa$"
    )


def test_an_existing_model_is_trained_further_with_its_own_tokenizer(tiny, corpus, tmp_path):
    model = tiny("gpt2", "causal")
    few, more = (
        czest.train_lm(model, out=tmp_path / str(steps), max_steps=steps, context=32, learning_rate=3e-3, **corpus)
        for steps in (1, 15)
    )
    assert more["scores"]["perplexity"] < few["scores"]["perplexity"] / 1.5
    assert len({len(transformers.AutoTokenizer.from_pretrained(folder)) for folder in (model, tmp_path / "1")}) == 1


def test_a_tokenizer_with_several_chat_templates_is_saved_whole(tiny, corpus, tmp_path):
    base = shutil.copytree(tiny("gpt2", "causal"), tmp_path / "base")
    tokenizer = transformers.AutoTokenizer.from_pretrained(base)
    tokenizer.chat_template = {"default": "one", "tool_use": "two"}
    tokenizer.save_pretrained(base)
    czest.train_lm(base, **corpus, out=tmp_path / "run", context=16, max_steps=1)
    assert transformers.AutoTokenizer.from_pretrained(tmp_path / "run").chat_template == tokenizer.chat_template
