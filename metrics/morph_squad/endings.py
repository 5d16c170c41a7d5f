"""Rules of endings, counted in a language's own dictionary: which lemmas could a form have?"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from os.path import commonprefix

from .dictionaries import kept, listed, sample

Rule = tuple[str, str]
"""A form's ending, and the lemma's ending that replaces it."""
Shares = dict[str, dict[Rule, float]]
"""For the forms that end in the same letters, the share that follows each rule."""

# All chosen on treebank pairs other than those reported in the docs.
_WORDS, _NAMES = 100_000, 20_000
_LONGEST_TAIL, _LONGEST_TAIL_OF_NAME = 7, 4
_SHORTEST_STEM = 2
_LEAST_COUNT = 3
_SMOOTHING = 5
_LEAST_SHARE = 0.01
_SHARE_TO_GUESS_WORD, _SHARE_TO_GUESS_NAME, _SHARE_TO_GUESS_NAME_AS_WORD = 0.03, 0.1, 0.3
_WITNESSES = 4


def shared_length(a: str, b: str) -> int:
    return len(commonprefix((a, b)))  # noqa: RUF071 (these are words, not paths)


class Endings:
    """Takes and gives words in lower case."""

    def __init__(self, lang: str) -> None:
        self._lang = lang
        self._words, self._names, self._witnesses = kept(f"{lang}-endings", lambda: _learn(lang))

    def guessed(self, word: str, *, is_name: bool) -> set[str]:
        """Return the lemmas that words with this ending often have, listed or not."""
        if is_name:
            rules = _rules(word, self._names, _SHARE_TO_GUESS_NAME)
            rules |= _rules(word, self._words, _SHARE_TO_GUESS_NAME_AS_WORD)
        else:
            rules = _rules(word, self._words, _SHARE_TO_GUESS_WORD)
        return {word.removesuffix(ending) + base for ending, base in rules}

    def attested(self, word: str, witnesses: int) -> Iterator[str]:
        """Yield the listed lemmas that could have this form, judging by that many of their other forms.

        The dictionary gives Estonian `kirjas` to a verb, but `kirjast` and `kirjale` to `kiri`.
        """
        for ending, base in _rules(word, self._words, _LEAST_SHARE):
            stem = word.removesuffix(ending)
            if listed(stem + base, self._lang):
                others = (listed(stem + other, self._lang) for other in self._witnesses[ending, base])
                if sum(other == stem + base for other in others) >= witnesses:
                    yield stem + base


def _rules(word: str, shares: Shares, least: float) -> set[Rule]:
    return {
        rule
        for tail in _tails(word, _LONGEST_TAIL)
        for rule, share in shares.get(tail, {}).items()
        if share >= least and len(word) - len(rule[0]) >= _SHORTEST_STEM
    }


def _tails(word: str, longest: int) -> list[str]:
    return [word[-length:] for length in range(1, min(len(word), longest + 1))]


def _learn(lang: str) -> tuple[Shares, Shares, dict[Rule, list[str]]]:
    words, totals = _count(sample(lang, _WORDS), _LONGEST_TAIL)
    names, _ = _count(sample(lang, _NAMES, names=True), _LONGEST_TAIL_OF_NAME)
    endings_of = defaultdict(list)
    for (ending, base), count in totals.most_common():
        if count >= _LEAST_COUNT:
            endings_of[base].append(ending)
    # Endings that begin alike and lead to the same base tend to belong to one paradigm.
    witnesses = {
        (ending, base): sorted(
            (other for other in endings_of[base] if other != ending),
            key=lambda other: (other[:2] != ending[:2], other[:1] != ending[:1]),
        )[:_WITNESSES]
        for ending, base in {rule for rules in words.values() for rule in rules}
    }
    return words, names, witnesses


def _count(entries: Iterable[tuple[str, str]], longest_tail: int) -> tuple[Shares, Counter[Rule]]:
    seen, followed, totals = Counter[str](), Counter[tuple[str, Rule]](), Counter[Rule]()
    for form, lemma in entries:
        tails = _tails(form, longest_tail)
        seen.update(tails)
        stem = shared_length(form, lemma)
        if stem >= _SHORTEST_STEM and form != lemma:
            rule = form[stem:], lemma[stem:]
            totals[rule] += 1
            followed.update((tail, rule) for tail in tails if len(tail) >= len(rule[0]))
    shares: Shares = {}
    for (tail, rule), count in followed.items():
        if count >= _LEAST_COUNT and (share := count / (seen[tail] + _SMOOTHING)) >= _LEAST_SHARE:
            shares.setdefault(tail, {})[rule] = share
    return shares, totals
