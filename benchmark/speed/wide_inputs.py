"""Inputs for wide.py, many times the size of the files that they are made from.

Usage: wide_inputs.py TIMES INPUT... It writes to the working folder, and reads its sources' paths from `sources.json`.
"""

import json
import random
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import czest
from czech_squad.construction.dataset import queries
from czest.base.storage import write_jsonl
from czest.building.corrections import span_key
from czest.runs.folder import EXAMPLES, write_run
from czest.runs.record import EvalRecord, Hardware, ModelRecord
from wide import CORRECTED, SEEDED

_WORD = re.compile(r"[^\W\d]{4,}")
_RESPELT = 10  # one word in so many
_REPLIES = ("{0}", "Odpověď: **{0}**", "Podle textu je to {0}. {1}", "<think>{1}</think>\n\n„{0}“")
_SEEDS = 5


def respelling(copy: int) -> Callable[[str], str]:
    """Each copy has new words, so that no cache or de-duplication gains from the others. Lengths stay the same."""

    @cache
    def word(old: str) -> str:
        mark = zlib.crc32(f"{old} {copy}".encode())
        letters = "bdklmnprstvz"[mark // _RESPELT % 12] + "aeiouy"[mark // (12 * _RESPELT) % 6]
        return old if mark % _RESPELT else old[0] + letters + old[3:]

    return partial(_WORD.sub, lambda found: word(found[0])) if copy else str


def articles(source: str, copies: int) -> Iterator[dict[str, Any]]:
    for copy in range(copies):
        respell = respelling(copy)
        for article in _read(source)["data"]:
            article["title"] += f" {copy}"
            for paragraph in article["paragraphs"]:
                context = paragraph["context"] = respell(paragraph["context"])
                for entry in paragraph["qas"]:
                    entry.update(id=f"{entry['id']}-{copy}", question=respell(entry["question"]))
                    for answer in entry["answers"]:
                        answer["text"] = context[answer["answer_start"] :][: len(answer["text"])]
            yield article


def write_squad(name: str, source: str, copies: int, lang: str) -> None:
    _write(name, {"version": _read(source)["version"], "lang": lang, "data": list(articles(source, copies))})


def write_predictions(name: str, source: str, copies: int) -> None:
    answers, respellings = _read(source), enumerate(map(respelling, range(copies)))
    _write(name, {f"{key}-{copy}": respell(text) for copy, respell in respellings for key, text in answers.items()})


def write_runs(sources: list[str], copies: int) -> None:
    data = czest.load_data("english.json", "qa")
    for number, source in enumerate(sources):
        write_predictions("system.json", source, copies)
        scores = czest.score("system.json", data)
        record = EvalRecord(
            task="qa",
            model=ModelRecord(f"system-{number}", None, "folder"),
            data=data.describe(),
            scores=scores,
            signature=scores["signature"],
            settings={},
            notes=[],
            hardware=Hardware("cpu", 1),
            timings={},
        )
        write_run(f"runs/{number}", False, record, {EXAMPLES: data.rows, "predictions.json": _read("system.json")})


def write_replies() -> None:
    """The Czech answers as a chat model might wrap them, alone and in a log of lm-evaluation-harness."""
    answers, replies, log = _read("czech-answers.json"), {}, []
    for number, row in enumerate(czest.load_data("czech.json", "qa").rows):
        said = _REPLIES[number % len(_REPLIES)].format(answers[row["id"]], row["context"][:150])
        asked = {"gen_args_0": {"arg_0": f"{row['context']}\n{row['question']}"}}
        log.append({"doc_id": number, "doc": row, "arguments": asked, "resps": [[said]], "filtered_resps": [said]})
        replies[row["id"]] = said
    _write("replies.json", replies)
    write_jsonl(Path("samples.jsonl"), log)


def write_seeds(standin: str, questions: int) -> None:
    """Two systems, each of whose runs misses other questions."""
    copies = round(questions / len(_read(f"{standin}/answers_alone.json")))
    write_squad("seeded.json", f"{standin}/gold.json", copies, "cs")
    write_predictions("system.json", f"{standin}/answers_alone.json", copies)
    data, answers, draw = czest.load_data("seeded.json", "qa"), _read("system.json"), random.Random(0)
    for (system, misses), seed in product({"first": 0.2, "second": 0.25}.items(), range(_SEEDS)):
        given = {row["id"]: row["question"][:20] for row in data.rows if draw.random() < misses}
        czest.score(answers | given, data, out=f"seeds/{system}-{seed}", name=system)


def write_corrections(questions: int) -> None:
    """A reviewer's decision on every span."""
    english, translated = (czest.load_data(name, "qa").rows[:questions] for name in ("english.json", "as-czech.json"))
    spans = {
        span_key(*pair, query): {"id": pair[0]["id"], "text": query.text, "answer_start": query.start}
        for pair in zip(english, translated, strict=True)
        for query in queries(*pair)
    }
    _write("corrections.json", {"format": 1, "spans": [{"key": key, **span} for key, span in spans.items()]})


def write_input(name: str, times: int, sources: dict[str, Any]) -> None:
    squad, systems, standin = sources["squad"], sources["predictions"], sources["standin"]
    if name == "english":
        write_squad("english.json", squad, times, "en")
        write_predictions("english-answers.json", systems[0], times)
    elif name == "as-czech":  # a translation with the dev set's size and shape
        _write("as-czech.json", {**_read("english.json"), "lang": "cs"})
    elif name == "czech":
        copies = times * round(len(_read(systems[0])) / len(_read(f"{standin}/answers_alone.json")))
        write_squad("czech.json", f"{standin}/gold.json", copies, "cs")
        write_predictions("czech-answers.json", f"{standin}/answers_alone.json", copies)
    elif name == "export":
        czest.export("czech_squad", "export", "czech.json")
    elif name == "runs":
        write_runs(systems, times)
    elif name == "replies":
        write_replies()
    elif name == "seeds":
        write_seeds(standin, SEEDED * times)
    elif name == "corrections":
        write_corrections(CORRECTED * times)
    elif name == "tiny":
        from czest.recipes.tiny_models import save_tiny  # the other inputs need no torch

        save_tiny(Path("tiny"), "xlm-roberta", "qa")
    elif name == "corpus":
        paragraphs = (each["context"] for article in articles(squad, times) for each in article["paragraphs"])
        Path("corpus.txt").write_text("\n".join(paragraphs), encoding="utf-8")


def _read(path: str) -> Any:
    return json.loads(Path(path).read_bytes())


def _write(path: str, value: Any) -> None:
    Path(path).write_text(json.dumps(value, ensure_ascii=False), encoding="utf-8")


if __name__ == "__main__":
    for wanted in sys.argv[2:]:
        write_input(wanted, int(sys.argv[1]), _read("sources.json"))
