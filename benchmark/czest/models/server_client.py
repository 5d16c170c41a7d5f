"""A client of OpenAI-compatible servers."""

import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from multiprocessing.pool import ThreadPool
from typing import Literal, TypeVar
from urllib.parse import urlsplit

import requests
from pydantic import BaseModel, Field, ValidationError

from czest.base.addresses import check_address, masked, without_keys, without_secrets
from czest.base.retrying import RESUME, Sender, is_transient
from czest.base.types import Json
from czest.options.server import ServerOptions
from morph_squad import DownloadError, InputError

from .thinking import THINKING, after_thinking

Item = TypeVar("Item")
Done = TypeVar("Done")
Body = dict[str, object]

KEY = "CZEST_API_KEY"
# Parameters that some servers or models refuse by name, and that a request can do without.
_OPTIONAL = ("chat_template_kwargs", "reasoning_effort", "max_tokens", "temperature")
_PROBE_TOKENS = 1_024  # a small model may repeat itself for all of them
_TOO_LONG = re.compile(r"context.(length|size|window)|maximum model length|prompt is too long", re.IGNORECASE)
_MARKS = re.compile("|".join(map(re.escape, [*THINKING, *THINKING.values()])))


class TooLong(InputError):
    """A prompt and the tokens asked for do not fit the server's context."""


class _Message(BaseModel):
    content: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None


class _Logprobs(BaseModel):
    tokens: list[str] = []
    token_logprobs: list[float | None] = []


class _Choice(BaseModel):
    message: _Message | None = None
    text: str | None = None
    logprobs: _Logprobs | None = None
    finish_reason: str | None = None


class Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    completion_tokens_details: dict[str, object] | None = None


class Completion(BaseModel):
    """A server's response. The last two fields are ours."""

    choices: list[_Choice] = Field(min_length=1)
    model: str | None = None
    system_fingerprint: str | None = None
    usage: Usage | None = None
    refused: list[str] = []  # the parameters that were left out
    began_thinking: bool = False  # without a mark, since the chat template wrote that

    @property
    def is_cut(self) -> bool:
        return self.choices[0].finish_reason == "length"

    @property
    def text(self) -> str:
        """As a local model would write it: thinking that came apart, or was withheld, goes back between its marks."""
        message = self.choices[0].message or _Message(content=self.choices[0].text)
        said, thought = message.content or "", message.reasoning_content or message.reasoning or ""
        if self.began_thinking:
            said, thought = "", said
        details = (self.usage and self.usage.completion_tokens_details) or {}
        is_stuck = self.is_cut and not said.strip()
        if not (thought.strip() or details.get("reasoning_tokens") or (is_stuck and not said)):
            return said
        return f"<think>{_MARKS.sub('', thought)}" + ("" if is_stuck else f"</think>{said}")

    @property
    def has_thinking(self) -> bool:
        return after_thinking(self.text) != self.text


class _Listed(BaseModel):
    """What tells a listed model from another, and outlasts a restart."""

    id: str
    root: object = None  # vLLM
    meta: object = None  # llama.cpp


class _Listing(BaseModel):
    data: list[_Listed]


def api_key(url: str) -> tuple[str, str]:
    """The name and value of the environment variable that holds this server's key."""
    parts = urlsplit(url)
    is_openai = (parts.scheme, parts.netloc.lower()) == ("https", "api.openai.com")
    name = "OPENAI_API_KEY" if is_openai and os.environ.get("OPENAI_API_KEY") else KEY
    key = os.environ.get(name, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{name} holds characters that a key cannot have.")
    return name, key


class Client:
    """One model on one server. Nothing is sent until it is needed."""

    def __init__(self, model: str, options: ServerOptions) -> None:
        check_address(url := str(options.server))
        self.model, self.url, self._parts = model, without_secrets(url), urlsplit(url)
        self._concurrency, (self._key_name, self._key) = options.concurrency, api_key(url)
        self._sender = Sender(self.url, lambda text: masked(text, url, self._key), options.timeout)
        self._sessions, self._probing = threading.local(), threading.Lock()
        self._refused: set[str] = set()
        self._thinks: bool | None = None
        self.has_thought = False  # if only briefly, within the smaller limit

    @cached_property
    def listed(self) -> list[dict[str, Json]]:
        """The model's entry in the server's list; or all entries, since some servers answer to any name."""
        response = self._send("GET", "models")
        if is_transient(response):
            raise self._sender.refusal(response, "")
        try:
            models = sorted(_Listing.model_validate_json(response.content).data, key=lambda each: each.id)
        except ValidationError:  # not every server has a list
            return []
        return [each.model_dump() for each in [each for each in models if each.id == self.model] or models]

    @property
    def identity(self) -> dict[str, Json]:
        return {"url": without_keys(self._parts.geturl()).rstrip("/"), "model": self.model, "listed": self.listed}

    def map(self, work: Callable[[Item], Done], items: Sequence[Item]) -> Iterator[tuple[Item, Done]]:
        """In any order. After a failure nothing new is sent, and what is under way is awaited, since it is paid for."""
        failures: list[Exception] = []

        def attempt(item: Item) -> list[tuple[Item, Done]]:
            try:
                return [] if failures else [(item, work(item))]
            except Exception as error:
                failures.append(error)
                return []

        # Unlike an executor's, this pool's threads do not keep an interrupted program waiting.
        with ThreadPool(max(1, min(self._concurrency, len(items)))) as pool:
            for done in pool.imap_unordered(attempt, items):
                yield from done
        if failures:
            raise failures[0]

    def reply(self, request: Body, tokens: int, thinking_tokens: int, think: bool | None = None) -> Completion:
        """A greedy reply of at most `tokens`. A server has one limit for all, which grows if the model thinks."""
        if "messages" in request:
            request = request | {"chat_template_kwargs": dict.fromkeys(("enable_thinking", "thinking"), bool(think))}
            request |= {"reasoning_effort": "none"} if think is False else {}
        if not (think or self._thinks):
            short = self.complete(request, tokens)
            if short.has_thinking:
                self.has_thought = True
            if not short.is_cut:
                return short
            with self._probing:
                if self.has_thought:
                    self._thinks = True
                # If the chat template opens the thinking, only its end shows it. So one cut reply may go on.
                elif self._thinks is None and "messages" in request:
                    self._thinks = self._probe(request, tokens + min(thinking_tokens, _PROBE_TOKENS))
            if not self._thinks:
                return short
        long = self.complete(request, tokens + thinking_tokens)
        long.began_thinking = long.is_cut and not long.has_thinking
        return long

    def _probe(self, request: Body, tokens: int) -> bool:
        with suppress(TooLong):
            return self.complete(request, tokens).has_thinking
        return False

    def complete(self, request: Body, tokens: int) -> Completion:
        is_chat = "messages" in request
        while True:
            refused = sorted(self._refused)
            body = {"model": self.model, **request, "temperature": 0, "max_tokens": tokens}
            body = {name: value for name, value in body.items() if name not in refused}
            body |= {"max_completion_tokens": tokens} if "max_tokens" in refused else {}
            response = self._send("POST", "chat/completions" if is_chat else "completions", body)
            if response.status_code not in (400, 413, 422):
                break
            if _TOO_LONG.search(response.text):
                raise TooLong(f"{self.url} has no room for a prompt and its reply: {self._sender.excerpt(response)}.")
            if not (named := [name for name in _OPTIONAL if name in body and name in response.text]):
                break
            self._refused.add(named[0])
        if response.status_code != 200:
            is_denied = response.status_code in (401, 403)
            advice = f"the key in {self._key_name}" if is_denied else "the model's name, and the address (often …/v1)"
            raise self._sender.refusal(response, f"Check {advice}.")
        if not (completion := _parsed(response)):
            raise DownloadError(f"{self.url} sent {self._sender.excerpt(response)} instead of a reply. {RESUME}")
        if completion.choices[0].finish_reason == "content_filter":
            raise DownloadError(
                f"{self.url} withheld a reply by its content filter. Turn that off, or drop the example."
            )
        completion.refused = refused
        return completion

    def _send(self, method: Literal["GET", "POST"], path: str, body: Body | None = None) -> requests.Response:
        def authorize(request: requests.PreparedRequest) -> requests.PreparedRequest:
            request.headers["Authorization"] = f"Bearer {self._key}"
            return request

        def should_retry(response: requests.Response) -> bool:
            """Some gateways report a failure as JSON with the status 200."""
            is_reply = body is not None and response.status_code == 200 and response.content.lstrip()[:1] == b"{"
            return is_transient(response) or (is_reply and not _parsed(response))

        if not hasattr(self._sessions, "own"):
            self._sessions.own = requests.Session()
            # A proxy has no business with this machine's own server, or with its key.
            self._sessions.own.trust_env = self._parts.hostname not in ("localhost", "127.0.0.1", "::1")
        url = self._parts._replace(path=f"{self._parts.path.rstrip('/')}/{path}").geturl()
        # As `auth`, since a plain header would give way to ~/.netrc.
        request = partial(self._sessions.own.request, method, url, json=body, auth=authorize if self._key else None)
        return self._sender.send(request, should_retry)


def _parsed(response: requests.Response) -> Completion | None:
    """None if the response holds no reply, or one that the server gave up on."""
    with suppress(ValidationError):
        choice = (completion := Completion.model_validate_json(response.content)).choices[0]
        has_failed = choice.finish_reason in ("error", "abort", "insufficient_system_resource")
        return None if has_failed or (choice.message is None and choice.text is None) else completion
    return None
