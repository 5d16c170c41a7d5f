"""simplemma's dictionaries, imported and loaded on first use.

They stay packed, since unpacking millions of forms takes longer than scoring a dev set. That needs simplemma's private
names, which only this module touches, and is why its version is pinned exactly.
"""

import marshal
import re
import sys
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar, cast
from uuid import uuid4
from zlib import crc32

from .download import cache_dir
from .errors import InputError
from .version import __version__

_ALIASES = {"hr": "hbs", "sr": "hbs", "bs": "hbs", "sh": "hbs", "cnr": "hbs", "no": "nb", "fil": "tl"}
_BLOCK_SIZE = 32  # as in StreamMap

T = TypeVar("T")


@cache
def canonical(lang: str) -> str:
    """Return simplemma's code for a language tag: `hr` is `hbs`, and `cs-CZ` and `ces` are `cs`."""
    code = re.split("[-_]", lang.lower())[0]
    if len(code) == 3 and code != "hbs":
        from langcodes import standardize_tag

        with suppress(ValueError):
            code = standardize_tag(code).partition("-")[0]
    return _ALIASES.get(code, code)


def check_language(lang: str) -> None:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    if not isinstance(lang, str) or canonical(lang) not in SUPPORTED_LANGUAGES:
        known = sorted({*SUPPORTED_LANGUAGES, *_ALIASES})
        raise InputError(f"unknown language {lang!r}; choose from {', '.join(known)}")


def listed(spelling: str, lang: str) -> str:
    """Return the one lemma of this spelling, or an empty string. Names are listed with their capital."""
    key = spelling.encode()
    return _block(lang, bisect_right(_packed(lang)[0], key) - 1).get(key, b"").decode()


def look_up(word: str, lang: str) -> set[str]:
    """Return the lower-case lemmas of a lower-case word, as a common word and as a name."""
    return {lemma.lower() for key in (word, word.capitalize()) if (lemma := listed(key, lang))}


def sample(lang: str, size: int, *, names: bool = False) -> Iterator[tuple[str, str]]:
    """Yield roughly `size` evenly spread forms with their lemmas, in lower case, decoding few others."""
    firsts = _packed(lang)[0]
    blocks = [number for number, first in enumerate(firsts) if not names or first.decode()[0].isupper()]
    step = max(1, len(blocks) * _BLOCK_SIZE // size)
    for block in blocks[:: max(1, step // _BLOCK_SIZE)]:
        for form, lemma in islice(_entries(lang, block), 0, max(1, _BLOCK_SIZE + 1 - step), step):
            yield form.decode().lower(), lemma.decode().lower()


def kept(name: str, compute: Callable[[], T]) -> T:
    """Return what `compute` derives from a dictionary, from the cache folder if it is there, whole and current."""
    import simplemma

    path = cache_dir() / "lemmas" / f"{__version__}-{simplemma.__version__}-{sys.implementation.cache_tag}" / name

    def checksum(content: bytes) -> bytes:
        """Damage would silently change scores, and so would a file left by other code."""
        return crc32(content, crc32(Path(compute.__code__.co_filename).read_bytes())).to_bytes(4)

    with suppress(OSError), path.open("rb") as file:
        if file.read(4) == checksum(content := file.read()):
            return cast(T, marshal.loads(content))
    value = compute()
    content, partial = marshal.dumps(cast(Any, value)), path.with_suffix(f".{uuid4().hex}")
    with suppress(OSError):  # without a cache, scoring is only slower
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(checksum(content) + content)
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

    _, starts, data = _packed(lang)
    return (record[1:] for record in _iter_records(data, *starts[block]))


@cache
def _packed(lang: str) -> tuple[list[bytes], list[tuple[int, bytes, bytes]], bytes]:
    """Return each block's first form, where to start decoding it, and the stream of all."""
    from simplemma.strategies.dictionaries.stream_dictionary_factory import StreamMap

    code = canonical(lang)
    return kept(f"{code}-index", lambda: ((forms := StreamMap(code))._firsts, forms._blocks, forms._data))
