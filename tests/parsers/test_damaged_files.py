"""Whatever happens to a file, its reader gives a result or an InputError."""

import io
import json
import random
import re
import tarfile
import zipfile
from contextlib import suppress

import pyarrow
import pyarrow.parquet
import pytest

import czest
import morph_squad
from czest import InputError
from czest.building.sheet import read_sheet, sheet_text
from czest.data.qa import read_predictions, with_no_answer_probabilities
from czest.recipes.recipe import SHIPPED, read_recipe
from czest.tasks.pretraining.corpus import open_corpus
from czest_io.archives import read_member
from estcopa.copa_format import read_items
from support.files import copa, jsonl, squad

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ITEMS = [json.loads(line) for line in copa(3).splitlines()]
GOLD = [
    {"id": "a", "context": "Most v Písku", "question": "Kde?", "answers": {"text": ["Písku"], "answer_start": [7]}},
    {"id": "b", "context": "Most v Písku", "question": "Kdy?", "answers": {"text": [], "answer_start": []}},
]
PREDICTED = [{"id": key, "prediction_text": "Písek", "no_answer_probability": 0.5} for key in "ab"]
MARKS = [*(bytes([byte]) for byte in b'\0\xff\r\n\t ",;[]{}:=.-\\'), "\ufeff".encode(), "\u2028".encode()]
VALUES = [
    *rb'null true 0 -1 2 1.5 1e999 NaN [] {} [[]] [{}] [null] {"text":1} "" "[{" "{x}" "\ud800" "\u0000"'.split(),
    *(b"9" * digits for digits in (20, 400, 5_000)),
    *(b"[" * depth + b"]" * depth for depth in (90, 480, 950)),
    b'"' + b"9" * 5_000 + b'"',
]


def parquet(rows):
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), buffer, compression="none", store_schema=False)
    return buffer.getvalue()


def zip_of(method):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("č/member"), copa(3), method)
    return buffer.getvalue()


def tar_of(compression):
    buffer, info = io.BytesIO(), tarfile.TarInfo("č/member")
    info.size = len(copa(3))
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        archive.addfile(info, io.BytesIO(copa(3)))
    content = buffer.getvalue()
    # Without gzip's time of writing, and most of the padding.
    return content[:4] + bytes(4) + content[8:] if compression == "gz" else content[:3072]


def gold(path):
    data = czest.load_data(path, "qa")
    json.dumps([data.rows, data.describe().hash], ensure_ascii=False).encode()
    morph_squad.score({data.rows[0]["id"]: "a"}, data.rows[:1], "surface")


def items(path):
    json.dumps(czest.load_data(path, "copa").rows, ensure_ascii=False).encode()


def predictions(path):
    morph_squad.score(read_predictions(path), GOLD[:1], "surface")


def corpus(path):
    "".join(text for _, text in open_corpus(path, "et").documents()).encode()


def member(path):
    content = read_member([path], "member")
    assert content in (None, copa(3)) or path.suffix == ".tar"  # a plain tar has no checksum of its content


SAMPLES = {
    "gold.json": (gold, squad(("a", "Písku", 14), ("b", None, None))),
    "gold.jsonl": (gold, jsonl(GOLD)),
    "gold.csv": (gold, b'Gold\nid,answers,answer 2,answer_start\na,"[""Most""]",x,1\nb,,,\n'),
    "gold.parquet": (gold, parquet(GOLD)),
    "predictions.json": (predictions, b'{"a": "Most", "b": ""}'),
    "predictions.jsonl": (predictions, jsonl(PREDICTED)),
    "predictions.tsv": (predictions, b'id\tprediction\tno_answer_probability\na\t"Most"\t0,5\n'),
    "predictions.parquet": (predictions, parquet(PREDICTED)),
    "odds.json": (lambda path: with_no_answer_probabilities(PREDICTED, path), b'{"a": 0.5, "b": -3}'),
    "items.jsonl": (items, copa(3)),
    "items.csv": (items, b"idx;premise;choice1;choice2;question;label\n0;a;b;c;cause;1\n1;d;e;f;effect;0\n"),
    "xcopa.jsonl": (lambda path: parquet(read_items(path.read_bytes(), "XCOPA")), copa(3)),
    "dev-v1.1.json": (lambda path: gold(f"squad={path}"), squad(("a", "Písku", 14))),
    "czech.json": (lambda path: gold(f"czech_squad:v1.1={path}"), squad(("a", "Písku", 14))),
    "sheet.csv": (lambda path: read_sheet(path, ITEMS), sheet_text([(item, item) for item in ITEMS], ";").encode()),
    "corpus.jsonl": (corpus, jsonl([{"text": "Õun.", "source": "wiki"}, {"text": "Öö."}])),
    "corpus.txt": (corpus, "Õun.\nÖö.\n".encode()),
    "recipe.toml": (lambda path: read_recipe(str(path), {}, {}), SHIPPED["estcopa_table6"].read_bytes()),
    **{f"method-{method}.zip": (member, zip_of(method)) for method in (0, 8, 12, 14)},
    **{f"archive.tar.{kind}".rstrip("."): (member, tar_of(kind)) for kind in ("", "gz", "bz2", "xz")},
}


def damaged(content, chance):
    """With a value of another kind, a stray mark, a changed byte, or a part lost or doubled."""
    for _ in range(chance.choice([1, 1, 2, 4])):
        start = chance.randrange(len(content) + 1)
        end = start + chance.randrange(30)
        values = [found.span() for found in re.finditer(rb'"[^"]*"(?!:)|[\d.]+|\[[^][]*\]|\{[^{}]*\}', content)]
        start, end, new = chance.choice(
            [
                *[(*chance.choice(values or [(0, 0)]), chance.choice(VALUES))] * 2,
                *[(start, start + 1, chance.randbytes(1))] * 2,
                (start, start, chance.choice(MARKS)),
                (start, chance.choice([end, len(content)]), b""),
                (start, start, content[start:end]),
            ]
        )
        content = content[:start] + new + content[end:]
    return content


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_gives_a_result_or_an_input_error(tmp_path, name):
    (read, content), path, chance = SAMPLES[name], tmp_path / name, random.Random(name)
    path.write_bytes(content)
    read(path)
    for _ in range(100):
        path.write_bytes(damaged(content, chance))
        with suppress(InputError):
            read(path)
