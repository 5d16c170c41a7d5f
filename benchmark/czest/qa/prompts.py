"""What a generative model is asked, and how its reply becomes an answer."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from czest.data.dataset import Row
from czest.data.files import read_text
from morph_squad import InputError

Message = dict[str, str]

# By language: the instruction, its addition where abstaining is allowed, the template, and the word for abstaining.
_BUILT_IN = {
    "cs": (
        "Odpověz na otázku co nejkratším úryvkem z textu.",
        "Pokud text odpověď neobsahuje, napiš „{no_answer}“.",
        "Text: {context}\nOtázka: {question}\nOdpověď:",
        "nelze odpovědět",
    ),
    "en": (
        "Answer the question with the shortest possible quote from the text.",
        'If the text does not contain the answer, write "{no_answer}".',
        "Text: {context}\nQuestion: {question}\nAnswer:",
        "unanswerable",
    ),
}


@dataclass(frozen=True)
class Prompt:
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
        return "".join(
            turn["content"] if turn["role"] == "user" else f" {turn['content']}\n\n" for turn in self.messages(row)
        )

    def answer(self, reply: str) -> str:
        """The reply's first line of text, or nothing if that opens with either language's word for abstaining."""
        label = self.template.rpartition("\n")[2]  # which a chat model may repeat
        line = reply.strip().removeprefix(label).lstrip().partition("\n")[0].strip()
        phrases = () if self.no_answer is None else (self.no_answer, *(parts[-1] for parts in _BUILT_IN.values()))
        return "" if any(_words(line)[: len(words)] == words for words in map(_words, phrases)) else line

    def _filled(self, row: Row) -> str:
        # One pass, so that braces in the data stay text.
        values = {"context": row["context"].strip(), "question": row["question"].strip(), "no_answer": self.no_answer}
        return re.sub(r"\{(context|question|no_answer)\}", lambda slot: values[slot[1]] or "", self.template)


def load_prompt(name: str, abstain: bool, no_answer: str | None = None, shots: list[Row] | None = None) -> Prompt:
    """The built-in prompt `cs` or `en`, or a text file's template with `{context}` and `{question}`."""
    if no_answer is not None and not (abstain and _words(no_answer)):
        raise InputError("--no-answer-text needs a word, and a run in which the model may abstain.")
    if name in _BUILT_IN:
        instruction, addition, template, phrase = _BUILT_IN[name]
        phrase = no_answer or phrase
        if abstain:
            instruction += " " + addition.replace("{no_answer}", phrase)
    elif Path(name).is_file():
        instruction, template, phrase = (
            "",
            read_text(Path(name)).replace("\r\n", "\n").rstrip(),
            no_answer or "unanswerable",
        )
        if lacking := [slot for slot in ("{context}", "{question}") if slot not in template]:
            raise InputError(f"The prompt in {name} lacks {lacking[0]}.")
    else:
        raise InputError(f"There is no prompt for {name!r}. Pass --prompt cs, --prompt en or a template's file.")
    if not abstain and any(not shot["answers"]["text"] for shot in shots or ()):
        raise InputError("A few-shot example is unanswerable, but the model must answer. Take them from 1.1 data.")
    return Prompt(instruction, template, phrase if abstain else None, shots or [])


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
