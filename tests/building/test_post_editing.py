import csv
import json
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import czest
from czest.base.storage import write_jsonl
from czest.building.sheet import read_sheet, sheet_text

MACHINE = [
    {"premise": "Tee oli väga libe.", "choice1": "Sadas lund.", "choice2": "Oli soe.", "question": "cause"},
    {"premise": "Kass nägi hiirt.", "choice1": "=1+1", "choice2": "5 koera haukus.", "question": "effect"},
]
MACHINE = [item | {"label": idx, "idx": idx} for idx, item in enumerate(MACHINE)]
PREMISE, CHOICE1, CHOICE2, CHOSEN = 5, 6, 7, 8


@pytest.fixture
def rows(cli, tmp_path):
    """The exported sheet's cells, with the header."""
    write_jsonl(tmp_path / "mt.jsonl", MACHINE)
    write_jsonl(tmp_path / "en.jsonl", [item | {"premise": "@English"} for item in MACHINE])
    assert cli("sheet", "export", "en.jsonl", "mt.jsonl", "sheet.csv", "--json").json["total"] == 2
    with (tmp_path / "sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.fixture
def send_back(cli, tmp_path):
    def run(rows, delimiter=";"):
        with (tmp_path / "edited.csv").open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows(rows)
        return cli("sheet", "import", "edited.csv", "mt.jsonl", "out.jsonl", "--json")

    return run


def test_the_sheet_shows_no_labels_and_no_formulas(rows):
    assert "label" not in rows[0]
    english = ["'@English", "'=1+1", "'5 koera haukus."]
    assert rows[2] == ["1", "effect", *english, "Kass nägi hiirt.", *english[1:], ""]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_edits_come_back_with_ter_and_agreement(rows, send_back, tmp_path, delimiter):
    rows[1][PREMISE], rows[1][CHOSEN] = "Tee oli libe.", "1"
    rows[2][PREMISE] = unicodedata.normalize("NFD", "Kass  nägi hiirt. ")
    rows[2][CHOICE1], rows[2][CHOICE2], rows[2][CHOSEN] = "=1+1", "'Viis koera haukus.", "1.0"
    result = send_back([rows[0], rows[2], [], rows[1]], delimiter).json
    # One deletion and one substitution, against 3 + 2 + 2 and 3 + 1 + 3 words.
    assert (result["ter"], result["changed"]) == (pytest.approx(100 * 2 / 14), 2)
    assert (result["agreement"], result["disagreements"]) == (50, [1])
    assert czest.load_data(tmp_path / "out.jsonl", "copa").rows == [
        MACHINE[0] | {"premise": "Tee oli libe."},
        MACHINE[1] | {"choice2": "Viis koera haukus."},
    ]
    assert czest.ter(tmp_path / "mt.jsonl", tmp_path / "out.jsonl")["ter"] == result["ter"]


def test_without_choices_there_is_no_agreement(rows, send_back):
    result = send_back(rows).json
    assert (result["ter"], result["agreement"]) == (0, None) and "nothing under" in result["notes"][0]


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        (0, "0", "line 3: idx 0 comes twice"),
        (0, "7", "idx 7 is not in"),
        (0, "", "`idx` is empty"),
        (1, "cause", "another split"),
        (CHOICE1, " ", "`choice1` is empty"),
        (CHOICE1, "#NAME?", "`choice1` is #NAME?"),
        (CHOSEN, "0", "write 1 for choice1"),
        (CHOSEN, "3", "write 1 for choice1"),
        (slice(PREMISE, CHOSEN), ["Tee oli väga libe.", "Sadas lund.", "Oli soe."], "rows have shifted"),
        (slice(CHOICE1, CHOSEN), ["5 koera haukus.", "=1+1"], "choices have changed places"),
        (slice(None), [], "lacks 1 of 2 items"),
    ],
)
def test_a_damaged_sheet_is_refused(rows, send_back, column, value, message):
    rows[2][column] = value
    result = send_back(rows)
    assert result.code == 2 and message in result.err


@pytest.mark.parametrize(
    "choices", [["Oli soe.", "Sadas palju lund."], ["oli soe", "Tuiskas."], ["Oli väga soe.", "Sadas palju lund."]]
)
def test_swapped_choices_are_refused_even_if_edited(rows, send_back, choices):
    rows[1][CHOICE1:CHOSEN] = choices
    result = send_back(rows)
    assert result.code == 2 and "line 2: the choices have changed places" in result.err


def test_one_shifted_column_is_refused_but_a_chance_likeness_is_not(tmp_path):
    items = [MACHINE[0] | {"idx": n, "premise": f"Eeldus nr {n}.", "choice1": f"Valik nr {n}."} for n in range(40)]

    def read(sources):
        moved = [item | {"choice1": items[sources.get(item["idx"], item["idx"])]["choice1"]} for item in items]
        (tmp_path / "s.csv").write_text(sheet_text(list(zip(items, moved, strict=True)), ","), encoding="utf-8")
        return read_sheet(tmp_path / "s.csv", items)[0] == moved

    assert read({0: 5, 15: 3, 16: 30, 39: 1})
    with pytest.raises(czest.InputError, match="`choice1` has the sentences of other items"):
        read({n: n + 1 for n in range(20, 26)})


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.text("'\"=+-@,;\t\n\r aõ1", min_size=1, max_size=8).map(str.strip).filter(bool), st.sampled_from(",\t"))
def test_an_untouched_sheet_changes_nothing(tmp_path_factory, text, delimiter):
    item, path = MACHINE[0] | {"premise": text}, tmp_path_factory.getbasetemp() / "untouched.csv"
    path.write_text(sheet_text([(item, item)], delimiter), encoding="utf-8", newline="")
    assert read_sheet(path, [item]) == ([item], {})


def test_ter_of_the_two_configs_covers_every_split(cli, tmp_path):
    for split in ("train", "validation", "test"):
        write_jsonl(tmp_path / "copy" / "mtee" / f"{split}.jsonl", MACHINE)
        edited = MACHINE[0] | {"premise": "Väga libe. Tee oli" if split == "train" else "tee oli väga libe."}
        write_jsonl(tmp_path / "copy" / "human" / f"{split}.jsonl", [MACHINE[1], edited])
    result = cli("ter", "--source", "copy", "--json").json
    # Moving a phrase is one edit, and case counts only on request.
    assert (result["edits"], result["words"], result["total"]) == (1, 45, 6)
    assert "not the release" in result["notes"][0]
    assert json.loads(cli("ter", "--source", "copy", "--case-sensitive", "--json").out)["edits"] == 4
    assert "0.02 as a fraction" in cli("ter", "--source", "copy").out


def test_ter_refuses_items_that_do_not_line_up(cli, tmp_path):
    write_jsonl(tmp_path / "a.jsonl", MACHINE)
    for items, message in [(MACHINE[:1], "lacks idx 1"), ([MACHINE[0], MACHINE[1] | {"label": 0}], "labels differ")]:
        write_jsonl(tmp_path / "b.jsonl", items)
        assert message in cli("ter", "a.jsonl", "b.jsonl").err
