"""Read spelled-out numbers, numeric dates and units by CLDR's rules, so that `tři kilometry` meets `3 km`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import takewhile

from .analyzers import Analyzer
from .dictionaries import canonical
from .words import Word, normalize

_ORDINALS = (*range(1, 20), *range(20, 101, 10))
_SCALES = (100, 10**3, 10**6, 10**9)
_DIGITS = re.compile(r"(\d{1,30}(?:\.\d{1,30})?)(?:st|nd|rd|th)?")
_ISO_DATE = re.compile(r"\b(\d{4})-(\d\d)-(\d\d)\b")
_NUMERIC_DATE = re.compile(r"(?<![\d./])(\d\d?)(\. ?|/)(\d\d?)(?:\2(\d{4})\b|(?<=\d)\.(?! ?\d))")


class Quantities:
    """One language's names for numbers, months and units. A language that CLDR lacks has digits only."""

    def __init__(self, analyzer: Analyzer, ordinals: Sequence[str]) -> None:
        from babel import Locale, UnknownLocaleError
        from babel.units import format_unit

        lang = canonical(analyzer.lang)
        self._analyzer = analyzer
        self._values = dict(zip(ordinals, _ORDINALS, strict=False))
        self._ordinals = set(ordinals)
        one = ""
        for value, spelling, is_ordinal in _spellings(lang):
            *before, last = analyzer.words(spelling)
            one = one or (last.form if value == 1 else "")
            # People write "hundred" for "one hundred", "sada" for "ükssada", and "milion" for "milión".
            variants = {last.form.removeprefix(one), unaccented(last.form)} if value in _SCALES else set()
            if variants or not before:
                self._values = dict.fromkeys(last.lemmas | variants, value) | self._values
                self._ordinals |= {last.form} if is_ordinal else set()
        self.months: dict[int, str] = {}
        self._month_first = False
        self._units: dict[str, frozenset[str]] = {}
        with suppress(UnknownLocaleError, ValueError):
            locale = Locale.parse(lang)
            self.months = dict(locale.months["format"]["wide"])
            self._month_first = locale.date_formats["short"].pattern.startswith("M")
            for unit in map(str, locale.unit_display_names):
                short, long = (analyzer.words(format_unit(1, unit, size, locale=locale)) for size in ("short", "long"))
                if len(short) == len(long) == 2:
                    self._units.setdefault(short[1].form, long[1].lemmas)
        self._unit_names = frozenset[str]().union(*self._units.values())

    def name_months(self, text: str) -> str:
        """Rewrite `2. 5. 1956` and `1956-05-02` with the month's name."""

        def date(written: str, day: str, month: str, year: str | None) -> str:
            name = self.months.get(int(month))
            return f"{day} {name} {year or ''}" if name and 1 <= int(day) <= 31 else written

        def numeric(found: re.Match[str]) -> str:
            first, mark, second, year = found.groups()
            if not year and (mark == "/" or self._month_first):
                return found[0]
            month_first = self._month_first and int(first) <= 12
            return date(found[0], second, first, year) if month_first else date(found[0], first, second, year)

        text = _ISO_DATE.sub(lambda found: date(found[0], found[3], found[2], found[1]), text)
        return _NUMERIC_DATE.sub(numeric, text)

    def words(self, text: str) -> Iterator[Word]:
        """Yield the words of `text`. A number of several words is one, and has its digits as `form` and a lemma."""
        words, start, after_number = self._analyzer.words(text), 0, False
        while start < len(words):
            word = words[start]
            is_unit = after_number and word.lemmas & self._unit_names
            end, value = (start, Decimal()) if is_unit else self._number(text, words, start)
            if end > start:
                last, digits = words[end - 1], f"{value.normalize():f}"
                lemmas = (word.lemmas if last is word else frozenset()) | {digits}
                if last is word and word.form[0].isdigit() and word.form[-1].isdigit():
                    yield word._replace(lemmas=word.lemmas | _as_thousands(word))
                else:
                    yield Word(text[word.start : last.end], word.start, last.end, digits, lemmas, word.ends_range)
            elif after_number and word.form in self._units:
                yield word._replace(lemmas=word.lemmas | self._units[word.form])
            else:
                yield word
            start, after_number = max(end, start + 1), end > start

    def is_ordinal(self, number: Word) -> bool | None:
        """Whether a number from `words` ranks or counts; None for digits that may do either."""
        last = self._analyzer.words(number.text)[-1]
        if last.form[0].isalpha():
            return not self._ordinals.isdisjoint(self._lemmas(last))
        return last.form[-1].isalpha() or None

    def _lemmas(self, word: Word) -> frozenset[str]:
        """A capital that only opens a sentence can hide a common word's lemma."""
        lowered = self._analyzer.words(word.text.lower()) if word.text.istitle() else []
        return word.lemmas.union(*(each.lemmas for each in lowered))

    def _number(self, text: str, words: list[Word], start: int) -> tuple[int, Decimal]:
        """Return where the number that begins at `start` ends, and its value."""
        digits = _DIGITS.fullmatch(words[start].form)
        terms = [Decimal(digits[1])] if digits else []
        end = start + len(terms)
        for position in range(end, len(words)):
            word = words[position]
            gap = text[words[position - 1].end : word.start] if terms else ""
            if gap.strip() not in ("", "-") or (gap.isspace() and word.lemmas & self._unit_names):  # twenty seconds
                break
            if word.form == "and" and position == end and terms and terms[-1] >= 100:
                continue
            value = min((self._values[lemma] for lemma in self._lemmas(word) if lemma in self._values), default=None)
            if value is None:
                break
            if value in _SCALES and terms and terms[-1] < value:
                smaller = list(takewhile(Decimal(value).__gt__, reversed(terms)))
                terms[-len(smaller) :] = [value * sum(smaller, Decimal())]
            elif not terms or (not digits and value and terms[-1] >= 20 and terms[-1] % 10 ** len(str(value)) == 0):
                terms.append(Decimal(value))
            elif not digits and len(terms) == 1 and 10 < terms[0] <= 20 and 10 <= value < 100:  # nineteen eighty
                terms = [100 * terms[0], Decimal(value)]
            else:
                break
            end = position + 1
        return end, sum(terms, Decimal())


def unaccented(word: str) -> str:
    return re.sub("[\u0300-\u036f]", "", normalize("NFD", word))


def _as_thousands(number: Word) -> set[str]:
    """Models write the English `4,000` in any language."""
    return {number.text.replace(",", "")} if re.fullmatch(r"[1-9]\d{0,2},\d{3}", number.text) else set()


def _spellings(lang: str) -> Iterator[tuple[int, str, bool]]:
    from unicode_rbnf import FormatPurpose, RbnfEngine

    if lang not in RbnfEngine.get_supported_languages():
        return
    engine = RbnfEngine.for_language(lang)
    for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL):
        with suppress(ValueError):  # no rules for ordinals
            for value in (*range(100), *range(200, 1000, 100), *_SCALES):
                for spelling in engine.format_number(value, purpose).text_by_ruleset.values():
                    yield value, spelling, purpose == FormatPurpose.ORDINAL
