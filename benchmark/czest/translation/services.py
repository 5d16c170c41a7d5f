"""The LINDAT and TartuNLP web services."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeGuard

import requests

from czest.base.addresses import check_address, masked, without_keys, without_secrets
from czest.base.retrying import RESUME, Sender, is_transient
from czest.base.types import Json
from morph_squad import DownloadError, InputError

from .chat import ChatTranslator
from .interface import Translation

TIMEOUT_SECONDS = 180.0
_LONGEST_SENTENCE = 1_000
_BY_LANGUAGES = ("/languages", "/languages/")
_ENGLISH_CZECH = re.compile(r"^([^?#]*)/(?:languages/?|models/(?:en-cs|cs-en))(?=[?#]|$)")


class Service(ABC):
    """Sends sentences in requests of at most `limit` characters, and fewer once the server refuses that many."""

    name: str
    default_url: str
    limit: int

    def __init__(self, url: str, source: str, target: str) -> None:
        self.source, self.target = source, target
        self._secret_url = self._endpoint(url)
        self.url = without_secrets(self._secret_url)
        self._sender = Sender(self.url, partial(masked, url=url), TIMEOUT_SECONDS)

    @property
    def identity(self) -> dict[str, Json]:
        return {**self.describe(), "url": without_keys(self._secret_url)}

    @property
    def former_identities(self) -> list[dict[str, Json]]:
        return [{**self.describe(), "url": self._secret_url}]

    def describe(self) -> dict[str, Json]:
        return {"name": self.name, "url": self.url}

    def fits(self, sentence: str) -> bool:
        return len(sentence) <= _LONGEST_SENTENCE

    def translate(self, sentences: Sequence[str]) -> Iterator[dict[str, Translation]]:
        with requests.Session() as session:
            start = 0
            while batch := self._batch(sentences, start):
                response = self._post(session, batch)
                if _is_too_much(response, batch):
                    self.limit = sum(len(sentence) + 1 for sentence in batch) // 2
                    continue
                yield dict(zip(batch, self._read(response, len(batch)), strict=True))
                start += len(batch)

    def _endpoint(self, url: str) -> str:
        return url

    @abstractmethod
    def _request(self, batch: Sequence[str]) -> dict[str, Any]:
        """The arguments of the POST."""

    @abstractmethod
    def _lines(self, reply: Json) -> list[str] | None:
        """The translations in a JSON reply, or None if it has another shape."""

    def _batch(self, sentences: Sequence[str], start: int) -> Sequence[str]:
        end, size = start, 0
        while end < len(sentences) and ((size := size + len(sentences[end]) + 1) <= self.limit or end == start):
            end += 1
        return sentences[start:end]

    def _post(self, session: requests.Session, batch: Sequence[str]) -> requests.Response:
        request = partial(session.post, self._secret_url, **self._request(batch))
        return self._sender.send(request, lambda response: is_transient(response) and not _is_too_much(response, batch))

    def _read(self, response: requests.Response, expected: int) -> list[Translation]:
        if response.status_code != 200:
            raise self._sender.refusal(
                response, f"Check the address and the languages ({self.source} to {self.target})."
            )
        try:
            lines = self._lines(response.json())
        except (ValueError, RecursionError):
            lines = None
        if lines is None:
            raise DownloadError(f"{self.url} sent {self._sender.excerpt(response)} instead of translations. {RESUME}")
        if len(lines) != expected:
            raise DownloadError(f"{self.url} sent {len(lines)} translations for {expected} sentences. {RESUME}")
        return [Translation(line.strip()) for line in lines]


class Lindat(Service):
    """Between English and Czech, `/languages/` takes a model that reads a request's unrelated lines as one document.

    So that step asks for the sentence-level model by name, also where it is one step of a longer way.
    """

    name = "lindat"
    default_url = "https://lindat.mff.cuni.cz/services/translation/api/v2/languages/"
    # The server takes 100 KiB; this stays below it even if every character is percent-encoded from three bytes.
    limit = 10_000

    def describe(self) -> dict[str, Json]:
        return super().describe() | ({"via": self._via} if self._via else {})

    def translate(self, sentences: Sequence[str]) -> Iterator[dict[str, Translation]]:
        if not self._via:
            yield from super().translate(sentences)
            return
        first, second = (Lindat(self._secret_url, *way) for way in ((self.source, self._via), (self._via, self.target)))
        for batch in first.translate(sentences):
            halfway = list(dict.fromkeys(filter(None, (each.text for each in batch.values()))))
            onward = {text: each for done in second.translate(halfway) for text, each in done.items()}
            yield {sentence: onward.get(each.text, each) for sentence, each in batch.items()}

    @property
    def _via(self) -> str | None:
        """The middle language, if the server's own way would include English to or from Czech.

        It reaches Ukrainian from Czech, Russian from both, and every other language from English.
        """
        pair = {self.source, self.target}
        if "ru" in pair or len(pair & {"cs", "uk"}) != 1 or not self.url.partition("?")[0].endswith(_BY_LANGUAGES):
            return None
        return "cs" if "uk" in pair else "en"

    def _endpoint(self, url: str) -> str:
        if {self.source, self.target} != {"en", "cs"}:
            return url
        return _ENGLISH_CZECH.sub(rf"\1/models/{self.source}-{self.target}", url)

    def _request(self, batch: Sequence[str]) -> dict[str, Any]:
        return {
            "params": {"src": self.source, "tgt": self.target},
            "data": {"input_text": "\n".join(batch)},
            "headers": {"Accept": "application/json"},
        }

    def _lines(self, reply: Json) -> list[str] | None:
        # The server splits lines into sentences of its own, and ends each line's last one with a line break.
        if not _is_texts(reply):
            return None
        lines = " ".join(reply).removesuffix("\n").split("\n") if reply else []
        # A pair without a model of its own goes through two, and the second adds one more line break at the end.
        return lines[:-1] if reply and reply[-1].endswith("\n\n") else lines


class TartuNlp(Service):
    name = "tartunlp"
    default_url = "https://api.tartunlp.ai/translation/v2"
    limit = 10_000

    def _request(self, batch: Sequence[str]) -> dict[str, Any]:
        body = {"text": batch, "src": self.source, "tgt": self.target, "domain": "general", "application": "czest"}
        return {"json": body}

    def _lines(self, reply: Json) -> list[str] | None:
        result = reply.get("result") if isinstance(reply, dict) else None
        return result if _is_texts(result) else None


def _is_too_much(response: requests.Response, batch: Sequence[str]) -> bool:
    """TartuNLP answers 408 when its engine needs over 30 seconds, as it would again for the same text."""
    is_slow = response.status_code == 408 and sum(map(len, batch)) > _LONGEST_SENTENCE
    return len(batch) > 1 and (response.status_code == 413 or is_slow)


def _is_texts(value: Json) -> TypeGuard[list[str]]:
    return isinstance(value, list) and all(isinstance(text, str) for text in value)


def find_service(translator: str) -> tuple[type[Service | ChatTranslator], str] | None:
    """The service and address that `NAME` or `NAME=URL` means, or None if it is no service's name."""
    name, has_url, url = translator.partition("=")
    if name.lower() == ChatTranslator.name and has_url:
        check_address(url)
        return ChatTranslator, url
    service = {"lindat": Lindat, "tartunlp": TartuNlp}.get(name.lower())
    if service is None:
        if "://" in translator:
            raise InputError(
                "A translator's address must follow its service's name: lindat=URL, tartunlp=URL or server=URL."
            )
        return None
    if not has_url and (Path(name) / "config.json").exists():
        raise InputError(
            f"{name} is both a web service and a model's folder here. "
            f"Write ./{name} for the model, or {name}={service.default_url} for the service."
        )
    if has_url:
        check_address(url)
    return service, url or service.default_url
