"""SQuAD rows in another language."""

from collections.abc import Callable, Sequence

from czech_squad.squad_format import Row

Translate = Callable[[list[str]], list[str]]


def translate_questions(rows: Sequence[Row], translate: Translate, *, answers: bool = False) -> list[Row]:
    """Translate paragraphs and questions. With `answers`, also each answer on its own, which loses its offset."""
    texts = [row[key] for row in rows for key in ("context", "question")]
    texts += [text for row in rows for text in row["answers"]["text"] if answers]
    distinct = list(dict.fromkeys(texts))
    translated = dict(zip(distinct, translate(distinct), strict=True))
    results = [{**row, "context": translated[row["context"]], "question": translated[row["question"]]} for row in rows]
    for row in results if answers else ():
        alone = [translated[text] for text in row["answers"]["text"]]
        row["answers"] = {"text": alone, "answer_start": [-1] * len(alone)}
        row.pop("answers_translated", None)
    return results
