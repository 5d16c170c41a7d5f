import json
from unicodedata import normalize

import pytest

from morph_squad import InputError, explain, paired_test, score

ENGLISH = [
    "a small village near the river",
    "because nobody wanted to leave",
    "three weeks after their arrival",
    "by growing wheat and selling cheese",
    "through its northern gate",
]
NAMES = [
    "The Lord of the Rings",
    "Let it be",
    "Gone with the wind",
    "One flew over the cuckoo's nest",
    "I want to hold your hand",
    "Do androids dream of electric sheep",
    "Nothing else matters",
    "Canis lupus",
    "v roce 1968",
    "42",
]
LOWER_CASED = [
    f"{first} {last}"
    for first in (
        "william",
        "george",
        "margaret",
        "henry",
        "elizabeth",
        "arthur",
        "edward",
        "dorothy",
        "howard",
        "ruth",
    )
    for last in (
        "whitfield",
        "thornton",
        "ashworth",
        "kingsley",
        "fletcher",
        "hawthorne",
        "wright",
        "johnson",
        "hughes",
        "shaw",
    )
]


def rows(answers, **columns):
    return dict(enumerate(answers)), [{"id": i, "answers": [text], **columns} for i, text in enumerate(answers)]


@pytest.mark.parametrize("call", [score, explain, lambda given, gold: paired_test(given, given, gold)])
def test_english_answers_are_not_scored_as_czech(call):
    with pytest.raises(InputError, match=r'looks English.*lang="en"'):
        call(*rows(ENGLISH))


def test_a_context_shows_the_language_of_names():
    with pytest.raises(InputError, match="looks English"):
        score(*rows(["Denver"], context=", ".join(ENGLISH)), "surface")


@pytest.mark.parametrize("answers", [NAMES * 30, ENGLISH[:2], LOWER_CASED])
def test_the_default_stands_for_names_and_for_little_text(answers):
    assert "lang:cs" in score(*rows(answers))["signature"]


CROATIAN = (
    "Djevojčica je pronašla kukca u žitaricama pa je izgubila tek. Žena je otišla u mirovinu jer je cijeli život "
    "radila u tvornici. Htio sam uštedjeti struju, stoga sam ugasio svjetlo u praznoj sobi i zatvorio prozore."
)
CZECH = (
    "Dívka našla ve vločkách brouka, a tak ztratila chuť k jídlu. Žena odešla do důchodu, protože celý život "
    "pracovala v továrně. Chtěl jsem ušetřit proud, proto jsem zhasl světlo v prázdném pokoji a zavřel okna."
)


@pytest.mark.parametrize(
    ("texts", "found"),
    [([CROATIAN], "Croatian"), (map(str.capitalize, ENGLISH), "English"), (map(str.upper, ENGLISH), "English")],
    ids=["no dictionary", "no full stops", "capitals"],
)
def test_questions_in_another_language_are_refused(texts, found):
    references = [{"id": i, "answers": ["1"], "question": text} for i, text in enumerate(texts)]
    with pytest.raises(InputError, match=f"looks {found}"):
        score(dict.fromkeys(range(len(references)), "1"), references)


@pytest.mark.parametrize("text", [CZECH, CZECH.upper(), normalize("NFD", CZECH).encode("ascii", "ignore").decode()])
def test_czech_stands_however_it_is_typed(text):
    assert "lang:cs" in score(*rows(["1"], context=text))["signature"]


def test_a_given_language_is_trusted_and_squad_needs_none():
    assert "lang:cs" in score(*rows(ENGLISH), lang="cs")["signature"]
    assert "lang:any" in score(*rows(ENGLISH), "squad")["signature"]


@pytest.mark.parametrize("match", ["squad", "surface"])
@pytest.mark.parametrize("lang", ["zh", "vi", "yo", "pt-BR"])
def test_matches_without_a_dictionary_take_any_language(match, lang):
    assert score(*rows(["Hà Nội 1010"]), match, lang)["exact"] == 100


def test_real_answers_alone(shared):
    def answers(name):
        articles = json.loads((shared / name).read_bytes())["data"]
        return [qa["answers"][0]["text"] for each in articles for p in each["paragraphs"] for qa in p["qas"]]

    with pytest.raises(InputError, match="looks English"):
        score(*rows(answers("squad_en/dev-v1.1.json")))
    assert score(*rows(answers("czech_standin/gold.json")))["exact"] == 100
