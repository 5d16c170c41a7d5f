"""Translation by a Marian, NLLB or T5 model on this machine."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from transformers import PreTrainedModel

from czest.base.hashing import digest, file_digest
from czest.base.types import File, Json
from czest.models.batching import TokenBudget, padded_inputs
from czest.models.checkpoint import find_checkpoint, quietly
from czest.models.fast.search import custom_search
from czest.models.precision import inference, mixed_precision
from czest.models.workers import current_workers
from czest.options.shared import RuntimeOptions

from .directions import find_direction
from .interface import Flaw, Translation

# These models learnt from single sentences, and leave out parts of much longer inputs.
_LONGEST_SENTENCE = 160


class LocalModel:
    def __init__(self, name: File, source: str, target: str, runtime: RuntimeOptions, beams: int | None) -> None:
        self.source, self.target, self._beams = source, target, beams
        self._workers = current_workers(runtime)
        self._precision = mixed_precision(runtime.precision, self._workers)
        self._checkpoint = find_checkpoint(name)
        self._tokenizer = self._checkpoint.tokenizer()
        self._direction = find_direction(self._checkpoint, self._tokenizer, source, target)
        if self._direction.source_code:
            self._tokenizer.src_lang = self._direction.source_code
        self._positions = self._checkpoint.max_tokens(self._tokenizer)

    @cached_property
    def identity(self) -> dict[str, Json]:
        model = self._checkpoint.describe()
        # A Hub revision covers the decoding settings and the tokenizer; a folder's covers only the weights.
        files = [file_digest(path) for path in sorted(Path(self._checkpoint.members[0]).glob("*.json"))]
        return {
            "name": model.label,
            "revision": model.revision,
            **({"settings": digest(files)} if files else {}),
            "beams": self._beams or "default",
            "precision": self._precision,
            **({} if self._workers.fast else {"fast": False}),  # or --no-fast would get the fast path's cache
        }

    @property
    def former_identities(self) -> list[dict[str, Json]]:
        name = self._checkpoint.name
        return [{**self.identity, "name": written} for written in (name, name.replace(str(Path.home()), "~", 1))]

    def describe(self) -> dict[str, Json]:
        return self.identity

    def fits(self, sentence: str) -> bool:
        # Half of the positions, since a translation may be longer than its source.
        return len(self._encode([sentence])[0]) <= min(_LONGEST_SENTENCE, self._positions // 2)

    def translate(self, sentences: Sequence[str]) -> Iterator[dict[str, Translation]]:
        inputs = dict(zip(sentences, self._encode(sentences), strict=True))
        waiting = sorted(inputs, key=lambda sentence: len(inputs[sentence]))
        budget = TokenBudget.on(self._workers.device, cpu=4_096, gpu=16_384)
        beams = self._beams or self._model.generation_config.num_beams or 1

        def translate_longest() -> dict[str, Translation]:
            batch = waiting[-max(1, budget.tokens // (beams * len(inputs[waiting[-1]]))) :]
            return dict(zip(batch, self._translate([inputs[sentence] for sentence in batch], beams), strict=True))

        while waiting:
            done = budget.fit(translate_longest)
            del waiting[-len(done) :]
            yield done

    @cached_property
    def _model(self) -> PreTrainedModel:
        return self._checkpoint.load("seq2seq", self._workers)

    def _encode(self, sentences: Sequence[str]) -> list[list[int]]:
        texts = [self._direction.prefix + sentence for sentence in sentences]
        return list(self._tokenizer(texts, verbose=False)["input_ids"])

    def _translate(self, batch: list[list[int]], beams: int) -> list[Translation]:
        max_tokens = 2 * max(map(len, batch)) + 10
        outputs = self._generate(batch, max_tokens, beams)
        # A model that does not stop is nearly always repeating itself.
        if looping := [number for number, output in enumerate(outputs) if not self._is_finished(output)]:
            again = self._generate([batch[n] for n in looping], 2 * max_tokens, beams, no_repeat_ngram_size=4)
            for number, output in zip(looping, again, strict=True):
                outputs[number] = output
        texts = self._tokenizer.batch_decode(outputs, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        return [
            Translation(text.strip(), self._flaw(ids, output))
            for text, ids, output in zip(texts, batch, outputs, strict=True)
        ]

    def _generate(self, batch: list[list[int]], max_tokens: int, beams: int, **options: int) -> list[list[int]]:
        if self._direction.first_token:
            options["forced_bos_token_id"] = self._tokenizer.convert_tokens_to_ids(self._direction.first_token)
        with inference(self._workers, self._precision), quietly():
            outputs = self._model.generate(
                **padded_inputs(batch, self._tokenizer.pad_token_id, self._workers.device),
                max_new_tokens=min(max_tokens, self._positions - 1),
                num_beams=beams,
                custom_generate=custom_search(self._model, beams, self._workers),
                use_cache=True,
                do_sample=False,
                num_return_sequences=1,
                forced_eos_token_id=None,  # it would make a text that was cut look finished
                **options,
            )
        return list(outputs[:, 1:].tolist())

    def _is_finished(self, output: list[int]) -> bool:
        return self._tokenizer.eos_token_id in output

    def _flaw(self, ids: list[int], output: list[int]) -> Flaw | None:
        if not self._is_finished(output):
            return "unfinished"
        return "unknown_characters" if self._tokenizer.unk_token_id in (*ids, *output) else None
