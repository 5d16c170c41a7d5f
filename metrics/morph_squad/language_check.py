"""Refuse to apply a default language to text that is clearly in another."""

import re
from collections.abc import Iterable
from statistics import fmean

from .dictionaries import canonical, listed
from .errors import InputError
from .words import normalize

_SAMPLED_TEXTS = 300
_SAMPLED_CHARACTERS = 500
_FEWEST_WORDS = 20
_LONGEST_NAME = 12
_CLEAR_SHARE = 0.7
_CLEAR_LEAD = 0.3
_SURE_PERCENT = 80
_REAL_PERCENT = 25  # of a mix, from which the default stands
_ACCENTED_SHARE = 0.2
_WORD = re.compile(r"[^\W\d_]+")


def check_default_language(texts: Iterable[str], answers: Iterable[str], lang: str, origin: str, cure: str) -> None:
    """Raise `InputError` if a sample of the texts and answers is clearly not in `lang`. With too little, it stands.

    `origin` names the texts. `cure` ends the message, with the code of the language found in place of `{lang}`.
    """
    import pycld2

    words = _words(text.lower() if text.isupper() else text for text in _sample(texts))
    if not (is_prose := len(words) >= _FEWEST_WORDS):
        words |= _words(text for text in _sample(answers) if not _is_name(text))
    if len(words) < _FEWEST_WORDS:
        return
    reliable, _, guesses = pycld2.detect(" ".join(sorted(words)), isPlainText=True)
    name, code, percent, _ = guesses[0]
    if not reliable or lang == code or any(each[1] == lang and each[2] >= _REAL_PERCENT for each in guesses):
        return
    # CLD2 alone takes some lower-cased names, and Czech without its accents, for another language. So either that
    # language's dictionary must agree, or, since many have none worth the name, the default's must know too little.
    known, has_accents = _share_known(words, lang), fmean(not word.isascii() for word in words) >= _ACCENTED_SHARE
    is_foreign = is_prose and percent >= _SURE_PERCENT and known < (0.5 if has_accents else 0.15)
    if is_foreign or _share_known(words, code) >= max(_CLEAR_SHARE, known + _CLEAR_LEAD):
        raise InputError(
            f"The text of {origin} looks {name.title()} ({code}), but the default language is {lang}. "
            + cure.replace("{lang}", code)
        )


def _sample(texts: Iterable[str]) -> list[str]:
    every = list(dict.fromkeys(filter(None, texts)))
    return [normalize("NFC", text[:_SAMPLED_CHARACTERS]).strip() for text in every[:: len(every) // _SAMPLED_TEXTS + 1]]


def _words(texts: Iterable[str]) -> set[str]:
    """Names say nothing of the language around them, and each word counts once so that their "of the" cannot add up."""
    return {word for text in texts for word in _WORD.findall(text) if not word[0].isupper()}


def _share_known(words: set[str], lang: str) -> float:
    """Return the share of words in a language's dictionary; without one, of words that are foreign to ASCII."""
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    has_dictionary = canonical(lang) in SUPPORTED_LANGUAGES
    return fmean(bool(listed(word, lang)) if has_dictionary else not word.isascii() for word in words)


def _is_name(text: str) -> bool:
    """Whether an answer may be a name or a title, such as `Canis lupus` or `Let it be`, rather than a sentence."""
    return text[:1].isupper() and text[-1] not in ".?!" and len(text.split()) <= _LONGEST_NAME
