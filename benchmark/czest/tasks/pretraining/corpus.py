"""A text corpus of any size, as documents that begin with their source's tag."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from czest.base.hashing import digest, file_digest
from czest.base.types import File
from czest.data.dataset import DataRecord
from czest.data.files import MAX_LINE_CHARACTERS, SUFFIXES, refuse_packed, stream_lines, stream_records
from czest_io.reading import text_fault
from morph_squad import InputError

DEFAULT_SOURCE = "general"
_SOURCE = re.compile(r"[\w-]{1,40}")


@dataclass(frozen=True)
class Corpus:
    """A text file with a document on each line, or rows with `text` and optionally `source`."""

    path: Path
    source: str  # of documents that name none
    lang: str
    notes: tuple[str, ...] = ()

    def documents(self) -> Iterator[tuple[str, str]]:
        """Each document's source and text."""
        if self.path.suffix.lower() not in set(SUFFIXES) - {".txt"}:
            yield from ((self.source, line) for _, line in stream_lines(self.path))
            return
        for record in stream_records(self.path, [("text",)]):
            source = record.text("source", default="").strip().strip("><").lower() or self.source
            if not _SOURCE.fullmatch(source):
                raise record.error(f"`source` is {source!r:.50}, but a source is one word, such as wiki or news")
            text = record.text("text").strip()
            if fault := text_fault(text, MAX_LINE_CHARACTERS):
                raise record.error(f"`text` {fault}")
            if text:
                yield source, text

    def describe(self, *, for_training: bool) -> DataRecord:
        content = digest([file_digest(self.path), self.source])
        return DataRecord(
            str(self.path), self.lang, content=content, bytes=self.path.stat().st_size, label=self.path.name
        )


def open_corpus(spec: File, lang: str) -> Corpus:
    """`FILE`, or `FILE@SOURCE`."""
    path, source = Path(spec), DEFAULT_SOURCE
    if not path.exists() and (tagged := re.fullmatch(rf"(.+)@({_SOURCE.pattern})", str(path))):
        path, source = Path(tagged[1]), tagged[2].lower()
    if not path.is_file():
        raise InputError(f"{path} is not a file. A corpus is a text file, or rows with `text`.")
    refuse_packed(path)
    corpus = Corpus(path, source, lang)
    if next(corpus.documents(), None) is None:
        raise InputError(f"{path} has no documents.")
    return corpus
