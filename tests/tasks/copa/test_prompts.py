import pytest

from czest import InputError
from czest.tasks.copa.prompts import sentences


def item(premise, choice, question="cause"):
    return {"premise": premise, "choice1": choice, "choice2": "Muu.", "question": question}


def test_c1_cause_and_effect_give_the_same_sentence():
    cause = sentences(item("Tee oli libe.", "Öösel külmetas."), "et")[0]
    effect = sentences(item("Öösel külmetas.", "Tee oli libe.", "effect"), "et")[0]
    assert cause[:2] == effect[:2] == ("Tee oli libe, sest", " öösel külmetas.")
    with pytest.raises(InputError, match="'reason'"):
        sentences(item("Tee oli libe.", "Öösel külmetas.", "reason"), "et")


@pytest.mark.parametrize(
    ("lang", "premise", "choice", "text"),
    [
        ("et", "Tee oli libe", "Sadas.", "Tee oli libe, sest sadas."),
        ("et", "Appi!? ", "Peeter kukkus.", "Appi, sest Peeter kukkus."),
        ("et", "Buss hilines.", "Tallinnas sadas.", "Buss hilines, sest Tallinnas sadas."),
        ("et", "Ta ärkas.", "Päike tõusis.", "Ta ärkas, sest päike tõusis."),
        ("et", "Ta ootas.", "Liftiuksed sulgusid.", "Ta ootas, sest liftiuksed sulgusid."),
        ("et", "Hind tõusis.", "USA otsustas.", "Hind tõusis, sest USA otsustas."),
        ("et", "Ma kiitsin Kuldar-poissi.", "Kuldar aitas.", "Ma kiitsin Kuldar-poissi, sest Kuldar aitas."),
        ("en", "It fell.", "I'm clumsy.", "It fell, because I'm clumsy."),
        ("en", 'He said "no."', "A dog barked.", 'He said "no", because a dog barked.'),
        ("en", "It fell.", "Mary pushed it.", "It fell, because Mary pushed it."),
    ],
)
def test_punctuation_and_capitals_at_the_join(lang, premise, choice, text):
    assert sentences(item(premise, choice), lang)[0].text == text


def test_the_harness_prompt():
    assert sentences(item("Sadas.", "Peeter jooksis.", "effect"), "et", "harness")[0][:2] == (
        "Sadas seetõttu",
        " peeter jooksis.",
    )


def test_a_language_without_a_connective_is_refused():
    with pytest.raises(InputError, match="'fi'"):
        sentences(item("Satoi.", "Pilviä."), "fi")
