"""A generative model's replies, read as answers."""

from collections.abc import Sequence

from czest.base.notes import note
from czest.base.types import Row
from czest.options.shared import DecodingOptions
from czest.tasks.replies import past_thinking
from morph_squad.errors import some_of

from .prompts import QaPrompt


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
