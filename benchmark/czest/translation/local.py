"""Translation by a Marian, NLLB or T5 model on this machine."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from czest.base.hashing import digest, file_digest
from czest.models.batching import TokenBudget, padded_inputs
from czest.models.checkpoint import find_model, quietly
from czest.models.fast.search import decode_greedily, decode_with_beams
from czest.models.precision import inference, uses_bf16
from czest.models.workers import current_workers
from morph_squad import InputError

from .addresses import public_model
from .directions import direct
from .interface import Flaw, Translation

# These models learnt from single sentences, and leave out parts of much longer inputs.
_LONGEST_SENTENCE = 160


class LocalModel:
    def __init__(self, name: str, source: str, target: str, beams: int | None, precision: str) -> None:
        if beams is not None and beams < 1:
            raise InputError(f"--beams must be at least 1, not {beams}.")
        self.source, self.target = source, target
        self._model = find_model(name)
        self._tokenizer = self._model.tokenizer()
        self._direction = direct(self._model, self._tokenizer, source, target)
        if self._direction.source_code:
            self._tokenizer.src_lang = self._direction.source_code
        self._positions = self._model.max_tokens(self._tokenizer)
        self._beams = beams
        self._device = current_workers().device
        self._bf16 = uses_bf16(precision, self._device)

    @cached_property
    def identity(self) -> dict[str, Any]:
        # A Hub revision covers the decoding settings and the tokenizer; a folder's covers only the weights.
        files = [file_digest(path) for path in sorted(Path(self._model.members[0]).glob("*.json"))]
        return {
            **public_model(self._model.describe()),
            **({"settings": digest(files)} if files else {}),
            "beams": self._beams or "default",
            "precision": "bf16" if self._bf16 else "float32",
        }

    @property
    def former_identity(self) -> dict[str, Any]:
        return {**self.identity, "name": self._model.name}

    def describe(self) -> dict[str, Any]:
        return self.identity

    def fits(self, sentence: str) -> bool:
        # Half of the positions, since a translation may be longer than its source.
        return len(self._encode([sentence])[0]) <= min(_LONGEST_SENTENCE, self._positions // 2)

    def translate(self, sentences: Sequence[str]) -> Iterator[dict[str, Translation]]:
        inputs = dict(zip(sentences, self._encode(sentences), strict=True))
        waiting = sorted(inputs, key=lambda sentence: len(inputs[sentence]))
        budget = TokenBudget.on(self._device, cpu=4_096, gpu=16_384)
        beams = self._beams or self._network.generation_config.num_beams or 1

        def longest() -> dict[str, Translation]:
            batch = waiting[-max(1, budget.tokens // (beams * len(inputs[waiting[-1]]))) :]
            return dict(zip(batch, self._translate([inputs[sentence] for sentence in batch], beams), strict=True))

        while waiting:
            done = budget.fit(longest)
            del waiting[-len(done) :]
            yield done

    @cached_property
    def _network(self) -> Any:
        return self._model.load("seq2seq", self._device)

    def _encode(self, sentences: Sequence[str]) -> list[list[int]]:
        texts = [self._direction.prefix + sentence for sentence in sentences]
        return list(self._tokenizer(texts, verbose=False)["input_ids"])

    def _translate(self, batch: list[list[int]], beams: int) -> list[Translation]:
        room = 2 * max(map(len, batch)) + 10
        outputs = self._generate(batch, room, beams)
        # A model that does not stop is nearly always repeating itself.
        if looping := [number for number, output in enumerate(outputs) if not self._is_finished(output)]:
            again = self._generate([batch[n] for n in looping], 2 * room, beams, no_repeat_ngram_size=4)
            for number, output in zip(looping, again, strict=True):
                outputs[number] = output
        texts = self._tokenizer.batch_decode(outputs, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        return [
            Translation(text.strip(), self._flaw(ids, output))
            for text, ids, output in zip(texts, batch, outputs, strict=True)
        ]

    def _generate(self, batch: list[list[int]], room: int, beams: int, **options: Any) -> list[list[int]]:
        if self._direction.first_token:
            options["forced_bos_token_id"] = self._tokenizer.convert_tokens_to_ids(self._direction.first_token)
        with inference(self._device, self._bf16), quietly():
            outputs = self._network.generate(
                **padded_inputs(batch, self._tokenizer.pad_token_id, self._device),
                max_new_tokens=min(room, self._positions - 1),
                num_beams=beams,
                custom_generate=self._search(beams),
                use_cache=True,
                do_sample=False,
                num_return_sequences=1,
                forced_eos_token_id=None,  # it would make a text that was cut look finished
                **options,
            )
        return list(outputs[:, 1:].tolist())

    def _search(self, beams: int) -> Any:
        config = self._network.generation_config
        if config.encoder_no_repeat_ngram_size or config.encoder_repetition_penalty not in (None, 1):
            return None  # these find a sentence's source by its place in the batch, so none may leave
        return decode_greedily if beams == 1 else decode_with_beams

    def _is_finished(self, output: list[int]) -> bool:
        return self._tokenizer.eos_token_id in output

    def _flaw(self, ids: list[int], output: list[int]) -> Flaw | None:
        if not self._is_finished(output):
            return "unfinished"
        return "unknown_characters" if self._tokenizer.unk_token_id in (*ids, *output) else None
