"""COPA for a model that replies. It is asked once for each place that a choice can have."""

from collections.abc import Mapping, Sequence

from czest.base.notes import note
from czest.base.types import Row
from czest.data.copa import ANSWER, choices
from czest.data.dataset import Data
from czest.models.backend import Backend, Message, Prompt
from czest.options.shared import DecodingOptions
from czest.tasks.languages import LANGUAGES
from czest.tasks.replies import as_text, fill, labels_of, output_row, own_part, past_thinking
from morph_squad.errors import some_of

from .accuracy import Picks
from .replies import LETTERS, choice_in
from .wording import Wording, word

_LABELS = tuple(label for language in LANGUAGES.values() for label in labels_of(language.copa.prompt))


def ask(backend: Backend, data: Data, shots: Data | None, wording: Wording, options: DecodingOptions) -> list[Row]:
    """The raw replies, each with its item's `idx` and its `order`."""
    turns, template = _solved(shots, wording) if shots else [], word("prompt", data.lang, wording)

    def prompt(key: str, item: Row, order: int) -> Prompt:
        messages = [*turns, {"role": "user", "content": _question(item, order, data.lang, wording)}]
        shown = _shown(item, order)
        return Prompt(key, messages, as_text(messages), lambda said: _own_part(said, shown, template) != said)

    asked = {f"{item['idx']}:{order}": (item, order) for item in data.rows for order in range(len(choices(item)))}
    replies = backend.generate([prompt(key, *each) for key, each in asked.items()], options)
    return [
        output_row(key, *replies[key], idx=item["idx"], order=order)
        for key, (item, order) in asked.items()
        if key in replies
    ]


def _solved(shots: Data, wording: Wording) -> list[Message]:
    """The right letter takes turns, so that the examples teach no favourite."""
    turns = []
    for number, item in enumerate(shots.rows):
        place = number % len(choices(item))
        asked = _question(item, item["label"] - place, shots.lang, wording)
        turns += [{"role": "user", "content": asked}, {"role": "assistant", "content": LETTERS[place]}]
    return turns


def read_replies(
    outputs: Sequence[Row], items: Mapping[int, Row], template: str = "", options: DecodingOptions | None = None
) -> tuple[list[Picks], int]:
    """Each item's choices, and the number of unreadable replies. If one was asked in several orders, all were."""
    is_rotated = len({row["idx"] for row in outputs}) < len(outputs)
    picks: dict[int, Picks] = {key: [None] * (len(choices(item)) if is_rotated else 1) for key, item in items.items()}
    unreadable = []
    for row, said in zip(outputs, past_thinking(outputs, options), strict=True):
        shown = _shown(items[row["idx"]], row["order"])
        if (place := choice_in(_own_part(said or "", shown, template), shown, _label(template))) is None:
            unreadable.append(row["id"])
        else:
            picks[row["idx"]][row["order"] if is_rotated else 0] = (place + row["order"]) % len(shown)
    if unreadable:
        note(f"{len(unreadable):,} replies name no single choice, and score 0: {some_of(unreadable)}.")
    if is_rotated and (absent := sum(map(len, picks.values())) - len(outputs)):
        note(f"Counting every order of the choices, {absent:,} replies are absent, and score 0.")
    return list(picks.values()), len(unreadable)


def _shown(item: Row, order: int) -> list[str]:
    return choices(item)[order:] + choices(item)[:order]


def _question(item: Row, order: int, lang: str, wording: Wording) -> str:
    lines = [f"{letter}. {choice}" for letter, choice in zip(LETTERS, _shown(item, order), strict=False)]
    question = "" if item["question"] == ANSWER else word(item["question"], lang, wording)
    values = {"premise": item["premise"], "question": question, "choices": "\n".join(lines)}
    return fill(word("prompt", lang, wording), values)


def _label(template: str) -> str:
    last = template.rpartition("\n")[2]
    return last if last.endswith(":") else ""


def _own_part(said: str, shown: Sequence[str], template: str) -> str:
    labels = (*labels_of(template), *_LABELS)
    return own_part(said, labels, lambda part: choice_in(part, shown, _label(template)) is not None)
