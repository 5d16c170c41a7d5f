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
_WORD = re.compile(r"[^\W\d_]+")


def check_default_language(texts: Iterable[str], lang: str, origin: str, cure: str) -> None:
    """Raise `InputError` if a sample of `texts` is clearly not in `lang`. With too little text the default stands.

    `origin` names the texts. `cure` ends the message, with the code of the language found in place of `{lang}`.
    """
    import pycld2

    every = list(texts)
    sample = (
        normalize("NFC", text[:_SAMPLED_CHARACTERS]).strip() for text in every[:: len(every) // _SAMPLED_TEXTS + 1]
    )
    # Names say nothing of the language around them, and each word counts once so that their "of the" cannot add up.
    words = {word for text in sample if not _is_name(text) for word in _WORD.findall(text) if not word[0].isupper()}
    if len(words) < _FEWEST_WORDS:
        return
    reliable, _, ((name, code, *_), *others) = pycld2.detect(" ".join(sorted(words)), isPlainText=True)
    if not reliable or lang in (code, *(other[1] for other in others)):
        return
    # CLD2 alone takes some lower-cased names, and Czech without its accents, for another language.
    if _share_known(words, code) >= max(_CLEAR_SHARE, _share_known(words, lang) + _CLEAR_LEAD):
        raise InputError(
            f"The text of {origin} looks {name.title()} ({code}), but the default language is {lang}. "
            + cure.replace("{lang}", code)
        )


def _share_known(words: set[str], lang: str) -> float:
    """Return the share of words in a language's dictionary; without one, of words that are foreign to ASCII."""
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    has_dictionary = canonical(lang) in SUPPORTED_LANGUAGES
    return fmean(bool(listed(word, lang)) if has_dictionary else not word.isascii() for word in words)


def _is_name(text: str) -> bool:
    """Whether a text may be a name or a title, such as `Canis lupus` or `Let it be`, rather than a sentence."""
    return text[:1].isupper() and text[-1] not in ".?!" and len(text.split()) <= _LONGEST_NAME
