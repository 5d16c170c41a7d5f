"""COPA items in another language."""

from collections.abc import Callable, Sequence

from .copa_format import Row, sentence_keys


def translate_items(items: Sequence[Row], translate: Callable[[list[str]], list[str]]) -> list[Row]:
    """Translate each premise and choice on its own, as the paper did. All else stays."""
    distinct = list(dict.fromkeys(item[key] for item in items for key in sentence_keys(item)))
    translated = dict(zip(distinct, translate(distinct), strict=True))
    return [{**item, **{key: translated[item[key]] for key in sentence_keys(item)}} for item in items]
