"""Czech declension run backwards: which dictionary forms could a given form belong to?"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple


class Paradigm(NamedTuple):
    lemma_ending: str
    stem: str
    """A regular expression for how the stem must end."""
    endings: str
    """Space-separated. `0` is no ending, and `^` marks one that softens the stem (Praha, Praze)."""
    witnesses: str = ""
    """Endings typical enough that finding one in a dictionary shows a lemma to decline this way."""
    guessable: bool = True
    """Whether it may be assumed for a word that the dictionary lacks."""


class Reading(NamedTuple):
    lemma: str
    stem: str
    paradigm: Paradigm


_CONSONANT = "[^aáeéěiíoóuúůyý]"
_SOFT = "[cčďjňřšťž]"
_SOFT_OR_EITHER = "[cčďjňřšťžlszx]"

HARD_ADJECTIVE = Paradigm("ý", _CONSONANT, "ý á é ého ému ém ým ou ých ými ýma ^í ýho ýmu ejch ejma", "ého ých")
SOFT_ADJECTIVE = Paradigm("í", _CONSONANT, "í ího ímu ím ích ími íma", "ího ími ím")

PARADIGMS = (
    HARD_ADJECTIVE,
    SOFT_ADJECTIVE,
    # Possessives: Newtonův, matčin.
    Paradigm("ův", ".", "ova ovo ovu ovy ovi ově ovou ových ovým ovými", "ova ových"),
    Paradigm("in", ".", "ina ino inu iny ini ině inou iných iným inými", "iných"),
    # Masculines: pán and hrad, muž and stroj, then plurals such as Angličané and husité.
    Paradigm("", "[^aáéěíýčďňřšťž]", "u ovi em y ů ům ech ^ích ^ě", "em ů"),
    Paradigm("", "[^aáéěiíý]", "a ové ^i", "ovi ové"),
    Paradigm("", "[lszxr]", "^e", "em ů"),
    Paradigm("", "[aeiou][dnmvb]", "e", "ovi"),  # the vocative
    Paradigm("", f"{_SOFT_OR_EITHER}|[cst]h|[aeo]y", "e ě i ovi em ěm ů ům ích", "em ěm ů"),
    Paradigm("", "[čďňřšťž]", "ové", "ovi ové"),
    Paradigm("", "an|el|it|at|id", "é", "ů"),
    Paradigm("", "k", "ách", "em", guessable=False),
    # Feminines in a consonant: píseň, Olomouc, Boleslav, kost.
    Paradigm("", f"{_SOFT_OR_EITHER}|av|[ai]m", "e ě i í ím ích emi ěmi", "í emi ěmi mi"),
    Paradigm("", "st", "i í em ech mi", "mi í"),
    # In -a: žena and předseda, Soňa, Korea and Victoria.
    Paradigm("a", ".", "y u ou ách ám ami ^ě ^e", "ou ách"),
    Paradigm("a", ".", "ovi ové ů ům ech", "ovi"),
    Paradigm("a", "ist|it", "é", "ů"),
    Paradigm("a", f"{_SOFT}|[eiouy]", "i e ě", "ou"),
    Paradigm("a", "[eiou]", "í je ji jí jích jím jemi", "ou"),
    Paradigm("a", ".", "0", "ou ách", guessable=False),
    # In -e: růže, moře and soudce, Budějovice, kuře.
    Paradigm("e", f"{_SOFT_OR_EITHER}|[ig]", "i í ím ích emi em", "í emi ích"),
    Paradigm("ě", "[ďťňbpvm]", "i í ím ích ěmi ěm", "í ěmi ích"),
    Paradigm("e", "c", "ovi ové ů ům", "ů"),
    Paradigm("e", "ic", "0", "emi ích"),
    Paradigm("ě", "yň|šť", "0", "ěmi ích"),
    Paradigm("e", _SOFT_OR_EITHER, "ete eti etem ata at atům atech aty", "ete"),
    Paradigm("ě", "[ďťňbp]", "ěte ěti ětem ata at atům atech aty", "ěte"),
    # In -o: město, and names such as Picasso and Cicero.
    Paradigm("o", ".", "a u em y ům ech ách ^ě ^e ^ích", "em a"),
    Paradigm("o", ".", "ovi ové ů ona onovi onem onu", "ovi"),
    Paradigm("o", ".", "0", "em a", guessable=False),
    # Names that have only a plural: Alpy, Helsinky.
    Paradigm("y", _CONSONANT, "0 ám ách ami", "ách"),
    # Latin and Greek: Kristus, Sokrates, Rhodos, muzeum, drama.
    *(Paradigm(ending, ".", "a u ovi em ové y ů ům ech ^ě", "em") for ending in ("us", "os", "es", "és", "as", "ás")),
    Paradigm("um", ".", "a u em y ům ech", "em"),
    Paradigm("um", "[ei]", "í ím ích i", "em"),
    Paradigm("um", "[kt]|iv|tr", "0", "em"),
    Paradigm("a", "m", "atu atem ata at atům atech aty", "atu"),
    Paradigm("on", "i", "ontu ontem onty ontů ontům ontech"),
    # Russian and Polish surnames decline as adjectives: Tolstoj, Gorkij, Polanski, Skłodowska.
    *(Paradigm(ending, _CONSONANT, "ého ému ém ým") for ending in ("oj", "ij", "yj")),
    *(Paradigm(ending, "[sc]k", "ého ému ém ým") for ending in ("i", "y")),
    Paradigm("a", "[vw]sk", "é"),
    # Foreign names: a silent e (Shakespeara), or a vowel that takes a pronoun's endings (Kennedyho).
    Paradigm("e", _CONSONANT, "a u ovi em ové y ů ům ech"),
    Paradigm("", "[yieéí]", "ho mu m ch mi"),
)

_HARD_BEFORE = {"c": ("k", "c"), "z": ("h", "g", "z"), "š": ("ch",), "ř": ("r",), "št": ("sk",), "čt": ("ck",)}
_SOFT_LETTER = {"d": "ď", "t": "ť", "n": "ň"}
_HARD_LETTER = {soft: hard for hard, soft in _SOFT_LETTER.items()}
_LONG_VOWEL = {"a": "á", "i": "í", "u": "ou", "y": "ý"}
_ENDS_IN_CLUSTER = re.compile(f"{_CONSONANT}[kclnňrvbmtsš]$")
_FLEETING_E = re.compile(f"({_CONSONANT})([eě])({_CONSONANT})$")
_LAST_VOWEL = re.compile(f"[aiuy](?={_CONSONANT}+$)")


def _index() -> dict[str, list[tuple[Paradigm, re.Pattern[str], bool]]]:
    by_ending = defaultdict(list)
    for paradigm in PARADIGMS:
        stem = re.compile(f"(?:{paradigm.stem})$")
        for ending in paradigm.endings.split():
            by_ending[ending.lstrip("^0")].append((paradigm, stem, ending[0] == "^"))
    return dict(by_ending)


_BY_ENDING = _index()
_LONGEST_ENDING = max(map(len, _BY_ENDING))


def readings(form: str, *, foreign: bool = False) -> Iterator[Reading]:
    """Yield every way to read the lower-case `form` as a stem of two letters or more and an ending.

    A `foreign` word may spell the c of its lemma as k: Francisco, Francisku.
    """
    for cut in range(max(2, len(form) - _LONGEST_ENDING), len(form) + 1):
        ending = form[cut:]
        for paradigm, stem_pattern, softens in _BY_ENDING.get(ending, ()):
            written = form[:cut]
            for stem in _unsoftened(written, ending) if softens else _stems(written, ending, paradigm, foreign):
                if stem_pattern.search(stem, len(stem) - 3):
                    for lemma in _lemmas(stem, paradigm):
                        yield Reading(lemma, stem, paradigm)


def attach(stem: str, ending: str) -> str:
    """Join a stem and an ending as Czech spells them: `ň` and `i` make `ni`."""
    if ending[:1] in ("ě", "i", "í"):
        stem = stem[:-1] + _HARD_LETTER.get(stem[-1], stem[-1])
    return stem + ending


def _unsoftened(stem: str, ending: str) -> list[str]:
    """Return the stems that turn into `stem` before a softening ending."""
    if ending == "í" and stem[-2:] in _HARD_BEFORE:
        return [stem[:-2] + hard for hard in _HARD_BEFORE[stem[-2:]]]
    last = stem[-1]
    if ending == "ě":
        return [stem] if last in "dtnbpvmfw" else []
    if last in _HARD_BEFORE:
        return [stem[:-1] + hard for hard in _HARD_BEFORE[last]]
    if ending == "e":
        return [stem] if last in "lsx" else []
    return [] if last in "khgr" else [stem]


def _stems(stem: str, ending: str, paradigm: Paradigm, foreign: bool) -> Iterator[str]:
    yield stem
    if not ending:
        # The genitive plural adds an e (matka, matek) or shortens the vowel (síla, sil).
        if found := _FLEETING_E.search(stem):
            before = _SOFT_LETTER.get(found[1], found[1]) if found[2] == "ě" else found[1]
            yield stem[: found.start()] + before + found[3]
        if not paradigm.guessable:
            yield _LAST_VOWEL.sub(lambda vowel: _LONG_VOWEL[vowel[0]], stem)
    elif ending[0] in "ěií" and stem[-1] in _SOFT_LETTER:
        yield stem[:-1] + _SOFT_LETTER[stem[-1]]
    elif foreign and stem[-1] == "k" and (paradigm.lemma_ending in ("a", "o", "us") or stem[-2] in "ai"):
        yield stem[:-1] + "c"


def _lemmas(stem: str, paradigm: Paradigm) -> Iterator[str]:
    yield attach(stem, paradigm.lemma_ending)
    if not paradigm.lemma_ending and _ENDS_IN_CLUSTER.search(stem):
        # The e of Čapek, Plzeň and Zdeněk drops out before an ending.
        before = stem[-2]
        yield attach(stem[:-1], "ě" if before in _HARD_LETTER else "e") + stem[-1]
