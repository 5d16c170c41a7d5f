"""Whether a sentence's first word keeps its capital in the middle of a sentence."""

import re
from collections.abc import Iterable

from simplemma.strategies.dictionaries import StreamDictionaryFactory

_DICTIONARIES = StreamDictionaryFactory()  # for few look-ups: Estonian opens in half the time, and 230 MB smaller
# Names that the dictionaries lack, or also list as a common word that seldom opens a sentence.
_NAMES = frozenset({"Anna", "Bill", "Bob", "Eesti", "Jack", "John", "Juku", "Liis", "London", "Mari", "Tom"})


def starts_with_name(text: str, lang: str, nearby: Iterable[str]) -> bool:
    """Decide by the word's shape, by how the `nearby` sentences write it, and then by the dictionary."""
    opening = re.match(r"(\w+)(?:\W+(\w))?", text)
    if not opening:
        return False
    word, next_letter = opening[1], opening[2] or ""
    if word in _NAMES or word[1:] != word[1:].lower() or (lang == "en" and word == "I"):
        return True
    if any(re.search(rf"\w,? {re.escape(word)}\b", sentence) for sentence in nearby):
        return True
    dictionary = _DICTIONARIES.get_dictionary(lang)
    if lemma := dictionary.get(word.lower()) or dictionary.get(word):
        return lemma[0].isupper()
    # Most unknown words are compounds. One that a capital follows is more likely a first name.
    return next_letter.isupper()
