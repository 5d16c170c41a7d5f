import time
import unicodedata

import pytest

from metric.shortcuts import one, same
from morph_squad import load_analyzer


@pytest.mark.parametrize(
    ("lang", "a", "b"),
    [
        *(("cs", "1000", other) for other in ("1 000", "1\u00a0000", "1\u202f000", "1.000", "+1000")),
        ("cs", "1 000 000", "1.000.000"),
        ("cs", "2,50", "2.5"),
        ("cs", "-5 °C", "– 5°C"),
        ("cs", "1914 -1918", "1914 – 1918"),
        ("cs", "01.09.1939", "1. 9. 1939"),
        ("cs", "1.5.", "1. 5."),
        ("cs", "08:30", "8 : 30"),
        ("cs", "1½", "1 1/2"),
        ("cs", "CO₂", "co2"),
        ("cs", "př. n. l.", "př.n.l"),
        ("cs", "Dvořák", unicodedata.normalize("NFD", "DVOŘÁK")),
        ("cs", "roz\u00addíl", "\ufeffrozdíl"),
        ("cs", "O’Neill", "O'Neill"),
        ("en", "1,000.5", "1000.50"),
        ("en", "1,000", "1000"),
        ("en", ".5", "0.5"),
        ("en", "U.S.", "US"),
        ("en", "1990's", "1990s"),
    ],
)
def test_spellings_of_the_same_thing(lang, a, b):
    assert same(a, b, "surface", lang=lang)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        *(("1,5", other) for other in ("15", "1, 5", "1–5", "1:5", "-1,5", "1,05")),
        *(("5", other) for other in ("-5", "5 %", "≥5", "005", "5,000")),
        ("1,000", "1000"),
        ("1.10", "1.1"),
        ("3.141", "3141"),
        ("5–10", "5. 10."),
        ("10²", "102"),
        ("-5 – -3", "-5 – 3"),
        ("C#", "C"),
    ],
)
def test_numbers_and_symbols_keep_their_value(a, b):
    assert not same(a, b, "surface")
    assert not same(a, b, "lemma")


def test_different_numbers_earn_no_overlap():
    assert one("1914–1918", "1939–1945") == one("2:1", "1:2") == one("3rd", "23rd", lang="en") == (0, 0)


def test_offsets_point_into_the_text_as_given():
    plzen = unicodedata.normalize("NFD", "Plzně")
    text = f"„Do {plzen}“ 😀 přijelo 1\u00a0200 lidí (1.5.1990)."
    words = load_analyzer().words(text)
    expected = ["Do", plzen, "😀", "přijelo", "1\u00a0200", "lidí", "1", "5", "1990"]
    assert [text[word.start : word.end] for word in words] == [word.text for word in words] == expected
    assert (words[1].form, words[4].form) == ("plzně", "1200")
    assert "plzeň" in words[1].lemmas


@pytest.mark.parametrize("accents", ["\u0301\u0316", "\u0f73\u0316", "\uff9e\u0334", "\u0301\u200d\u0316"])
@pytest.mark.parametrize("start", ["a", ""])
def test_piled_up_accents_take_linear_time(start, accents):
    text = start + accents * (96_000 // len(accents))
    began = time.process_time()
    assert same(text, text + " ", "surface")
    assert time.process_time() - began < 1


@pytest.mark.parametrize("match", ["surface", "lemma"])
@pytest.mark.parametrize("lang", ["cs", "en"])
def test_units_keep_their_case(match, lang):
    different = (
        "5 MW|5 mW, 10 MB|10 Mb, 5 MPa|5 mPa, 5MWh|5mWh, MW|mW, 5 Mm|5 mm, 3 T|3 t, 8 KB|8 kb, CO|Co, 5″|5′, 5′|5"
    )
    alike = '5 MW|5 mw, 5 kW|5 KW, 5 km|5 KM, 5 mm|5 MM, 8 KB|8 kB, Mg|mg, $5m|$5M, 5′|5\', Apollo 11|"Apollo 11"'
    alike += ", Co se stalo|CO SE STALO, 5 pm|5 PM"
    assert [pair for pair in different.split(", ") if same(*pair.split("|"), match, lang=lang)] == []
    assert [pair for pair in alike.split(", ") if not same(*pair.split("|"), match, lang=lang)] == []
