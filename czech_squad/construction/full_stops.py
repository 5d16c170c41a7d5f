"""A dot at a span's end: an abbreviation's or ordinal's own belongs to the answer, and the sentence's does not."""

import regex
import sentencex

from .locator import Query
from .tokens import Paragraph

_FULL_STOPS = ".。．।"
# The ends of n. l., s.r.o. and the date 6. 10., and what the splitter's lists lack.
_ABBREVIATED = regex.compile(r"\b(?:\p{L}{1,2}\.\s?\p{L}|\d{1,2}\.\s\d{1,2}|Kr|Jh|\d\.\sstol)$")
_REGNAL = regex.compile(r"\p{Lu}\p{Ll}+\s[IVX]{1,5}$")
_ENGLISH_ORDINAL = regex.compile(r"(?:\d(?:st|nd|rd)|first|second|third|th)\.?$", regex.IGNORECASE)


def with_own_dot(paragraph: Paragraph, span: slice, query: Query, lang: str) -> slice:
    """The tokens `span`, ending in a dot just if that is the last word's own."""
    tokens, stop = paragraph.tokens, span.stop
    while stop - 1 > span.start and tokens[stop - 1] in _FULL_STOPS:
        if paragraph.is_inner_gap[stop - 1] and tokens[stop : stop + 1] != [")"]:  # the sentence goes on
            return slice(span.start, stop)
        stop -= 1
    is_dotted = paragraph.text.startswith(".", paragraph.ends[stop - 1])
    return slice(span.start, stop + (is_dotted and _owns_dot(paragraph, stop - 1, query, lang)))


def _owns_dot(paragraph: Paragraph, token: int, query: Query, lang: str) -> bool:
    word, end = paragraph.tokens[token], paragraph.ends[token]
    before = paragraph.text[max(0, end - 30) : end]
    if _ABBREVIATED.search(before):
        return True
    if word.isdigit():
        return lang != "en" and bool(_ENGLISH_ORDINAL.search(query.text))
    if _REGNAL.search(before):
        return _is_listed(word if len(word) > 1 else "II", lang)
    if len(word) < 2 or not word.isalpha() or word.isupper() or not _is_listed(word, lang):
        return False
    # The lists also hold plain words and names, such as slov and Max, which show by standing without a dot.
    return not any(regex.search(rf"\b{word}\b(?!\.)", text) for text in (query.text, query.translated, paragraph.text))


def _is_listed(word: str, lang: str) -> bool:
    """The splitter knows each language's abbreviations, but shows them only by not splitting."""
    return len(sentencex.segment(lang, f"Aaa aaa {word}. Bbb bbb.")) == 1
