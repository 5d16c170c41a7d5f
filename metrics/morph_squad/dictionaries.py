"""simplemma's dictionaries, imported and loaded on first use.

They stay in simplemma's compact `StreamMap`, since unpacking millions of forms takes longer than scoring a dev set.
Keeping and sampling its index needs its private fields, which only this module touches.
"""

import marshal
import re
import sys
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar, cast
from uuid import uuid4

from .download import cache_dir
from .errors import InputError
from .version import __version__

if TYPE_CHECKING:
    from simplemma.strategies.dictionaries.stream_dictionary_factory import StreamMap

_ALIASES = {"hr": "hbs", "sr": "hbs", "bs": "hbs", "sh": "hbs", "cnr": "hbs", "no": "nb", "fil": "tl"}
_BLOCK_SIZE = 32  # as in StreamMap

T = TypeVar("T")


def canonical(lang: str) -> str:
    """Return simplemma's code for a language tag: `hr` is `hbs`, and `cs-CZ` is `cs`."""
    code = re.split("[-_]", lang.lower())[0]
    return _ALIASES.get(code, code)


def check_language(lang: str) -> None:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    if not isinstance(lang, str) or canonical(lang) not in SUPPORTED_LANGUAGES:
        known = sorted({*SUPPORTED_LANGUAGES, *_ALIASES})
        raise InputError(f"unknown language {lang!r}; choose from {', '.join(known)}")


def listed(spelling: str, lang: str) -> str:
    """Return the one lemma of this spelling, or an empty string. Names are listed with their capital."""
    key = spelling.encode()
    return _block(lang, bisect_right(dictionary(lang)._firsts, key) - 1).get(key, b"").decode()


def look_up(word: str, lang: str) -> set[str]:
    """Return the lower-case lemmas of a lower-case word, as a common word and as a name."""
    return {lemma.lower() for key in (word, word.capitalize()) if (lemma := listed(key, lang))}


def sample(lang: str, size: int, *, names: bool = False) -> Iterator[tuple[str, str]]:
    """Yield roughly `size` evenly spread forms with their lemmas, in lower case, decoding few others."""
    firsts = dictionary(lang)._firsts
    blocks = [number for number, first in enumerate(firsts) if not names or first.decode()[0].isupper()]
    step = max(1, len(blocks) * _BLOCK_SIZE // size)
    for block in blocks[:: max(1, step // _BLOCK_SIZE)]:
        for form, lemma in islice(_entries(lang, block), 0, max(1, _BLOCK_SIZE + 1 - step), step):
            yield form.decode().lower(), lemma.decode().lower()


def kept(name: str, compute: Callable[[], T]) -> T:
    """Return what `compute` derives from a dictionary, from the cache folder if it is there and whole."""
    import simplemma

    path = cache_dir() / "lemmas" / f"{__version__}-{simplemma.__version__}-{sys.implementation.cache_tag}" / name
    with suppress(OSError, EOFError, ValueError, TypeError):
        return cast(T, marshal.loads(path.read_bytes()))
    value = compute()
    partial = path.with_suffix(f".{uuid4().hex}")
    with suppress(OSError):  # without a cache, scoring is only slower
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(marshal.dumps(cast(Any, value)))
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    return value


@lru_cache(maxsize=1 << 14)
def _block(lang: str, number: int) -> dict[bytes, bytes]:
    """Unpack a run of neighbouring forms. The forms tried for one word mostly lie in one."""
    return dict(islice(_entries(lang, number), _BLOCK_SIZE)) if number >= 0 else {}


def _entries(lang: str, block: int) -> Iterator[tuple[bytes, bytes]]:
    from simplemma.strategies.dictionaries.frontcode import _iter_records

    forms = dictionary(lang)
    return (record[1:] for record in _iter_records(forms._data, *forms._blocks[block]))


@cache
def dictionary(lang: str) -> "StreamMap":
    """Return the one lemma of each known form."""
    from simplemma.strategies.dictionaries.stream_dictionary_factory import StreamMap

    lang = canonical(lang)

    def index() -> dict[str, Any]:
        built = StreamMap(lang)
        return {field: getattr(built, field) for field in StreamMap.__slots__}

    forms = StreamMap.__new__(StreamMap)
    for field, value in kept(f"{lang}-index", index).items():
        setattr(forms, field, value)
    return forms
