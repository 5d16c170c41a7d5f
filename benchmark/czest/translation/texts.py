"""Whole texts through a translator, each distinct sentence once."""

from czest.base.gc import gc_paused
from czest.base.notes import note
from czest.base.progress import progress
from czest.base.types import File
from czest.data.language import check_code
from czest.options.shared import RuntimeOptions
from czest_io.reading import check_characters
from morph_squad import InputError

from .cache import Cache
from .interface import Translation, Translator
from .sentences import is_translatable, split, unwrapped
from .services import find_service

_FLAWS = {
    "unfinished": "made the model run on without end, and were cut at the length limit",
    "unknown_characters": "had characters that the model does not know, which it may have dropped",
    "empty": "came back empty, and were left untranslated",
}


def open_translator(
    name: File, source: str, target: str, runtime: RuntimeOptions, beams: int | None = None
) -> Translator:
    """`lindat`, `tartunlp`, either with `=URL`, `server=URL` or a model. Nothing is sent or loaded yet."""
    if check_code(source) == check_code(target):
        raise InputError(f"The text is in {target!r} already, so there is nothing to translate.")
    if found := find_service(str(name)):
        service, url = found
        return service(url, source, target)
    with gc_paused():
        from .local import LocalModel  # imports torch

    return LocalModel(name, source, target, runtime, beams)


class TextTranslator:
    """A callable from texts to their translations, which counts its work and notes what went wrong."""

    def __init__(self, translator: Translator) -> None:
        self.translator = translator
        self.cache = Cache(translator)
        self.done: dict[str, Translation] = {}
        self.from_cache = 0

    def __call__(self, texts: list[str]) -> list[str]:
        check_characters(texts)
        lang, fits = self.translator.source, self.translator.fits
        parts = {text: split(unwrapped(text), lang, fits) for text in dict.fromkeys(texts)}
        sentences = dict.fromkeys(part for pieces in parts.values() for part in pieces if is_translatable(part))
        self._translate([sentence for sentence in sentences if sentence not in self.done])
        self.done |= {sentence: self.done.pop(sentence) for sentence in sentences}  # the texts' order, not the replies'
        for flaw, sources in self.flawed().items():
            note(f"{len(sources):,} of {len(self.done):,} sentences {_FLAWS[flaw]}; the first is {sources[0][:80]!r}.")
        return ["".join(self.done[part].text if part in sentences else part for part in parts[text]) for text in texts]

    def flawed(self) -> dict[str, list[str]]:
        """The source sentences under each kind of flaw that occurred."""
        found = {flaw: [source for source, result in self.done.items() if result.flaw == flaw] for flaw in _FLAWS}
        return {flaw: sources for flaw, sources in found.items() if sources}

    def _translate(self, sentences: list[str]) -> None:
        cached = self.cache.get(sentences)
        self.done |= cached
        self.from_cache += len(cached)
        if not (missing := [sentence for sentence in sentences if sentence not in cached]):
            return
        with progress("Translating", len(sentences), "sentences", len(cached)) as bar:
            for batch in self.translator.translate(missing):
                # An empty reply may be a transient error, so the next run asks again.
                usable = {source: result for source, result in batch.items() if result.text}
                self.cache.add(usable)
                self.done |= {source: usable.get(source, Translation(source, "empty")) for source in batch}
                bar.update(len(batch))
