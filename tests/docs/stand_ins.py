"""Everything that differs between a reader's machine and the test of the manual."""

import json
from xml.sax.saxutils import escape

import czest
from czest.data.catalogue import SAMPLE
from support.files import copa, jsonl, squad, zipped

# Steps that are not run, by how they begin. The options of a Python script are still checked by its parser.
NOT_RUN = {
    "make ": "it builds the environment and runs these tests; its target must exist",
    "python benchmark/speed/": "it takes hours, and needs real models and the peers",
}
NOT_CODE = ("text", "bibtex")
# This one needs a MorphoDiTa tagger, which cannot be made here. It runs where the reference data has one.
NEEDS_TAGGER = "analyzer = morph_squad.load_paper_analyzer("

# Text in a command, and what runs in its place: less work, and no tagger.
SHORTENED = {
    "train lm base": "train lm tiny",
    "--out runs/gpt": "--out runs/gpt --max-steps 2",
    "--out runs/lm": "--out runs/lm --max-steps 2",
    "--review spans.html": "--review spans.html --min-confidence 0",  # a random encoder is sure of nothing
    "--protocol": "--protocol --seeds 2 --ensemble 2 --epochs 1 --limit 8",
    "--max-steps 800": "--max-steps 2",
    "czech_table2 --smoke": "czech_table2 --smoke --only 'mbert-cased-v2.0-*'",
    "--out runs/table2": "--out runs/table2 --smoke",
}

# Tiny models with random weights, which the loopback Hub serves under these names.
MODELS = {
    "deepset/xlm-roberta-large-squad2": ("xlm-roberta", "qa"),
    "distilbert/distilbert-base-cased-distilled-squad": ("bert", "qa"),
    "facebook/xglm-564M": ("xglm", "causal"),
    "FacebookAI/xlm-roberta-base": ("xlm-roberta", "base"),
    "FacebookAI/xlm-roberta-large": ("xlm-roberta", "base"),
    "google-bert/bert-base-multilingual-cased": ("bert", "base"),
}
TRANSLATORS = ("Helsinki-NLP/opus-mt-en-cs",)

_ITEMS = czest.load_data("sample_copa", "copa").rows
_QUESTIONS = {
    "v1.1": squad(("q1", "Písku", 14), ("q2", "Most", 1)),
    "v2.0": squad(("q1", "Písku", 14), ("q2", "Most", 1), ("q3", None, None), version="v2.0"),
}
_SQUAD = {f"{split}-{config}.json": _QUESTIONS[config] for split in ("train", "dev") for config in _QUESTIONS}
_SENTENCES = [f"{item['premise']} {other['choice1']}" for item in _ITEMS for other in _ITEMS]


def _copa_xml(count):
    items = (
        f'<item asks-for="{item["question"]}" most-plausible-alternative="{item["label"] + 1}">'
        f"<p>{escape(item['premise'])}</p><a1>{escape(item['choice1'])}</a1><a2>{escape(item['choice2'])}</a2></item>"
        for item in (_ITEMS * count)[:count]
    )
    return f"<copa-corpus>{''.join(items)}</copa-corpus>".encode()


def _text(sentences):
    return "\n".join(sentences).encode()


# What a download gives, by how its address ends. No checksum is checked.
DOWNLOADS = {
    **_SQUAD,
    "11234/1-3249": zipped(_SQUAD),
    "copa-dev.xml": _copa_xml(404),  # the first 400 are for training
    "/train.jsonl": jsonl(_ITEMS[::2]),
    "/validation.jsonl": jsonl(_ITEMS[1::2]),
    "/test.jsonl": copa(6, hidden=True),
    "/val.et.jsonl": jsonl(_ITEMS[1::2]),
    "/test.et.jsonl": copa(6),
}

# The reader's own files.
FILES = {
    "predictions.json": json.dumps({"q1": "Písek", "q2": "most", "q3": ""}).encode(),
    **dict.fromkeys(("gold.json", "train.json", "dev.json"), _QUESTIONS["v2.0"]),
    **dict.fromkeys(
        ("train-v1.1-subset.json", "xquad.en.json", "xquad.de.json", "czech-standin.json"), _QUESTIONS["v1.1"]
    ),
    "estonian-standin.jsonl": (SAMPLE / "estonian_copa.jsonl").read_bytes(),
    **dict.fromkeys(("wiki.txt", "news.txt", "train.txt"), _text(_SENTENCES[10:])),
    "held-out.txt": _text(_SENTENCES[:10]),
    "crawl.jsonl": jsonl({"text": sentence, "source": "web"} for sentence in _SENTENCES),
}

# What the reader has done before a page.
_RUNS = """
```sh
czest eval qa deepset/xlm-roberta-large-squad2 czech_squad --out runs/baseline
czest train qa FacebookAI/xlm-roberta-base --train czech_squad --test czech_squad --out runs/mine
```
"""
BEFORE = dict.fromkeys(("docs/results.md", "docs/publishing.md"), _RUNS)
