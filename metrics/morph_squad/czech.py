"""Candidate lemmas of a Czech word, from simplemma's dictionary and the rules of declension.

The dictionary gives one lemma a form, and folds negation and degree into it. The rules add the readings that
it leaves out, and are all there is for a word that it lacks.
"""

import re
from collections.abc import Iterator

from .declension import HARD_ADJECTIVE, SOFT_ADJECTIVE, Reading, attach, readings
from .dictionaries import listed as listed_lemma
from .dictionaries import look_up

# Closed classes, where the dictionary merges different words (my and já, více and hodně) or misses a reading.
# Each group is a lemma and its forms.
_CLOSED_CLASSES = (
    "v ve, s se, z ze, k ke ku, od ode, nad nade, pod pode, před přede, přes přese, bez beze, skrz skrze, "
    "já mě mne mi mně mnou, ty tě tebe ti tobě tebou, my nás nám námi, vy vás vám vámi, se si sebe sobě sebou, "
    "on ho jeho něho jej něj mu jemu němu něm jím ním, ona ji ni jí ní, oni ony jich nich jim nim jimi nimi ně, "
    "její jejího jejímu jejím jejích jejími, jejich, náš naše našeho našemu našem naším naši naší našich našim našimi, "
    "váš vaše vašeho vašemu vašem vaším vaši vaší vašich vašim vašimi, nebýt není, "
    "více víc, méně míň, lépe líp, hůře hůř, dříve dřív, déle, dále dál, výše výš, níže níž, blíže blíž, spíše spíš, "
    "snáze snáz, dráže dráž, šíře, úže, tíže"
)
_CLOSED_FORMS = frozenset(_CLOSED_CLASSES.replace(",", "").split())
# Forms that no rule leads back to their lemma, and that the dictionary may give to another word.
_IRREGULAR = (
    "ten ty ti tu, všechen všichni vší vším, chléb chleba chlebu chlebem chleby chlebů chlebům chlebech, dílo děl, "
    "líh lihu lihem, čest cti ctí, rok let léta letům létům letech létech lety léty, sto set, práce prací, "
    "vejce vajec, den dne dni dnu dnem dny dní dnů dnům dnech, člověk lidé lidi lidí lidem lidech lidmi, "
    "zeus dia diovi diem"
)
_GROUPS = [group.split() for group in f"{_CLOSED_CLASSES}, {_IRREGULAR}".split(",")]
_LISTED_LEMMAS = {form: {other[0] for other in _GROUPS if form in other[1:]} for group in _GROUPS for form in group}

_ROMAN_NUMERAL = re.compile(r"[IVXLCDM]+|[ivx]+")
_COMPARATIVE = re.compile(r"[šč]í(?:ho|mu|m|ch|mi|ma)?$")
_DERIVING_SUFFIX = re.compile(r"(?:ka|ice|ek|ec|kyně|in|ův|ící|[aeěi]t|out)$")
_PASSIVE_PARTICIPLE = re.compile(r"(.{2,}(?:[eěá]n|[aiyu]t))[aoiy]?")
_VERBAL_NOUN = re.compile(r"(?:[eěá]n|ut)í$")
_VERB_IN_OVAT = re.compile(r"(.{3,})(?:uj[ieu]|ují|uje[šm]|uje[mt]e|oval[aoiy]?|ován[aoiy]?)")
_GENDERS = {"ý": "m", "í": "m", "ého": "mn", "ému": "mn", "ém": "mn", "á": "fn", "ou": "f"}


def czech_lemmas(spelling: str, form: str) -> set[str]:
    """Return the lemmas that the word may have. `form` is `spelling` in lower case."""
    if form in _CLOSED_FORMS or is_invariant(spelling):
        return irregular_lemmas(form)
    if form.startswith("nej") and form[3:] in _CLOSED_FORMS and len(form) > 5:
        return {"nej" + lemma for lemma in irregular_lemmas(form[3:])}
    lemmas = irregular_lemmas(form)
    lemmas.update(_from_dictionary(form), _from_declension(spelling, form), _from_conjugation(form))
    lemmas |= {lemma[:-5] + "ismus" for lemma in lemmas | {form} if lemma.endswith("izmus")}
    return with_gender(spelling, form, lemmas)


def irregular_lemmas(form: str) -> set[str]:
    return set(_LISTED_LEMMAS.get(form, ()))


def guess_lemmas(form: str) -> set[str]:
    """Return the lemmas that declension allows for a word found in no dictionary."""
    return {reading.lemma for reading in readings(form, foreign=True) if reading.paradigm.guessable}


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


def _lemma(spelling: str) -> str:
    return listed_lemma(spelling, "cs")


def _from_dictionary(form: str) -> Iterator[str]:
    for key in (form, form.capitalize()):
        lemma = _lemma(key).lower()
        if lemma and (lemma == form or not _is_another_word(form, lemma, _has_own_forms(key))):
            negated = form.startswith("nene" if lemma.startswith(("ne", "né")) else "ne")
            yield "ne" + lemma if negated and not lemma.startswith("nene") else lemma


def _has_own_forms(word: str) -> bool:
    stem = word[:-1] if word[-1] in "aeěoyáýí" else word
    return any(_lemma(stem + ending) == word for ending in ("u", "ou", "em", "í", "ích", "ých", "ách"))


def _is_another_word(form: str, lemma: str, is_lemma_itself: bool) -> bool:
    """Tell the dictionary's links that are more than inflection: degree, and derivation (pirátka, pirát)."""
    if lemma.startswith("ne") and not form.startswith("n"):
        return True
    if is_lemma_itself or _DERIVING_SUFFIX.search(form):
        return not any(reading.lemma == lemma for reading in readings(form))
    if lemma[-1] in "ýí":
        return bool(_COMPARATIVE.search(form))
    if form.endswith(("eji", "ěji")):
        return lemma[-1] in "eěoy" and not lemma.endswith(("je", "ea"))
    if lemma.endswith("t") and form.endswith("ání"):
        return lemma.endswith("at")
    return form.endswith(("ová", "ovou")) and not lemma.endswith(("ův", "ová", "ova", "ovat"))


def _from_declension(spelling: str, form: str) -> Iterator[str]:
    listed = _lemma(form)
    is_name = looks_like_name(spelling)
    if is_name and _lemma(spelling).endswith("ová") and "ov" in form:
        yield form[: form.rindex("ov")] + "ový"  # a woman's surname, though Novákové could be several Nováks
        return
    # A capital may mark a name that only looks like a known word: Manna is also the genitive of Mann.
    may_guess = (not listed or is_name) and not is_abbreviation(spelling)
    # The dictionary files negated and compared adjectives under the plain one, so it cannot attest them.
    is_marked = bool(_COMPARATIVE.search(form) or (form.startswith("ne") and listed and listed[-1] in "ýí"))
    for reading in readings(form, foreign=may_guess):
        if not reading.paradigm.guessable and _has_own_forms(form):
            continue  # metr is a word of its own, not a genitive plural of metro
        if form == reading.stem + "ové" and not is_name and listed != reading.lemma and _is_listed(reading.lemma):
            continue  # the dictionary has plurals such as pánové, so naftové is an adjective
        if listed in (form, "") and _VERBAL_NOUN.search(form) and reading.paradigm is HARD_ADJECTIVE:
            continue  # spojení is far more often "a link" than a plural of spojený
        if (
            (may_guess and (reading.paradigm.guessable or (not is_name and _is_listed(reading.lemma))))
            or (is_marked and reading.paradigm in (HARD_ADJECTIVE, SOFT_ADJECTIVE))
            or _is_attested(reading)
        ):
            yield from _with_plural(reading, spelling) if is_name else [reading.lemma]


def _with_plural(reading: Reading, name: str) -> Iterator[str]:
    """An unlisted name in -ové is a people or a woman's: Normanové meets Normanů, but Clintonové not Clinton."""
    ending = name[len(reading.stem) :]
    if ending in ("ové", "ů", "ům", "y", "i", "ech", "ích"):
        yield f"{reading.lemma} (plural)"
    if ending != "ové" or _lemma(reading.stem.capitalize() + "ů"):
        yield reading.lemma


def _is_listed(word: str) -> bool:
    return bool(look_up(word, "cs"))


def _is_attested(reading: Reading) -> bool:
    """Tell whether the dictionary declines the lemma the way that this reading supposes."""
    return _is_listed(reading.lemma) and any(
        reading.lemma in look_up(attach(reading.stem, ending), "cs") for ending in reading.paradigm.witnesses.split()
    )


def _from_conjugation(form: str) -> Iterator[str]:
    listed = _lemma(form)
    # The dictionary files some forms of a passive participle under the verb, and others under an adjective.
    if (participle := _PASSIVE_PARTICIPLE.fullmatch(form)) and (not listed or listed[-1] in "tý"):
        yield participle[1]
    for infinitive in (form, listed):
        if infinitive.endswith("ct") and _is_listed(infinitive[:-1] + "i"):
            yield infinitive[:-1] + "i"  # říct and říci
    if not listed:
        if verb := _VERB_IN_OVAT.fullmatch(form):
            yield verb[1] + "ovat"
        if form.startswith("ne"):
            yield from ("ne" + lemma for lemma in _from_dictionary(form[2:]) if lemma.endswith("t"))
