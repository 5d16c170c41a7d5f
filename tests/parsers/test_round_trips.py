"""What other libraries write is read back unchanged, and what czest writes is read back by them."""

import csv
import html
import io
import json
import re
from contextlib import suppress

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import czest
from czest import InputError
from czest.analysis import rendering
from czest.building.sheet import read_sheet, sheet_text
from czest.data import loading
from czest.data.qa import read_predictions
from czest.translation import sentences
from morph_squad import load_analyzer
from morph_squad.words import split_words

quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)

PIECES = [*"aAžÕ10 .,;:|\"'„“()[]<>&*_#=+-–\\`~$@/\t\n\r\u2028\u00a0\ufeff\u0301½", "NA", "null", "007", "www.", "Dr. "]
texts = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8", min_codepoint=1), max_size=12).map("".join)


def save(path, rows, delimiter):
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path, row_group_size=2)
    elif path.suffix == ".csv":
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows([rows[0], *(row.values() for row in rows)])
    else:
        values = rows if path.suffix == ".jsonl" else [rows]
        path.write_text("\n".join(json.dumps(value, ensure_ascii=False) for value in values), "utf-8", newline="\r\n")


@pytest.mark.parametrize("suffix", [".json", ".jsonl", ".csv", ".parquet"])
@quick
@given(st.lists(st.tuples(texts, st.floats(-1e9, 1e9)), min_size=1, max_size=4), st.sampled_from(",;|"))
def test_predictions_come_back_from_every_format(tmp_path_factory, suffix, pairs, delimiter):
    path = tmp_path_factory.getbasetemp() / f"predictions{suffix}"
    rows = [{"ID": key, "Prediction": text, "No answer probability": odds} for key, (text, odds) in enumerate(pairs)]
    save(path, rows, delimiter)
    assert [tuple(row.values()) for row in read_predictions(path)] == [(str(n), *pair) for n, pair in enumerate(pairs)]


@quick
@given(st.tuples(*[texts.filter(str.strip)] * 3), st.sampled_from(",;"))
def test_a_sheet_that_is_only_saved_again_changes_nothing(tmp_path_factory, three, delimiter):
    item = dict(zip(("premise", "choice1", "choice2"), three, strict=True)) | {"question": "cause", "idx": 0}
    cells = list(csv.reader(io.StringIO(sheet_text([(item, item)], ",").removeprefix("\ufeff"))))
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells[1])
    path = tmp_path_factory.getbasetemp() / "sheet.csv"
    save(path, [dict(zip(*cells, strict=True))], delimiter)
    assert read_sheet(path, [item]) == ([item], {})


@quick
@given(texts)
def test_escaped_markdown_shows_the_text_in_a_table(text):
    page = MarkdownIt().enable(["table", "strikethrough"]).render(f"| {rendering.markdown(text)} |\n|---|")
    cell = re.search("<th>(.*)</th>", page)[1]
    assert "<" not in cell
    assert html.unescape(cell).split() == text.split()


@quick
@given(texts)
def test_escaped_latex_has_no_active_mark(text):
    commands = r"\\[&%$#_{}]|\\(?:text[a-z]+|allowbreak)\{\}|\{[][*]?\}|\$\\rightarrow\$"
    assert not set(re.sub(commands, "", rendering.latex(text))) & set("\\&%$#_{}~^[]\n")


@quick
@given(st.lists(texts, max_size=4).map(". ".join), st.sampled_from(["cs", "en", "et"]), st.integers(1, 30))
def test_sentences_fit_and_join_to_the_text(text, lang, longest):
    parts = sentences.split(text, lang, lambda part: len(part) <= longest)
    assert "".join(parts) == text
    assert all(len(part) <= longest for part in filter(sentences.is_translatable, parts))


@quick
@given(texts, st.sampled_from(["cs", "en", "et"]))
def test_every_digit_is_in_exactly_one_word(text, lang):
    words = load_analyzer("lemma", lang).words(text)
    assert re.findall(r"\d", "".join(word.text for word in words)) == re.findall(r"\d", text)


@quick
@given(st.integers(-(10**12), 10**12), st.sampled_from([("cs", " "), ("cs", "\u00a0"), ("et", " "), ("en", ",")]))
def test_a_number_that_python_groups_is_read_as_its_value(number, style):
    lang, separator = style
    assert [word.form for word in split_words(f"{number:,}".replace(",", separator), lang)] == [str(number)]


NAMES = ["sample_qa", "sample_copa", "cs", "test", "dev", "x.csv", "~no-such-user", "@cs", "a" * 300, *":=@\0\n "]


@quick
@given(st.lists(st.sampled_from(NAMES), max_size=5).map("".join))
def test_any_name_gives_data_or_an_input_error(name):
    with pytest.MonkeyPatch.context() as patch, suppress(InputError):
        patch.setattr(loading, "read_hub", lambda *_: pytest.fail(f"{name!r} is no Hub id and no folder"))
        assert len(czest.load_data(name, "qa").rows) == 30
