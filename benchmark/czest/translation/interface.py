"""What every translator offers."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

from czest.base.types import Json

Flaw = Literal["unfinished", "unknown_characters", "empty"]


class Translation(NamedTuple):
    text: str
    flaw: Flaw | None = None


class Translator(Protocol):
    """One engine, set to one direction."""

    source: str
    target: str

    @property
    def identity(self) -> dict[str, Json]:
        """All that decides its output, apart from the languages. It names the cache, and has no key or local path."""

    @property
    def former_identities(self) -> list[dict[str, Json]]:
        """What may have named the same translations' cache up to 0.2.0, keys and paths included."""

    def describe(self) -> dict[str, Json]:
        """What a result or dataset may say of it."""

    def fits(self, sentence: str) -> bool:
        """Whether it can take this sentence whole."""

    def translate(self, sentences: Sequence[str]) -> Iterator[dict[str, Translation]]:
        """Yield each batch as soon as it is done, in any order."""
