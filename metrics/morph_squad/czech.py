"""Candidate lemmas of a Czech word, from simplemma's dictionary and the rules of declension.

The dictionary gives one lemma a form, and folds negation and degree into it. The rules add the readings that
it leaves out, and are all there is for a word that it lacks.
"""

import re
from collections.abc import Iterator, Mapping

from .declension import HARD_ADJECTIVE, SOFT_ADJECTIVE, Reading, attach, readings

# Closed classes, where the dictionary merges different words (my and já, více and hodně) or misses a reading.
_CLOSED_CLASSES = {
    "v": "ve",
    "s": "se",
    "z": "ze",
    "k": "ke ku",
    "od": "ode",
    "nad": "nade",
    "pod": "pode",
    "před": "přede",
    "přes": "přese",
    "bez": "beze",
    "skrz": "skrze",
    "já": "mě mne mi mně mnou",
    "ty": "tě tebe ti tobě tebou",
    "my": "nás nám námi",
    "vy": "vás vám vámi",
    "se": "si sebe sobě sebou",
    "on": "ho jeho něho jej něj mu jemu němu něm jím ním",
    "ona": "ji ni jí ní",
    "oni": "ony jich nich jim nim jimi nimi ně",
    "její": "jejího jejímu jejím jejích jejími",
    "jejich": "",
    "náš": "naše našeho našemu našem naším naši naší našich našim našimi",
    "váš": "vaše vašeho vašemu vašem vaším vaši vaší vašich vašim vašimi",
    "nebýt": "není",
    "více": "víc",
    "méně": "míň",
    "lépe": "líp",
    "hůře": "hůř",
    "dříve": "dřív",
    "déle": "",
    "dále": "dál",
    "výše": "výš",
    "níže": "níž",
    "blíže": "blíž",
    "spíše": "spíš",
    "snáze": "snáz",
    "dráže": "dráž",
    "šíře": "",
    "úže": "",
    "tíže": "",
}
_CLOSED_FORMS = frozenset(" ".join([*_CLOSED_CLASSES, *_CLOSED_CLASSES.values()]).split())
# Forms that no rule leads back to their lemma, and that the dictionary may give to another word.
_IRREGULAR = {
    "ten": "ty ti",
    "rok": "let léta letům létům letech létech lety léty",
    "sto": "set",
    "den": "dne dni dnu dnem dny dní dnů dnům dnech",
    "člověk": "lidé lidi lidí lidem lidech lidmi",
    "zeus": "dia diovi diem",
}
_LISTED = [(form, lemma) for lemma, forms in (_CLOSED_CLASSES | _IRREGULAR).items() for form in forms.split()]
_LISTED_LEMMAS = {form: {lemma for other, lemma in _LISTED if other == form} for form, _ in _LISTED}

_ROMAN_NUMERAL = re.compile(r"[IVXLCDM]+|[ivx]+")
_COMPARATIVE = re.compile(r"[šč]í(?:ho|mu|m|ch|mi|ma)?$")
_SHORT_PARTICIPLE = re.compile(r"(.{2,}(?:[eěá]n|[iyuěa]t))[aoiy]?")
_REGULAR_VERB = re.compile(r"(.{3,})(?:uj[ieu]|ují|uje[šm]|uje[mt]e|oval[aoiy]?|ován[aoiy]?)")
_GENDERS = {"ý": "m", "í": "m", "ého": "mn", "ému": "mn", "ém": "mn", "á": "fn", "ou": "f"}


def czech_lemmas(spelling: str, form: str, dictionary: Mapping[str, str]) -> set[str]:
    """Return the lemmas that the word may have. `form` is `spelling` in lower case."""
    if form in _CLOSED_FORMS or is_invariant(spelling):
        return set(_LISTED_LEMMAS.get(form, ()))
    if form.startswith("nej") and form[3:] in _CLOSED_FORMS and len(form) > 5:
        return {"nej" + lemma for lemma in _LISTED_LEMMAS.get(form[3:], ())}
    if spelling.isupper() and dictionary.get(spelling) == spelling:
        return set()  # an abbreviation: DNA is no form of dno

    entries = _look_up(form, dictionary)
    lemmas = {lemma for entry in entries for lemma in _with_negation_and_degree(form, entry)}
    lemmas |= _LISTED_LEMMAS.get(form, set())
    if not entries:
        lemmas.update(_unknown_verb(form, dictionary))
    # A capital may mark a name that only looks like a known word: Manna is also the genitive of Mann.
    may_guess = (not entries or looks_like_name(spelling)) and not is_abbreviation(spelling)
    for reading in readings(form):
        if (may_guess and reading.paradigm.guessable) or _is_attested(reading, dictionary):
            lemmas.add(reading.lemma)
        elif reading.paradigm in (HARD_ADJECTIVE, SOFT_ADJECTIVE) and _is_marked_adjective(form, entries):
            lemmas.add(reading.lemma)
    return with_gender(spelling, form, lemmas)


def guess_lemmas(form: str) -> set[str]:
    """Return the lemmas that declension allows for a word found in no dictionary."""
    return {reading.lemma for reading in readings(form) if reading.paradigm.guessable}


def is_invariant(spelling: str) -> bool:
    """Tell letters and Roman numerals, in which a final I is no case ending."""
    return len(spelling) == 1 or bool(_ROMAN_NUMERAL.fullmatch(spelling))


def is_abbreviation(spelling: str) -> bool:
    return spelling.isupper() and len(spelling) <= 4


def looks_like_name(spelling: str) -> bool:
    return spelling[0].isupper() and not spelling.isupper()


def with_gender(spelling: str, form: str, lemmas: set[str]) -> set[str]:
    """Keep Novotný apart from Novotná: a capitalised adjective has only the genders that its ending allows."""
    adjectives = {lemma for lemma in lemmas | {form} if lemma.endswith("ý")}
    if not looks_like_name(spelling):
        return lemmas | {f"{lemma} ({gender})" for lemma in adjectives for gender in "mfn"}
    genders = next((genders for ending, genders in _GENDERS.items() if form.endswith(ending)), "mfn")
    return lemmas - adjectives | {f"{lemma} ({gender})" for lemma in adjectives for gender in genders}


def _look_up(form: str, dictionary: Mapping[str, str]) -> set[str]:
    return {lemma.lower() for key in (form, form.capitalize()) if (lemma := dictionary.get(key))}


def _is_attested(reading: Reading, dictionary: Mapping[str, str]) -> bool:
    """Tell whether the dictionary declines the lemma the way that this reading supposes."""
    return any(
        reading.lemma in _look_up(attach(reading.stem, ending), dictionary)
        for ending in reading.paradigm.witnesses.split()
    )


def _is_marked_adjective(form: str, entries: set[str]) -> bool:
    """Tell negated and compared adjectives, which the dictionary files under the plain one."""
    return bool(_COMPARATIVE.search(form)) or (form.startswith("ne") and any(entry[-1] in "ýí" for entry in entries))


def _with_negation_and_degree(form: str, lemma: str) -> Iterator[str]:
    """Yield the dictionary's `lemma` with what it dropped put back; nothing if the rules know better."""
    if lemma[-1] in "ýí" and _COMPARATIVE.search(form):
        return
    if lemma[-1] in "eěoy" and not lemma.endswith("je") and form.endswith(("eji", "ěji")):
        return
    if form.endswith("ův") and not lemma.endswith("ův"):
        return
    negated = form.startswith("nene" if lemma.startswith(("ne", "né")) else "ne") and not lemma.startswith("nene")
    yield "ne" + lemma if negated else lemma
    if lemma[-1] in "tý" and (participle := _SHORT_PARTICIPLE.fullmatch(form)) and not form.startswith(lemma):
        yield participle[1].replace("án", "an") + "ý"


def _unknown_verb(form: str, dictionary: Mapping[str, str]) -> Iterator[str]:
    if verb := _REGULAR_VERB.fullmatch(form):
        yield verb[1] + "ovat"
    if form.startswith("ne") and (lemma := dictionary.get(form[2:], "")).endswith("t"):
        yield "ne" + lemma
