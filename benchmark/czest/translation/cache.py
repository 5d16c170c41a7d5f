"""Finished translations on disk, so that a killed job loses nothing."""

import errno
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from czest.base.hashing import digest
from czest.base.storage import DiskFull, writing
from morph_squad import InputError
from morph_squad.download import cache_dir

from .interface import Translation, Translator

FORMAT = 1
_LOCK_WAIT_SECONDS = 60


class Cache:
    """One SQLite file for each translator and language pair. Several jobs may share it."""

    def __init__(self, translator: Translator) -> None:
        stem = cache_dir() / "translations" / f"{translator.source}-{translator.target}"
        self.path = Path(f"{stem}-{digest(translator.identity)}.sqlite")
        with writing(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        _prepare(self.path)
        for identity in translator.former_identities:
            if (former := Path(f"{stem}-{digest(identity)}.sqlite")) != self.path and former.exists():
                self._take_over(former)

    def get(self, sentences: Iterable[str]) -> dict[str, Translation]:
        with _database(self.path) as database:
            database.execute("BEGIN")
            return {
                sentence: Translation(*row)
                for sentence in sentences
                for row in database.execute("SELECT target, flaw FROM sentences WHERE source = ?", (sentence,))
            }

    def add(self, batch: Mapping[str, Translation]) -> None:
        with _database(self.path) as database:
            rows = [(sentence, *translation) for sentence, translation in batch.items()]
            database.executemany("INSERT OR REPLACE INTO sentences VALUES (?, ?, ?)", rows)

    def _take_over(self, former: Path) -> None:
        """Not a plain rename: one engine may have several former files, one for each key or path that it went by."""
        _prepare(former)
        with _database(former) as old, _database(self.path) as new:
            new.executemany("INSERT OR REPLACE INTO sentences VALUES (?, ?, ?)", old.execute("SELECT * FROM sentences"))
        with writing(former):
            former.unlink(missing_ok=True)


def _prepare(path: Path) -> None:
    with _database(path) as database:
        database.execute("BEGIN IMMEDIATE")
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version == 0:
            database.execute("CREATE TABLE sentences (source TEXT PRIMARY KEY, target TEXT NOT NULL, flaw TEXT)")
            database.execute(f"PRAGMA user_version = {FORMAT}")
        elif version != FORMAT:
            raise InputError(f"{path} has cache format {version}, not {FORMAT}. Upgrade czest or delete it.")


@contextmanager
def _database(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS)) as database, database:
            yield database
    except sqlite3.Error as error:
        kind = getattr(error, "sqlite_errorname", None)
        # SQLite tells only a full disk apart; a quota is just a failed write.
        if kind in ("SQLITE_FULL", "SQLITE_IOERR_WRITE"):
            cause = "the disk is full" if kind == "SQLITE_FULL" else "the disk is full, over a quota or failing"
            raise DiskFull(errno.ENOSPC, cause, str(path)) from None
        advice = " It is damaged; delete it." if kind in ("SQLITE_CORRUPT", "SQLITE_NOTADB") else ""
        raise InputError(f"The translation cache {path} is unusable: {error}.{advice}") from None
