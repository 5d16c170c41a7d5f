import json
import shutil
from pathlib import Path

import pytest
import sentencepiece
import torch
import transformers

import czest
from czest.base.notes import collecting_notes
from czest.models.fast.search import decode_with_beams
from czest.options.shared import RuntimeOptions
from czest.translation import pivot
from czest.translation.local import LocalModel
from support.models import tiny_tokenizer

pytestmark = pytest.mark.filterwarnings("ignore:Recommended. pip install sacremoses")

SENTENCES = [row[key] for row in czest.load_data("sample_copa", "copa").rows[:8] for key in ("premise", "choice1")]
BART_SHAPE = {
    "d_model": 32,
    "max_position_embeddings": 128,
    "init_std": 0.5,
    **{f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in (("layers", 1), ("ffn_dim", 32))},
}


def save(folder, tokenizer, model_type, **options):
    ids = {"pad_token_id": tokenizer.pad_token_id, "eos_token_id": tokenizer.eos_token_id, "bos_token_id": None}
    config = transformers.AutoConfig.for_model(model_type, vocab_size=len(tokenizer), **ids, **options)
    torch.manual_seed(0)
    network = transformers.AutoModelForSeq2SeqLM.from_config(config)
    # A random model would never stop; this one does at the first of many tokens, so lengths vary.
    network.generation_config.sequence_bias = [
        [[token, tokenizer.eos_token_id], 1e4] for token in range(5, len(tokenizer) - 3, 4)
    ]
    markers = {*tokenizer.all_special_ids} - {0, tokenizer.eos_token_id}
    network.generation_config.sequence_bias += [[[token], -1e4] for token in markers]
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def marian(folder, tokens=(), **languages):
    folder.mkdir()
    pieces = folder / "pieces.model"
    with pieces.open("wb") as file:
        options = {"vocab_size": 80, "hard_vocab_limit": False, "minloglevel": 2}
        sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(SENTENCES), model_writer=file, **options)
    model = sentencepiece.SentencePieceProcessor(model_file=str(pieces))
    names = [*map(model.id_to_piece, range(len(model))), *tokens, "<pad>"]
    (folder / "vocab.json").write_text(json.dumps({name: number for number, name in enumerate(names)}))
    tokenizer = transformers.MarianTokenizer(str(pieces), str(pieces), str(folder / "vocab.json"), **languages)
    return save(folder, tokenizer, "marian", decoder_start_token_id=len(names) - 1, **BART_SHAPE)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    root = tmp_path_factory.mktemp("translators")
    letters = ["<s>", "<pad>", "</s>", "<unk>", "▁", *sorted(set("".join(SENTENCES)) - {" "})]
    nllb = transformers.NllbTokenizer(vocab={name: number for number, name in enumerate(letters)}, merges=[])
    t5_shape = {"d_model": 32, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 4, "initializer_factor": 5.0}
    tasks = {"translation_en_to_cs": {"prefix": "to cs: "}}
    t5 = tiny_tokenizer("sentencepiece", "$A </s>")
    return {
        "marian": marian(root / "opus-mt-en-cs", source_lang="en", target_lang="cs"),
        "several": marian(root / "several", (">>ces<<", ">>slk<<"), source_lang="eng", target_lang="ces+slk"),
        "unnamed": marian(root / "unnamed"),
        "nllb": save(root / "nllb", nllb, "m2m_100", decoder_start_token_id=2, **BART_SHAPE),
        "t5": save(root / "t5", t5, "t5", decoder_start_token_id=1, task_specific_params=tasks, **t5_shape),
    }


@pytest.mark.parametrize(
    ("family", "prefix", "beams"),
    [("marian", "", 1), ("marian", "", 3), ("several", ">>ces<< ", 1), ("nllb", "", 1), ("t5", "to cs: ", 1)],
)
def test_batches_give_what_generate_gives_for_each_sentence_alone(models, family, prefix, beams):
    name = models[family]
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        name, **({"src_lang": "est_Latn"} if family == "nllb" else {})
    )
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
    options = {"forced_bos_token_id": tokenizer.convert_tokens_to_ids("ces_Latn")} if family == "nllb" else {}
    expected = {}
    for sentence in SENTENCES:
        inputs = tokenizer(prefix + sentence, return_tensors="pt")
        (output,) = network.generate(**inputs, max_new_tokens=25, num_beams=beams, forced_eos_token_id=None, **options)
        if output[-1] == tokenizer.eos_token_id:
            expected[sentence] = tokenizer.decode(output, skip_special_tokens=True).strip()
    assert len(set(map(len, expected.values()))) >= 2
    batches = LocalModel(
        name, "et" if family == "nllb" else "en", "cs", RuntimeOptions(precision="float32"), beams
    ).translate(list(expected))
    assert {sentence: result.text for batch in batches for sentence, result in batch.items()} == expected


@pytest.mark.parametrize("family", ["marian", "nllb", "t5"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"early_stopping": True, "length_penalty": 2.0},
        {"early_stopping": "never", "no_repeat_ngram_size": 2},
        {"length_penalty": -0.5, "forced_bos_token_id": 6},
        {"max_new_tokens": 3, "renormalize_logits": True},
    ],
)
def test_the_beam_search_is_the_stock_one(models, family, options):
    tokenizer = transformers.AutoTokenizer.from_pretrained(models[family])
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(models[family])
    # A weak pull towards the end, so that finished and running beams compete.
    network.generation_config.sequence_bias = [[[token, tokenizer.eos_token_id], 9.0] for token in range(5, 30, 2)]
    inputs = tokenizer(SENTENCES, padding=True, return_tensors="pt")
    options = {"num_beams": 4, "max_new_tokens": 16, "forced_eos_token_id": None, **options}

    def outputs(**search):
        rows = network.generate(**inputs, **options, **search)[:, 1:].tolist()
        return [row[: row.index(tokenizer.eos_token_id) + 1] if tokenizer.eos_token_id in row else row for row in rows]

    assert outputs(custom_generate=decode_with_beams) == outputs()


@pytest.mark.parametrize(
    ("family", "source", "target", "message"),
    [
        ("marian", "cs", "en", "it translates en to cs"),
        ("marian", "en", "et", "it translates en to cs"),
        ("several", "en", "et", "it translates eng to ces"),
        ("unnamed", "en", "cs", "direction is unknown"),
        ("nllb", "en", "la", "no NLLB code"),
        ("t5", "cs", "en", "its config names en to cs"),
        ("t5", "en", "cz", "not a language code"),
        ("nllb", "en", "ces", "Write 'cs' for 'ces'"),
        ("t5", "en", "en", "nothing to translate"),
    ],
)
def test_a_wrong_direction_is_an_error(models, tmp_path, family, source, target, message):
    (tmp_path / "in.csv").write_text("premise,choice1,choice2,question\nA,B,C,cause\n")
    with pytest.raises(czest.InputError, match=message):
        czest.translate(tmp_path / "in.csv", tmp_path / "out.jsonl", models[family], source, target)


def test_the_way_back(models, tmp_path):
    assert pivot.reverse_of(models["nllb"]) == models["nllb"]
    assert pivot.reverse_of("Helsinki-NLP/opus-mt-tc-big-et-en@abc") == "Helsinki-NLP/opus-mt-tc-big-en-et"
    for family in ("marian", "t5"):
        with pytest.raises(czest.InputError, match="--back-translator"):
            pivot.reverse_of(models[family])
    there, back = (shutil.copytree(models["marian"], tmp_path / f"opus-mt-{pair}") for pair in ("en-cs", "cs-en"))
    assert pivot.reverse_of(str(there)) == str(back)


def test_a_long_sentence_reaches_the_model_whole(models, monkeypatch):
    seen = []
    translate = LocalModel.translate
    monkeypatch.setattr(LocalModel, "translate", lambda self, batch: translate(self, seen.extend(batch) or batch))
    words = [f"{'a' * (number % 7)}s{'e' * (number // 7)}" for number in range(70)]
    pivot.from_english([" ".join(words)], models["marian"], "cs", RuntimeOptions())
    assert len(seen) > 1 and " ".join(seen).split() == words


def test_flaws_are_reported_also_from_the_cache(models, tmp_path):
    endless = shutil.copytree(models["marian"], tmp_path / "endless")
    settings = json.loads((endless / "generation_config.json").read_text())
    changes = {"sequence_bias": [[[1], -1e4], [[2], -1e4], [[9], 1e3]], "forced_eos_token_id": 2}
    (endless / "generation_config.json").write_text(json.dumps(settings | changes))
    for name, text, flaw in [
        (endless, "Tee", "cut at the length limit"),
        (models["marian"], "Tee 犬", "does not know"),
    ] * 2:
        with collecting_notes() as notes:
            pivot.from_english([text], name, "cs", RuntimeOptions())
        assert flaw in " ".join(notes)


def test_new_weights_in_the_same_folder_get_a_new_cache(models, tmp_path):
    folder = shutil.copytree(models["nllb"], tmp_path / "model")

    def run():
        return czest.translate("sample_copa", tmp_path / "o.jsonl", str(folder), "et", "cs", limit=2, overwrite=True)

    name = pivot.describe(str(folder))
    assert run()["cached"] == 0 < run()["cached"]
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    network.model.encoder.layer_norm.bias.data += 1
    network.save_pretrained(folder)
    assert run()["cached"] == 0
    assert pivot.describe(str(folder)) != name


def test_new_decoding_settings_in_the_same_folder_get_a_new_cache(models, tmp_path):
    folder = shutil.copytree(models["nllb"], tmp_path / "model")
    arguments = ("sample_copa", tmp_path / "o.jsonl", str(folder), "et", "cs")
    czest.translate(*arguments, limit=1)
    settings = folder / "generation_config.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"num_beams": 2}))
    assert czest.translate(*arguments, limit=1, overwrite=True)["cached"] == 0


def test_a_folders_path_is_not_published_and_its_former_cache_is_taken_over(models, tiny, tmp_path, former_cache):
    folder = shutil.copytree(models["nllb"], tmp_path / "private" / "mt")
    arguments = ("sample_qa", tmp_path / "out.json", str(folder), "cs", "en")
    first = czest.translate(*arguments, limit=1)
    assert first["translator"]["name"] == "mt" and "private" not in (tmp_path / "out.json").read_text(encoding="utf-8")
    question = czest.load_data("sample_qa", "qa").rows[0]["question"]
    old = former_cache("cs-en", first["translator"] | {"name": str(folder)}, {question: "From before?"})
    czest.translate(*arguments, limit=1, overwrite=True)
    assert "From before?" in (tmp_path / "out.json").read_text(encoding="utf-8") and not old.exists()
    run = czest.evaluate_copa(
        tiny("gpt2", "causal"), "sample_copa", translator=str(folder), limit=1, out=tmp_path / "r"
    )
    assert "translator:mt@" in run["signature"]


def test_a_translator_without_weights_is_named(models, tiny, cli, tmp_path):
    shutil.copytree(models["nllb"], tmp_path / "bare", ignore=shutil.ignore_patterns("*.safetensors"))
    assert pivot.describe("bare") == "bare"
    result = cli("eval", "copa", tiny("gpt2", "causal"), "sample_copa", "--translator", "bare", "--limit", 1)
    assert result.code == 2 and "Could not load the model bare" in result.err


def test_no_fast_translates_anew_with_the_stock_search(models, tmp_path, monkeypatch):
    arguments = {"translator": models["nllb"], "source": "et", "beams": 2, "limit": 2}
    czest.translate("sample_copa", tmp_path / "fast.jsonl", **arguments)
    monkeypatch.setattr("czest.models.fast.search._next_logits", None)
    assert czest.translate("sample_copa", tmp_path / "stock.jsonl", fast=False, **arguments)["cached"] == 0
    assert (tmp_path / "stock.jsonl").read_bytes() == (tmp_path / "fast.jsonl").read_bytes()


def test_an_evaluation_passes_on_its_device_but_not_its_precision(models, tmp_path):
    with pytest.raises(czest.InputError, match="abacus"):
        pivot.from_english(["Tee"], models["nllb"], "et", RuntimeOptions(device="abacus"))
    pivot.to_english(czest.load_data("sample_copa", "copa").head(1), models["nllb"], RuntimeOptions(precision="bf16"))
    float32 = Path(czest.translate("sample_copa", tmp_path / "o.jsonl", models["nllb"], "et", "en", limit=1)["cache"])
    assert list(float32.parent.glob("et-en-*")) == [float32]


def test_a_former_cache_is_found_under_an_unexpanded_home(models, tmp_path, former_cache, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    shutil.copytree(models["nllb"], tmp_path / "mt")
    arguments = ("sample_copa", tmp_path / "o.jsonl", "~/mt", "et", "cs")
    old = former_cache("et-cs", czest.translate(*arguments, limit=1)["translator"] | {"name": "~/mt"})
    czest.translate(*arguments, limit=1, overwrite=True)
    assert not old.exists()
