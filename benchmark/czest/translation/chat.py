"""A chat model behind an OpenAI-compatible server, as a translator."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from urllib.parse import parse_qsl, urlencode, urlsplit

from babel import Locale

from czest.base.types import Json
from czest.models.server_client import Client
from czest.models.thinking import after_thinking
from czest.options.server import ServerOptions
from czest.options.shared import DecodingOptions
from czest.runs.record import served_label
from morph_squad import InputError

from .interface import Translation

_PROMPT = "Translate this text from {} into {}. Do not answer or explain it: reply with its translation alone.\n\n"


class ChatTranslator:
    """`server=URL?model=NAME`. Each sentence is one request."""

    name = "server"

    def __init__(self, url: str, source: str, target: str) -> None:
        self.source, self.target = source, target
        self.former_identities: list[dict[str, Json]] = []
        self._prompt = _PROMPT.format(*(Locale("en").languages.get(code, code) for code in (source, target)))
        parts = urlsplit(url)
        query = dict(parse_qsl(parts.query))
        model = query.pop("model", "")
        self._client = Client(model, ServerOptions(server=parts._replace(query=urlencode(query)).geturl()))
        if not model:
            raise InputError("Name the server's model after its address, as in server=http://HOST/v1?model=NAME.")

    @cached_property
    def identity(self) -> dict[str, Json]:
        """This cache lasts, so the server is first asked which model is behind the name today."""
        served = self._client.complete({"messages": [{"role": "user", "content": self._prompt + "1"}]}, 16).model
        return {**self._client.identity, "served": served, "prompt": self._prompt}

    def describe(self) -> dict[str, Json]:
        served = self.identity["served"] or self._client.model
        return {"name": served_label(str(served)), "url": self._client.url}

    def fits(self, sentence: str) -> bool:
        return len(sentence) <= 1_000

    def translate(self, sentences: Sequence[str]) -> Iterator[dict[str, Translation]]:
        def translate(sentence: str) -> Translation:
            request = {"messages": [{"role": "user", "content": self._prompt + sentence}]}
            reply = self._client.reply({**request}, 32 + 2 * len(sentence), DecodingOptions.max_thinking_tokens)
            return Translation(
                " ".join((after_thinking(reply.text) or "").split()), "unfinished" if reply.is_cut else None
            )

        return ({sentence: result} for sentence, result in self._client.map(translate, sentences))
