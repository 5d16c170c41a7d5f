"""What a generative model is asked, and how its reply becomes an answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from czest.base.notes import note
from czest.base.types import File, Row
from czest.data.files import read_text
from czest.models.backend import Message, Prompt
from czest.options.shared import DecodingOptions
from czest.tasks.languages import LANGUAGES
from czest.tasks.replies import as_text, fill, labels_of, own_part, past_thinking
from morph_squad import InputError
from morph_squad.errors import some_of

from .replies import LABELS, answer_in, has_answer, words

BUILT_IN = {code: language.prompt for code, language in LANGUAGES.items() if language.prompt}


@dataclass(frozen=True)
class QaPrompt:
    """An instruction, then a `template` filled in for each solved example and at last for the question."""

    instruction: str
    template: str
    no_answer: str | None  # None: the model must answer
    shots: list[Row] = field(default_factory=list)

    def messages(self, row: Row) -> list[Message]:
        """The turns of a chat."""
        turns = []
        for shot in self.shots:
            answer = next(iter(shot["answers"]["text"]), self.no_answer or "")
            turns += [{"role": "user", "content": self._filled(shot)}, {"role": "assistant", "content": answer}]
        turns.append({"role": "user", "content": self._filled(row)})
        if self.instruction:
            turns[0]["content"] = f"{self.instruction}\n\n{turns[0]['content']}"
        return turns

    def text(self, row: Row) -> str:
        """The same for a model without a chat template."""
        return as_text(self.messages(row))

    def request(self, row: Row) -> Prompt:
        return Prompt(row["id"], self.messages(row), self.text(row), lambda said: self.reply(said, row) != said)

    def reply(self, said: str, row: Row) -> str:
        """What a model said after any thinking, less the further examples that it invented."""
        return own_part(said, self._labels, partial(has_answer, label=self._label, context=row["context"]))

    def answer(self, said: str, row: Row) -> str | None:
        """The answer in what a model said after any thinking: "" if it abstains, and None if there is none."""
        return answer_in(self.reply(said, row), self.no_answer, self._label, row["context"])

    @property
    def _label(self) -> str:
        return self.template.rpartition("\n")[2]

    @cached_property
    def _labels(self) -> tuple[str, ...]:
        return (*labels_of(self.template), *LABELS)

    def _filled(self, row: Row) -> str:
        values = {"context": row["context"].strip(), "question": row["question"].strip()}
        return fill(self.template, {**values, "no_answer": self.no_answer or ""})


def load_prompt(name: File, abstain: bool, no_answer: str | None = None, shots: list[Row] | None = None) -> QaPrompt:
    """A language's built-in prompt, or a text file's template with `{context}` and `{question}`."""
    if no_answer is not None and not (abstain and words(no_answer)):
        raise InputError("--no-answer-text needs a word, and a run in which the model may abstain.")
    if language := BUILT_IN.get(str(name)):
        instruction, template, phrase = language.instruction, language.template, no_answer or language.no_answer
        if abstain:
            instruction += " " + language.may_abstain.replace("{no_answer}", phrase)
    elif (path := Path(name).expanduser()).is_file():
        instruction, phrase = "", no_answer or "unanswerable"
        template = read_text(path).replace("\r\n", "\n").rstrip()
        if lacking := [slot for slot in ("{context}", "{question}") if slot not in template]:
            raise InputError(f"The prompt in {name} lacks {lacking[0]}.")
    else:
        choices = ", ".join(f"--prompt {code}" for code in BUILT_IN)
        raise InputError(f"There is no prompt for {name!r}. Pass {choices} or a template's file.")
    if not abstain and any(not shot["answers"]["text"] for shot in shots or ()):
        raise InputError("A few-shot example is unanswerable, but the model must answer. Take them from 1.1 data.")
    return QaPrompt(instruction, template, phrase if abstain else None, shots or [])


def read_replies(
    outputs: Sequence[Row], rows: Sequence[Row], prompt: QaPrompt, options: DecodingOptions | None = None
) -> dict[str, str]:
    """The answers by id. A reply that holds none is left out, with a note.

    An output gains `reply` if only that part of it is the model's word on the question.
    """
    questions, answers, blank = {row["id"]: row for row in rows}, {}, []
    for output, said in zip(outputs, past_thinking(outputs, options), strict=True):
        row = questions.get(output["id"], {"context": ""})
        if (reply := prompt.reply(said or "", row)) != output["output"]:
            output["reply"] = reply
        if (answer := prompt.answer(reply, row)) is not None:
            answers[output["id"]] = answer
        elif said is not None:
            blank.append(output["id"])
    if blank:
        note(f"{len(blank):,} replies are blank or only a label, and count as missing: {some_of(blank)}.")
    return answers
