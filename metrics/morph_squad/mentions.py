"""Find where a reply mentions a gold answer, with the words in any close order and minor ones left out."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from .clauses import Token
from .quantities import unaccented

_MOST_INSERTED_WORDS = 3
_MOST_STEPS = 500_000  # a try costs the square of the answer's length, so a long one gets 50 tries or more
_LONGEST_PARTICLE = 3  # van, de
_FEWEST_ROUNDED_DIGITS = 4
_DECIMAL = re.compile(r"\d{1,15}(?:\.\d{1,15})?")
_TRANSLITERATION = str.maketrans("cy", "ki", "h")


class Wanted(NamedTuple):
    """A word of the gold answer, with the preposition before it, and why a reply may leave it out."""

    token: Token
    preposition: str | None
    excuse: str | None


Part = list[Wanted]
Mention = dict[int, int]
"""The place in the reply of each word of a part that is there."""


def split_parts(gold: list[Token], given: frozenset[str]) -> list[Part]:
    """Split a gold answer into what a reply may give apart, such as the names of a list or the ends of a range.

    `given` holds the lemmas that a reply need not repeat, because the question has them.
    """
    parts: list[Part] = [[]]
    preposition = None
    for before, token, after in zip([None, *gold], gold, [*gold[1:], None], strict=False):
        is_link = bool(before and after) and token.kind in ("conjunction", "alternative")
        is_next_quantity = (
            token.kind == "number" and not token.is_year and any(w.token.kind == "number" for w in parts[-1][:1])
        )
        if is_link or is_next_quantity or token.ends_range or (before and before.clause != token.clause):
            parts.append([])
        if token.kind == "preposition" and after:
            if before and before.kind == after.kind == "number":
                parts.append([])
            preposition = token.form
        elif not is_link:
            parts[-1].append(Wanted(token, preposition, _excuse(before, token, after, given)))
            preposition = preposition if token.kind in ("filler", "title") else None
    needed = [part for part in parts if not all(word.excuse for word in part)]
    return needed or [[word._replace(excuse=None) for word in part] for part in parts if part]


def _excuse(before: Token | None, token: Token, after: Token | None, given: frozenset[str]) -> str | None:
    if token.kind in ("currency", "filler"):
        return "minor word"
    if after and after.kind in ("name", "title") and after.clause == token.clause:
        if token.kind == "title":
            return "title"
        is_numeral = len(token.form) > 1 and token.text.isupper()  # Karel IV. Lucemburský
        if before and before.kind == token.kind == "name" and before.clause == token.clause and not is_numeral:
            return "middle name"
    if token.lemmas & given and not token.negates and (token.kind != "number" or token.is_year):
        return "in the question"
    return None


def find_mentions(part: Part, said: list[Token]) -> Iterator[Mention]:
    needed = [index for index, word in enumerate(part) if not word.excuse]
    anchor, reach = needed[-1], 2 * len(part) + _MOST_INSERTED_WORDS
    is_full_name = sum(part[index].token.kind == "name" for index in needed) > 1

    def fits(index: int, token: Token) -> bool:
        wanted = part[index].token
        if wanted.kind == token.kind == "number":
            return {wanted.is_ordinal, token.is_ordinal} != {True, False} and (
                wanted.meets(token) or _rounds_to(wanted, token)
            )
        if is_full_name and wanted.kind == token.kind == "name":
            is_initial = index < anchor and 1 in (len(wanted.form), len(token.form))
            return (
                wanted.form[0] == token.form[0]
                if is_initial
                else not _spellings(wanted.lemmas).isdisjoint(_spellings(token.lemmas))
            )
        return wanted.meets(token)

    starts = (place for place, token in enumerate(said) if fits(anchor, token))
    for start in islice(starts, _MOST_STEPS // len(part) ** 2):
        near = range(max(start - reach, 0), min(start + reach + 1, len(said)))
        mention = {anchor: start}
        for index in needed[:-1] + [index for index in range(len(part)) if index not in needed]:
            if part[index].excuse:
                near = range(max(min(mention.values()) - 1, 0), min(max(mention.values()) + 2, len(said)))
            untaken = set(near).difference(mention.values())
            if free := [i for i in untaken if said[i].sentence == said[start].sentence and fits(index, said[i])]:
                mention[index] = min((abs(i - start - index + anchor), i) for i in free)[1]
            elif not part[index].excuse:
                break
        else:
            if _is_close(mention, said):
                yield mention


@lru_cache(maxsize=1 << 14)
def _spellings(lemmas: frozenset[str]) -> frozenset[str]:
    """Fold what varies between spellings of a foreign name: accents, doubled letters, c and k, y and i, and h."""
    plain = (unaccented(lemma.lower()) for lemma in lemmas)
    # Short words keep their letters: II is not III.
    return frozenset(
        re.sub(r"(.)\1+", r"\1", word).translate(_TRANSLITERATION) if len(word) > 3 and word.strip("ivx") else word
        for word in plain
    )


def _rounds_to(wanted: Token, said: Token) -> bool:
    if "." not in wanted.form or not (_DECIMAL.fullmatch(wanted.form) and _DECIMAL.fullmatch(said.form)):
        return False
    digits, decimals = said.form.replace(".", "").lstrip("0"), said.form.partition(".")[2]
    return len(digits) >= _FEWEST_ROUNDED_DIGITS and round(float(wanted.form), len(decimals)) == float(said.form)


def _is_close(mention: Mention, said: Sequence[Token]) -> bool:
    """Whether the words belong together, and not to two names, dates or clauses."""
    places = sorted(mention.values())
    inserted = [said[place] for place in range(places[0], places[-1]) if place not in places]
    if not inserted and [mention[index] for index in sorted(mention)] == places:
        return True
    found, between = {said[place].kind for place in places}, {token.kind for token in inserted}
    if said[places[0]].clause != said[places[-1]].clause or between & {"conjunction", "alternative"}:
        return False
    if "number" in found & between:
        return False
    if found == {"name"} and any(token.kind == "word" and len(token.form) > _LONGEST_PARTICLE for token in inserted):
        return False
    return sum(token.kind != "preposition" for token in inserted) <= _MOST_INSERTED_WORDS
