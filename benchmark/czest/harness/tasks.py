"""Our data, prompts and scores behind lm-evaluation-harness's task interface. The harness only runs the model."""

import math
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from typing import ClassVar, get_args

import datasets
from lm_eval.api.instance import Instance
from lm_eval.api.task import ConfigurableTask
from transformers import PreTrainedTokenizerBase

import morph_squad
from czest.base.types import Result, Row
from czest.data.copa import COPA
from czest.data.dataset import Data, Schema
from czest.data.loading import load, pick_shots
from czest.data.qa import QA
from czest.models.checkpoint import find_checkpoint
from czest.models.likelihood import encode
from czest.models.thinking import THINKING, after_thinking, open_thinking
from czest.options.shared import DecodingOptions
from czest.tasks.copa.accuracy import best_choice
from czest.tasks.copa.options import Norm
from czest.tasks.copa.prompts import preamble, sentences
from czest.tasks.copa.wording import read_wording
from czest.tasks.copa.zero_shot import normalised
from czest.tasks.qa.options import ScorerOptions
from czest.tasks.qa.prompts import QaPrompt, load_prompt
from czest.tasks.qa.scoring import check_scorer, scorer_options
from czest.tasks.replies import READER_VERSION
from morph_squad import InputError


class _Task(ConfigurableTask):
    """Options come from the harness's `--metadata`, into which it also merges the model's arguments."""

    schema: ClassVar[Schema]

    def __init__(self, config: Result) -> None:
        self.options = config["metadata"]
        lang, abstain = self.options.get("lang"), self.options.get("abstain")
        self.data = load(self.options["data"], self.schema, lang, abstain=abstain).require_gold()
        for note in self.data.notes:
            warnings.warn(note, stacklevel=1)
        self.shots = cache(self._shots)
        metrics = [
            {"metric": name, "aggregation": how, "higher_is_better": name != "missing"}
            for name, how in self.metrics().items()
        ]
        fixed = {"test_split": "test", "doc_to_text": "", "doc_to_target": "", "metric_list": metrics}
        own = {name: value for name, value in config.items() if name != "class"}
        super().__init__(config={**own, **fixed, "process_results": self.process_results})

    def download(self, *args: object, **kwargs: object) -> None:
        self.dataset = {"test": datasets.Dataset.from_list(self.data.rows)}

    def metrics(self) -> dict[str, object]:
        """Each metric's name and aggregation."""
        raise NotImplementedError

    def _shots(self, count: int) -> Data | None:
        source, seed = self.options.get("shots_from"), self.options.get("shots_seed", 1)
        return pick_shots(count, source, self.options["data"], self.data, seed, self.options.get("abstain"))

    @cached_property
    def _tokenizer(self) -> PreTrainedTokenizerBase | None:
        name = self.options.get("tokenizer") or self.options.get("pretrained")
        with suppress(InputError):  # the harness runs models that czest cannot load
            return find_checkpoint(name).tokenizer() if isinstance(name, str) else None
        return None

    def _request(self, doc: Row, arguments: tuple[object, ...], index: int, metadata: object) -> Instance:
        return Instance(request_type=self.OUTPUT_TYPE, doc=doc, arguments=arguments, idx=index, metadata=metadata)


class Copa(_Task):
    """The paper's prompt, with one accuracy for each normalisation."""

    schema = COPA

    def metrics(self) -> dict[str, object]:
        self._wording = read_wording(self.options.get("wording"), [self.data.lang])
        # The harness does not tell how many tokens it scored, so `token` needs the tokenizer here.
        self._norms = [norm for norm in get_args(Norm) if norm != "token" or self._tokenizer is not None]
        return {f"acc_{norm}": "mean" for norm in self._norms}

    def fewshot_context(
        self,
        doc: Row,
        num_fewshot: int,
        system_instruction: str | None = None,
        apply_chat_template: bool = False,
        *args: object,
        **kwargs: object,
    ) -> str:
        if system_instruction or apply_chat_template:
            raise InputError("The paper's COPA prompt is plain text; drop the chat template and system instruction.")
        self._preamble = preamble(self.options.get("prefix", ""), self.shots(num_fewshot), "paper", self._wording)
        return self._preamble

    def construct_requests(self, doc: Row, ctx: str, metadata: object, **_: object) -> list[Instance]:
        options = sentences(doc, self.data.lang, wording=self._wording)
        pairs = [(ctx + each.context, each.continuation) for each in options]
        pairs += [(each.connective, each.continuation) for each in options]
        return [self._request(doc, pair, index, metadata) for index, pair in enumerate(pairs)]

    def process_results(self, doc: Row, results: list[tuple[float, bool]]) -> dict[str, float]:
        options = sentences(doc, self.data.lang, wording=self._wording)
        totals, priors = ([value for value, _ in part] for part in (results[: len(options)], results[len(options) :]))
        tokens = [0] * len(options)
        if self._tokenizer is not None:
            pairs = [(self._preamble + each.context, each.continuation) for each in options]
            tokens = [request.scored for request in encode(self._tokenizer, pairs)]
        parts = list(zip(options, totals, tokens, priors, strict=True))
        return {
            f"acc_{norm}": float(best_choice([normalised(norm, *each) for each in parts]) == doc["label"])
            for norm in self._norms
        }


class Qa(_Task):
    """Free-form answers, scored from 0 to 100 by `morph_squad`."""

    schema = QA

    def metrics(self) -> dict[str, object]:
        scorer = ScorerOptions(match=self.options.get("match"), tagger=self.options.get("tagger"))
        check_scorer(self.data, scorer)
        self._scorer = scorer_options(self.data, scorer.match, scorer.tagger)
        self.options["reader"] = READER_VERSION  # the harness saves these with its results
        self._opening, self._chat = "", False
        self._prompt = cache(self._load_prompt)
        return {"exact": "mean", "f1": "mean", "missing": sum}

    def _load_prompt(self, count: int) -> QaPrompt:
        examples = self.shots(count)
        name = self.options.get("prompt", self.data.lang)
        abstain = self.options.get("abstain", self.data.version == "2.0")
        return load_prompt(name, abstain, self.options.get("no_answer_text"), examples.rows if examples else None)

    def fewshot_context(
        self,
        doc: Row,
        num_fewshot: int,
        system_instruction: str | None = None,
        apply_chat_template: bool = False,
        fewshot_as_multiturn: bool = False,
        chat_template: Callable[..., str] | None = None,
        **_: object,
    ) -> str:
        prompt = self._prompt(num_fewshot)
        self._chat = apply_chat_template
        if apply_chat_template and chat_template:
            system = [{"role": "system", "content": system_instruction}] if system_instruction else []
            return chat_template([*system, *prompt.messages(doc)])
        return "\n\n".join(filter(None, (system_instruction, prompt.text(doc))))

    @cached_property
    def _has_thinking_marks(self) -> bool:
        added = {} if self._tokenizer is None else self._tokenizer.added_tokens_decoder
        for number, token in added.items():
            if token.special and token.content in THINKING.values():
                raise InputError(
                    f"The harness drops {token.content}, so it would score the thinking as the answer. "
                    f"Add think_end_token={number} to --model_args."
                )
        return any(token.content in (*THINKING, "<|channel|>") for token in added.values())

    def _length(self, prompt: object) -> int:
        """In tokens, or 0 where that is not known."""
        if self._tokenizer is None or not isinstance(prompt, str):
            return 0
        return len(self._tokenizer(prompt, add_special_tokens=False, verbose=False)["input_ids"])

    @cached_property
    def _positions(self) -> float:
        if given := self.options.get("max_length") or self.options.get("max_model_len"):
            return int(given)
        with suppress(InputError):
            checkpoint = find_checkpoint(self.options.get("pretrained") or self.options["tokenizer"])
            if self._tokenizer is not None and checkpoint.has_position_limit:
                return checkpoint.max_tokens(self._tokenizer)
        return math.inf

    def construct_requests(self, doc: Row, ctx: object, metadata: object, **_: object) -> Instance:
        # A chat API gets turns, not text. Given `think_end_token`, the harness cuts thinking off itself.
        comes_without = not isinstance(ctx, str) or self.options.get("think_end_token")
        self._opening = "" if comes_without else open_thinking(str(ctx))
        thinks = comes_without or ((self._chat or self._opening) and self._has_thinking_marks) or self._opening
        thinking = self.options.get("max_thinking_tokens", DecodingOptions.max_thinking_tokens if thinks else 0)
        length = self._length(ctx)
        room = self._positions - length if length else math.inf
        reply = thinking + DecodingOptions().reply_tokens(self._chat)
        reply = reply if reply <= room else thinking + DecodingOptions().reply_tokens(chat=False)
        decoding = {"max_gen_toks": reply, **self.config.generation_kwargs}
        if (reply := decoding["max_gen_toks"]) > room:  # the harness would cut the prompt's start off
            raise InputError(
                f"The prompt of {doc['id']} has {length:,} tokens and its reply up to {reply:,}, but the model "
                f"takes {self._positions:,}. Raise max_length, or lower --num_fewshot or max_thinking_tokens."
            )
        return self._request(doc, (ctx, decoding), 0, metadata)

    def process_results(self, doc: Row, results: list[str]) -> dict[str, float]:
        said = after_thinking(self._opening + results[0]) or ""
        answer = self._prompt(self.config.num_fewshot or 0).answer(said, doc)
        if answer is None:
            return {"exact": 0.0, "f1": 0.0, "missing": 1}
        scores = morph_squad.score({doc["id"]: answer}, [doc], **self._scorer)
        return {"exact": scores["exact"], "f1": scores["f1"], "missing": 0}
