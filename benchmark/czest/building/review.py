"""An HTML page of located spans, least sure first."""

from collections.abc import Sequence
from html import escape

from czech_squad.construction.dataset import Answer
from czest.base.types import Row

MOST_SPANS = 5_000
_CHARACTERS_AROUND = 250
_HEAD = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Located answers</title>
<style>
:root { color-scheme: light dark }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 52rem; margin: 2rem auto; padding: 0 1rem }
article { border-top: 1px solid #8886; padding: .5rem 0; overflow-wrap: anywhere }
h2 { font-size: 1rem; margin: .25rem 0 }
p { margin: .25rem 0 }
</style>
<h1>Located answers</h1>
"""


def review_page(questions: Sequence[Row], lang: str, min_confidence: float) -> str:
    distinct = {
        (question["id"], answer["answer_start"], answer["text"]): (question, answer)
        for question in questions
        for answer in question["answers"]
    }
    spans = sorted(distinct.values(), key=lambda span: span[1]["confidence"])[:MOST_SPANS]
    lost = sum(not question["answers"] and not question["is_impossible"] for question in questions)
    summary = f"<p>{len(spans):,} of {len(distinct):,} spans, least sure first. Questions without a span: {lost:,}.</p>"
    return "\n".join([_HEAD, summary, *(_entry(*span, escape(lang), min_confidence) for span in spans), "</html>\n"])


def _entry(question: Row, answer: Answer, lang: str, min_confidence: float) -> str:
    context, start = question["context"], answer["answer_start"]
    end = start + len(answer["text"])
    first, last = max(0, start - _CHARACTERS_AROUND), end + _CHARACTERS_AROUND
    before, after = "…" * (first > 0) + context[first:start], context[end:last] + "…" * (last < len(context))
    facts = [f"Confidence {answer['confidence']:.2f}", answer["method"], question["title"], question["id"]]
    facts += ["dropped"] * (answer["confidence"] < min_confidence)
    alone = f" · Translated alone: <b>{escape(answer['text_translated'])}</b>" if answer["text_translated"] else ""
    return (
        f"<article><small>{escape(' · '.join(filter(None, facts)))}</small>"
        f'<h2 lang="{lang}">{escape(question["question"])}</h2>'
        f"<p>English: <b>{escape(answer['text_en'])}</b>{alone}</p>"
        f'<p lang="{lang}">{escape(before)}<mark>{escape(answer["text"])}</mark>{escape(after)}</p></article>'
    )
