"""Our data, prompts and scores behind lm-evaluation-harness's task interface. The harness only runs the model."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from typing import Any, ClassVar

import datasets
from lm_eval.api.instance import Instance
from lm_eval.api.task import ConfigurableTask

import morph_squad
from czest.data.copa_rows import is_labelled
from czest.data.dataset import Data, Row, Task
from czest.data.loading import load_data
from czest.data.qa_rows import require_gold
from czest.data.shots import pick_shots
from czest.models.checkpoint import find_model
from czest.models.likelihood import encode
from czest.tasks.copa.accuracy import best_choice
from czest.tasks.copa.prompts import preamble, sentences
from czest.tasks.copa.zero_shot import normalised
from czest.tasks.qa.generative import Decoding
from czest.tasks.qa.prompts import Prompt, load_prompt
from czest.tasks.qa.replies import READER_VERSION, THINKING, open_thinking
from czest.tasks.qa.scoring import check_scorer, scorer_options
from morph_squad import InputError


class _Task(ConfigurableTask):
    """Options come from the harness's `--metadata`, into which it also merges the model's arguments."""

    kind: ClassVar[Task]

    def __init__(self, config: dict[str, Any]) -> None:
        self.options = config["metadata"]
        self.data = load_data(
            self.options["data"], self.kind, self.options.get("lang"), abstain=self.options.get("abstain")
        )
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

    def download(self, *args: Any, **kwargs: Any) -> None:
        self.dataset = {"test": datasets.Dataset.from_list(self.data.rows)}

    def metrics(self) -> dict[str, Any]:
        """Each metric's name and aggregation."""
        raise NotImplementedError

    def _shots(self, count: int) -> Data | None:
        source, seed = self.options.get("shots_from"), self.options.get("shots_seed", 1)
        return pick_shots(count, source, self.options["data"], self.data, seed, self.options.get("abstain"))

    def _load_tokenizer(self) -> Any:
        name = self.options.get("tokenizer") or self.options.get("pretrained")
        return find_model(name).tokenizer() if isinstance(name, str) else None

    def _request(self, doc: Row, arguments: tuple[Any, ...], index: int, metadata: Any) -> Instance:
        return Instance(request_type=self.OUTPUT_TYPE, doc=doc, arguments=arguments, idx=index, metadata=metadata)


class Copa(_Task):
    """The paper's prompt, with one accuracy for each normalisation."""

    kind = "copa"

    def metrics(self) -> dict[str, Any]:
        if not is_labelled(self.data.rows):
            raise InputError(f"{self.data.name} has no labels, so it has no accuracy.")
        # The harness does not tell how many tokens it scored, so `token` needs the tokenizer here.
        self._tokenizer = self._load_tokenizer()
        self._norms = ["sum", "char", "pmi"] if self._tokenizer is None else ["token", "sum", "char", "pmi"]
        return {f"acc_{norm}": "mean" for norm in self._norms}

    def fewshot_context(
        self,
        doc: Row,
        num_fewshot: int,
        system_instruction: str | None = None,
        apply_chat_template: bool = False,
        *args: Any,
        **kwargs: Any,
    ) -> str:
        if system_instruction or apply_chat_template:
            raise InputError("The paper's COPA prompt is plain text; drop the chat template and system instruction.")
        self._preamble = preamble(self.options.get("prefix", ""), self.shots(num_fewshot), "paper")
        return self._preamble

    def construct_requests(self, doc: Row, ctx: str, metadata: Any, **_: Any) -> list[Instance]:
        options = sentences(doc, self.data.lang)
        pairs = [(ctx + each.context, each.continuation) for each in options]
        pairs += [(each.connective, each.continuation) for each in options]
        return [self._request(doc, pair, index, metadata) for index, pair in enumerate(pairs)]

    def process_results(self, doc: Row, results: list[tuple[float, bool]]) -> dict[str, float]:
        options = sentences(doc, self.data.lang)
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

    kind = "qa"

    def metrics(self) -> dict[str, Any]:
        self._scorer = scorer_options(self.data, self.options.get("match", "lemma"), self.options.get("tagger"))
        check_scorer(require_gold(self.data), self._scorer)
        self.options["reader"] = READER_VERSION  # the harness saves these with its results
        self._opening, self._chat = "", False
        self._prompt = cache(self._load_prompt)
        return {"exact": "mean", "f1": "mean", "missing": sum}

    def _load_prompt(self, count: int) -> Prompt:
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
        **_: Any,
    ) -> str:
        prompt = self._prompt(num_fewshot)
        self._chat = apply_chat_template
        if apply_chat_template and chat_template:
            system = [{"role": "system", "content": system_instruction}] if system_instruction else []
            return chat_template([*system, *prompt.messages(doc)])
        return "\n\n".join(filter(None, (system_instruction, prompt.text(doc))))

    @cached_property
    def _has_thinking_marks(self) -> bool:
        with suppress(InputError):  # the harness runs models that czest cannot load
            if (tokenizer := self._load_tokenizer()) is not None:
                return not tokenizer.get_added_vocab().keys().isdisjoint([*THINKING, "<|channel|>"])
        return False

    def construct_requests(self, doc: Row, ctx: Any, metadata: Any, **_: Any) -> Instance:
        # A chat API gets turns, not text. Given `think_end_token`, the harness cuts thinking off itself.
        comes_without = not isinstance(ctx, str) or self.options.get("think_end_token")
        self._opening = "" if comes_without else open_thinking(ctx)
        thinks = comes_without or self._opening or (self._chat and self._has_thinking_marks)
        thinking = self.options.get("max_thinking_tokens", Decoding.max_thinking_tokens if thinks else 0)
        decoding = {"max_gen_toks": Decoding.max_new_tokens + thinking, **self.config.generation_kwargs}
        return self._request(doc, (ctx, decoding), 0, metadata)

    def process_results(self, doc: Row, results: list[str]) -> dict[str, float]:
        answer = self._prompt(self.config.num_fewshot or 0).answer(self._opening + results[0], doc)
        if answer is None:
            return {"exact": 0.0, "f1": 0.0, "missing": 1}
        scores = morph_squad.score({doc["id"]: answer}, [doc], **self._scorer)
        return {"exact": scores["exact"], "f1": scores["f1"], "missing": 0}
