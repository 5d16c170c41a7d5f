import unicodedata

import pytest

from metric.accuracy import (
    INFLECTION_KINDS,
    OWN_PAIRS,
    misjudged,
    read_pairs,
    standin_rates,
    trap_pairs,
    treebank_pairs,
)
from metric.shortcuts import same


def texts(pairs):
    return [(pair["gold"], pair["prediction"]) for pair in pairs]


@pytest.mark.parametrize("unicode_form", ["NFC", "NFD"])
def test_own_pairs(unicode_form):
    pairs = [pair | {"gold": unicodedata.normalize(unicode_form, pair["gold"])} for pair in read_pairs(OWN_PAIRS)]
    assert texts(misjudged(pairs)) == [("Paul", "Pauli")]  # Pauli is also the plural of Paul


def test_trap_pairs(shared):
    pairs = [pair for pair in trap_pairs(shared) if pair["kind"] in INFLECTION_KINDS or pair["verdict"] == "different"]
    assert texts(misjudged(pairs)) == [("pět", "5")]


def test_right_answers_in_dictionary_form_pass_and_other_answers_do_not(shared):
    right, wrong = standin_rates(shared)
    assert right >= 58
    assert wrong <= standin_rates(shared, match="surface")[1] + 0.5


def test_few_false_matches_in_a_treebank(shared):
    found, gold = treebank_pairs(shared)
    assert len(found & gold) / len(found) > 0.93
    assert len(found & gold) / len(gold) > 0.92


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("pirát", "pirátka"),
        ("Musil", "Musilová"),
        ("Newton", "Newtonův"),
        ("Dán", "Dánka"),
        ("pilování", "pilovat"),
        ("jeho", "její"),
        ("já", "my"),
        ("DNA", "dno"),
        ("metr", "metro"),
        ("Němec", "Němku"),
        ("měst", "míst"),
        ("vzorce", "vzorku"),
        ("lepší", "lepšit"),
    ],
)
def test_related_or_similar_words_stay_apart(a, b):
    assert not same(a, b)


@pytest.mark.parametrize(
    ("a", "b"),
    [("vyroben", "vyrobena"), ("zajat", "zajati"), ("není", "nebyl"), ("říct", "řekl"), ("TŘI DNY", "třemi dny")],
)
def test_conjugation_and_capitals(a, b):
    assert same(a, b)


def test_estonian_trap_pairs(shared):
    assert misjudged(trap_pairs(shared, "et"), lang="et") == []


@pytest.mark.parametrize(
    ("lang", "a", "b", "expected"),
    [
        ("et", "kool", "koolis", True),
        ("et", "Smith", "Smithile", True),
        ("et", "suurim", "suurimas", True),
        ("et", "suur", "suurem", False),
        ("et", "tegema", "tegemata", False),
        ("et", "on", "pole", False),
        ("en", "the cities", "a city", True),
        ("en", "teachers", "teacher", True),
        ("en", "John's", "John", True),
        ("en", "big", "bigger", False),
        ("en", "good", "best", False),
        ("en", "is", "isn't", False),
        ("ca", "ciutat", "ciutats", True),
        ("sl", "mogoč", "nemogoč", False),
    ],
)
def test_other_languages(lang, a, b, expected):
    assert same(a, b, lang=lang) == expected


@pytest.mark.parametrize(
    ("a", "b", "lang", "expected"),
    [
        ("Clintonové", "Clinton", "cs", False),
        ("Thatcherové", "Thatcherovi", "cs", False),
        ("Clintonové", "Clintonová", "cs", True),
        ("Normanové", "Normanů", "cs", True),
        ("Vikingové", "Viking", "cs", True),
        ("10^-3", "10^3", "cs", False),
        ("1e-5", "1e5", "cs", False),
        ("teplota\u00a0-5", "teplota 5", "cs", False),
        ("skupina A-", "skupina A", "cs", False),
        ("hepatitis A", "hepatitis", "en", False),
        ("pikk", "pikim", "et", False),
        ("mina", "meie", "et", False),
        ("meie", "meile", "et", True),
    ],
)
def test_women_peoples_signs_and_pronouns(a, b, lang, expected):
    assert same(a, b, lang=lang) == expected
