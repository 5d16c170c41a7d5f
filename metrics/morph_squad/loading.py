"""Turn a match's name and settings into an analyzer, loading each tagger or DeriNet file once."""

import os
from functools import cache, lru_cache
from pathlib import Path

from .analyzers import Analyzer, EmbeddedAnalyzer
from .containment import Judge
from .derinet import DeriNet
from .dictionaries import canonical, check_language
from .errors import InputError
from .languages import language
from .paper import PaperAnalyzer
from .tagger_analyzer import TaggerAnalyzer
from .tagger_files import find_tagger, local_file
from .tagging import Tagger

MATCHES = ("squad", "surface", "lemma", "root", "paper")
OFFICIAL_MATCHES = ("squad", "paper")
DEFAULT_LANGUAGE = "cs"

Source = str | os.PathLike[str] | None


def load_analyzer(match: str = "lemma", lang: str = "cs", tagger: Source = None, *, derinet: Source = None) -> Analyzer:
    """Return the analyzer of `surface`, `lemma` or `root`. Its `words(text)` gives offsets and candidate lemmas."""
    check_settings(match, lang, tagger, derinet)
    if match in OFFICIAL_MATCHES:
        raise InputError(f"match {match!r} has no word analyzer; for the paper's tokens use load_paper_analyzer")
    if match == "surface":
        return Analyzer(lang)
    if match == "lemma":
        return _embedded(lang) if tagger is None else TaggerAnalyzer(_tagger(tagger), roots=False)
    loaded, trees = _with_derivations("stock" if tagger is None else tagger, derinet)
    return TaggerAnalyzer(loaded, roots=True, derinet=trees)


def load_paper_analyzer(tagger: Source = None, *, derinet: Source = None) -> PaperAnalyzer:
    """Return the paper's analyzer, by default on the authors' tagger. Its `tokens(text)` gives offsets and roots."""
    return PaperAnalyzer(*_with_derivations("paper" if tagger is None else tagger, derinet))


def check_settings(match: str, lang: str, tagger: Source, derinet: Source) -> None:
    """Refuse unknown names, and settings that the match would ignore."""
    if match not in MATCHES:
        raise InputError(f"unknown match {match!r}; choose from {', '.join(MATCHES)}")
    if match in ("squad", "surface"):
        _check_code(lang)
    else:
        check_language(lang)
    if tagger is not None and match in ("squad", "surface"):
        raise InputError(f"match {match!r} uses no tagger; drop the tagger or choose lemma, root or paper")
    if derinet is not None and match not in ("root", "paper"):
        raise InputError(f"match {match!r} uses no derivations; drop derinet or choose root or paper")
    if canonical(lang) != "cs" and (tagger is not None or match in ("root", "paper")):
        raise InputError(f"taggers, and the matches root and paper, are for Czech only, not for lang={lang!r}")


def _check_code(lang: str) -> None:
    from langcodes import tag_is_valid

    if not isinstance(lang, str) or not tag_is_valid(lang):
        raise InputError(f"unknown language {lang!r}; give an ISO 639 code, such as cs, et or en")


def _with_derivations(tagger: str | os.PathLike[str], derinet: Source) -> tuple[Tagger, DeriNet | None]:
    trees = None if derinet is None else _read_derinet(*_stamped(local_file(derinet, "DeriNet file")))
    loaded = _tagger(tagger)
    if trees is None and not loaded.has_derivations:
        raise InputError(f"the tagger {loaded.path} has no derivator; use one that has, or pass a DeriNet TSV file")
    return loaded, trees


def _tagger(tagger: str | os.PathLike[str]) -> Tagger:
    return _read_tagger(*_stamped(find_tagger(tagger)))


def _stamped(path: Path) -> tuple[Path, tuple[int, ...]]:
    """Pair a path with what changes when its file is replaced, so that the caches below never go stale."""
    status = path.stat()
    return path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=3)
def _read_tagger(path: Path, _stamp: tuple[int, ...]) -> Tagger:
    return Tagger(path)


@lru_cache(maxsize=1)
def _read_derinet(path: Path, _stamp: tuple[int, ...]) -> DeriNet:
    return DeriNet(path)


@cache
def _embedded(lang: str) -> Analyzer:
    return EmbeddedAnalyzer(lang) if language(lang).inflects else Analyzer(lang)


@cache
def load_judge(lang: str) -> Judge:
    """Return the judge of `contains`. It compares by lemma under every match, where the language has a dictionary."""
    try:
        check_language(lang)
    except InputError:
        return Judge(Analyzer(lang), language(lang).wording)
    return Judge(_embedded(lang), language(lang).wording)
