"""The LINDAT and TartuNLP web services."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeGuard

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from czest.base.types import Json
from morph_squad import DownloadError, InputError
from morph_squad.download import reason

from .addresses import check_address, masked, without_keys, without_secrets
from .interface import Translation

TIMEOUT_SECONDS = (15.0, 180.0)  # to connect, and to answer
RETRY = Retry(total=5, backoff_factor=2, retry_after_max=120)
_TRANSIENT_ERRORS = (408, 429, *range(500, 600))
_LONGEST_SENTENCE = 1_000
_BY_LANGUAGES = ("/languages", "/languages/")
_ENGLISH_CZECH = re.compile(r"^([^?#]*)/(?:languages/?|models/(?:en-cs|cs-en))(?=[?#]|$)")
_RESUME = "What was finished is cached: repeat the command to go on."


class Service(ABC):
    """Sends sentences in requests of at most `limit` characters, and fewer once the server refuses that many."""

    name: str
    default_url: str
    limit: int

    def __init__(self, url: str, source: str, target: str) -> None:
        self.source, self.target = source, target
        self._secret_url = self._endpoint(url)
        self.url = without_secrets(self._secret_url)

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
        # Not the session's own retries, which end once the headers are in and so miss a body that breaks off.
        retry = RETRY
        while True:
            try:
                # A redirect would send the text to a host that the user did not name.
                response = session.post(
                    self._secret_url, timeout=TIMEOUT_SECONDS, allow_redirects=False, **self._request(batch)
                )
            except requests.RequestException as error:
                # A ValueError is a malformed address, so a retry is useless.
                if not retry.total or isinstance(error, ValueError):
                    cause = "the server did not answer in time" if "timed out" in str(error) else reason(error)
                    # Not chained, since the client's own error holds the whole address.
                    raise DownloadError(
                        f"Could not translate with {self.url}: {masked(cause, self._secret_url)}. {_RESUME}"
                    ) from None
                reply = None
            else:
                if not retry.total or response.status_code not in _TRANSIENT_ERRORS or _is_too_much(response, batch):
                    return response
                reply = response.raw
            retry = retry.increment()
            try:
                retry.sleep(reply)
            except InvalidHeader:  # a Retry-After such as 1.5
                retry.sleep()

    def _read(self, response: requests.Response, expected: int) -> list[Translation]:
        if response.is_redirect:
            location = masked(response.headers["Location"].partition("?")[0], self._secret_url)
            raise DownloadError(
                f"{self.url} answered HTTP {response.status_code} and points to {without_secrets(location)!r}. "
                f"To send the text there, write {self.name}=ADDRESS."
            )
        if response.status_code != 200:
            advice = _RESUME if response.status_code in _TRANSIENT_ERRORS else "Check the address and the languages."
            raise DownloadError(
                f"{self.url} answered HTTP {response.status_code} when asked for {self.source} to {self.target}: "
                f"{self._excerpt(response)}. {advice}"
            )
        try:
            lines = self._lines(response.json())
        except (ValueError, RecursionError):
            lines = None
        if lines is None:
            raise DownloadError(f"{self.url} sent {self._excerpt(response)} instead of translations. {_RESUME}")
        if len(lines) != expected:
            raise DownloadError(f"{self.url} sent {len(lines)} translations for {expected} sentences. {_RESUME}")
        return [Translation(line.strip()) for line in lines]

    def _excerpt(self, response: requests.Response) -> str:
        return repr(" ".join(masked(response.text, self._secret_url).split())[:200])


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


def find_service(translator: str) -> tuple[type[Service], str] | None:
    """The service and address that `NAME` or `NAME=URL` means, or None if it is no service's name."""
    name, has_url, url = translator.partition("=")
    service = {"lindat": Lindat, "tartunlp": TartuNlp}.get(name.lower())
    if service is None:
        if "://" in translator:
            raise InputError("A translator's address must follow its service's name: lindat=URL or tartunlp=URL.")
        return None
    if not has_url and (Path(name) / "config.json").exists():
        raise InputError(
            f"{name} is both a web service and a model's folder here. "
            f"Write ./{name} for the model, or {name}={service.default_url} for the service."
        )
    if has_url:
        check_address(url)
    return service, url or service.default_url
