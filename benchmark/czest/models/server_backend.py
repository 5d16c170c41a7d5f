"""The back end for a model behind an OpenAI-compatible server."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from statistics import median

from pydantic import ValidationError

from czest.base.hashing import digest
from czest.base.notes import note
from czest.base.progress import progress
from czest.base.storage import writing
from czest.options.shared import DecodingOptions, EvalOptions
from czest.runs.record import Hardware, ModelRecord, ServerRecord, served_label
from morph_squad import DownloadError, InputError
from morph_squad.download import cache_dir
from morph_squad.errors import some_of

from .backend import Backend, Likelihood, Prompt, Reply, note_cut_replies
from .server_client import Body, Client, Completion, TooLong, Usage
from .thinking import open_thinking

_START_TOKEN = re.compile(r"<(?!0x).{1,30}>")
_MOST_CHARACTERS_PER_TOKEN = 5
_ROOM = (
    "Give it a longer context, or use fewer --shots or --max-thinking-tokens. "
    "With --allow-long-prompts, such prompts get no answer and score 0."
)


class ServerBackend(Backend):
    """Each reply is a file until the run is stored. No server can say that its weights are still the same later."""

    is_generator = True

    def __init__(self, options: EvalOptions) -> None:
        options.refuse(
            "the server decides that", "precision", "tokenizer", *([] if options.translator else ["device", "fast"])
        )
        if not isinstance(options.model, str | Path):
            raise InputError("With --server, MODEL is the name by which the server knows the model.")
        self.name = str(options.model)
        self._client = Client(self.name, options)
        self._used: dict[Path, Completion] = {}
        self._served: str | None = None
        self._has_answered = False

    def describe(self) -> ModelRecord:
        used, served = self._used.values(), self._served
        usages = [each.usage or Usage() for each in used]
        counts = [each.prompt_tokens for each in usages], [each.completion_tokens for each in usages]
        fingerprints = tuple(sorted({each.system_fingerprint for each in used if each.system_fingerprint}))
        tokens = (None if None in each else sum(filter(None, each)) for each in counts)
        server = ServerRecord(self._client.url, served and served_label(served), fingerprints, *tokens)
        return ModelRecord(self.name, digest([self._client.identity, served]), "server", server=server)

    def hardware(self) -> Hardware:
        return Hardware("server", 1)

    def finish(self) -> None:
        for path in self._used:
            path.unlink(missing_ok=True)

    def generate(self, prompts: Sequence[Prompt], options: DecodingOptions) -> dict[str, Reply]:
        self._settings["chat"] = chat = options.chat is not False
        openings = {each.id: "" if chat else open_thinking(each.text) for each in prompts}
        self._settings["max_new_tokens"] = tokens = options.reply_tokens(chat)
        limits = tokens, options.max_thinking_tokens, any(openings.values()) or options.think
        requests: dict[str, Body] = {
            each.id: {"messages": each.messages} if chat else {"prompt": each.text} for each in prompts
        }

        def ask(request: Body) -> Completion | None:
            if tokens > (least := options.reply_tokens(chat=False)):
                with suppress(TooLong):  # a prompt has to leave room only for a short reply
                    return self._client.reply(request, *limits)
            try:
                return self._client.reply(request, least, *limits[1:])
            except TooLong as error:
                if options.allow_long_prompts:
                    return None
                raise InputError(f"{error} {_ROOM}") from None

        def drop(keys: Sequence[str]) -> None:
            for key in keys:
                (path := self._path(requests[key], limits)).unlink(missing_ok=True)
                self._used.pop(path, None)
                del found[key]

        found = self._ask("Answering", requests, ask, limits)
        # A reply that was cut before any other showed that the model thinks may be thinking without its first mark.
        doubtful = [key for key, each in found.items() if each.is_cut and not each.has_thinking]
        if chat and doubtful and any(each.has_thinking for each in found.values()):
            drop(doubtful)
            self._client.has_thought = True
            found = self._ask("Answering again, with room to think", requests, ask, limits)
        drop(shortened := _shortened(found, {each.id: len(each.text) for each in prompts}))
        if shortened and not options.allow_long_prompts:
            raise InputError(f"By its own count of tokens, the server cut the prompts {some_of(shortened)}. {_ROOM}")
        if not found:
            raise InputError("No prompt fits the server's context. Give it a longer one, or use fewer --shots.")
        if over := [key for key in requests if key not in found]:
            note(f"{len(over):,} prompts do not fit the server's context, and get no answer: {some_of(over)}.")
        replies = {key: Reply(each.text, openings[key]) for key, each in found.items()}
        cut = [(each, replies[each.id]) for each in prompts if each.id in found and found[each.id].is_cut]
        note_cut_replies(cut, tokens)
        refused = {name for each in found.values() for name in each.refused}
        if "temperature" in refused:
            note("The model refuses a temperature of 0, so its replies are sampled and may differ in another run.")
        switches = {"chat_template_kwargs"} if options.think else {"chat_template_kwargs", "reasoning_effort"}
        if options.think is not None and switches <= refused:
            note("The server refuses the switch for thinking, so the model thought as it does by default.")
        return replies

    def loglikelihood(self, pairs: Sequence[tuple[str, str]]) -> list[Likelihood]:
        """As for a local model, the scored tokens are those that the whole text does not share with its context."""
        texts = filter(None, (text for context, rest in pairs for text in (context + rest, context.rstrip())))
        requests: dict[str, Body] = {text: {"prompt": text, "echo": True, "logprobs": 1} for text in texts}

        def ask(request: Body) -> Completion:
            self._echo(completion := self._client.complete(request, 1), str(request["prompt"]))
            return completion

        echoes = {text: self._echo(each, text) for text, each in self._ask("Scoring", requests, ask).items()}
        likelihoods = []
        for context, rest in pairs:
            tokens, values = echoes[context + rest]
            before = echoes[context.rstrip()][0] if context.rstrip() else [*filter(_START_TOKEN.fullmatch, tokens[:1])]
            shared = sum(takewhile(bool, map(str.__eq__, tokens, before)))
            scored = values[shared:]
            if not scored or not all(value is not None and math.isfinite(value) for value in scored):
                raise InputError(f"{self._client.url} gives no log-probability for some tokens of {rest[-60:]!r}.")
            likelihoods.append(Likelihood(math.fsum(filter(None, scored)), len(scored)))
        return likelihoods

    def _echo(self, completion: Completion, text: str) -> tuple[list[str], list[float | None]]:
        """The prompt's tokens and their log-probabilities. llama.cpp gives those of the generated token instead."""
        choice, usage = completion.choices[0], completion.usage or Usage()
        tokens, values = (choice.logprobs.tokens, choice.logprobs.token_logprobs) if choice.logprobs else ([], [])
        count = len(tokens) - (1 if usage.completion_tokens is None else usage.completion_tokens)
        is_whole = count > 0 and abs(count - (usage.prompt_tokens or count)) <= 1  # BOS may not be echoed
        if not (is_whole and len(values) == len(tokens) and text.strip() in (choice.text or "")):
            raise InputError(f"{self._client.url} does not return a prompt's log-probabilities. Use --mode generate.")
        return tokens[:count], values[:count]

    def _ask(
        self, title: str, requests: Mapping[str, Body], ask: Callable[[Body], Completion | None], limits: object = None
    ) -> dict[str, Completion]:
        """Each request's reply, from the cache or the server. The first new one shows which model is there now."""
        paths = {key: self._path(request, limits) for key, request in requests.items()}
        bodies = {paths[key]: request for key, request in requests.items() if paths[key] not in self._used}
        cached = {}
        for path in bodies:
            with suppress(FileNotFoundError, ValidationError):  # a kill may have cut it short
                cached[path] = Completion.model_validate_json(path.read_bytes())

        def fetch(path: Path) -> Completion | None:
            if completion := ask(bodies[path]):
                with writing(path):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(completion.model_dump_json(exclude_defaults=True).encode())
                self._use(path, completion)
                self._has_answered = True
            return completion

        with progress(title, len(bodies), "requests") as bar:
            if first := next(filter(None, (fetch(path) for path in bodies if path not in cached)), None):
                cached = {path: each for path, each in cached.items() if each.model == first.model}
            for path, completion in cached.items():
                self._use(path, completion)
            missing = [path for path in bodies if path not in self._used]
            bar.update(len(bodies) - len(missing))
            for _ in self._client.map(fetch, missing):
                bar.update()
        if cached:
            note(f"{len(cached):,} replies were kept from an interrupted run.")
        return {key: self._used[path] for key, path in paths.items() if path in self._used}

    def _use(self, path: Path, completion: Completion) -> None:
        if not self._used:
            self._served = served = completion.model
            if served and served != self.name:
                note(f"Asked for {served_label(self.name)}, the server says that it ran {served_label(served)}.")
        elif completion.model != self._served:
            path.unlink(missing_ok=True)
            if not self._has_answered:  # all so far came from the cache, and are another model's
                self.finish()
            raise DownloadError(
                f"{self._client.url} answered as {self._served} and as {completion.model}. "
                "A run is of one model: repeat the command once the server keeps to one."
            )
        self._used[path] = completion

    def _path(self, request: Body, limits: object) -> Path:
        return self._cache / f"{digest([request, limits])}.json"

    @cached_property
    def _cache(self) -> Path:
        return cache_dir() / "replies" / digest(self._client.identity)


def _shortened(found: Mapping[str, Completion], lengths: Mapping[str, int]) -> list[str]:
    """Prompts that Ollama has silently cut: they count about a multiple of 1,024 tokens, too few for their length."""
    counts = {key: each.usage.prompt_tokens for key, each in found.items() if each.usage and each.usage.prompt_tokens}
    rates = {key: lengths[key] / count for key, count in counts.items()}
    usual = min(median(rates.values() or [0]), _MOST_CHARACTERS_PER_TOKEN)
    return [
        key for key, count in counts.items() if count > 2_000 and (count + 4) % 1_024 <= 8 and rates[key] > 1.2 * usual
    ]
