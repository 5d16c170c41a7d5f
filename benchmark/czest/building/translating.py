"""`czest translate`."""

from dataclasses import replace
from os import PathLike
from typing import Any

from czech_squad.construction import squad_document
from czech_squad.translation import translate_questions
from czest.base.outputs import new_file
from czest.base.storage import write_json, write_jsonl
from czest.data.dataset import Data, Task
from czest.data.language import UNDETERMINED, check_language, with_language
from czest.data.loading import Spec, builtin_named, load_data
from czest.data.qa_rows import require_gold
from czest.translation.choosing import open_translator
from czest.translation.languages import check_code
from czest.translation.texts import TextTranslator
from estcopa.translation import translate_items
from morph_squad import InputError

_SUFFIXES: dict[Task, tuple[str, ...]] = {"qa": (".json",), "copa": (".jsonl", ".json")}


def translate(
    data: Spec,
    out: str | PathLike[str],
    translator: str,
    source: str | None = None,
    target: str = "cs",
    *,
    beams: int | None = None,
    precision: str = "float32",
    limit: int | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Translate SQuAD-shaped data into SQuAD JSON for `locate`, or COPA-shaped data into JSON Lines.

    `translator` is `lindat`, `tartunlp`, or a Marian, NLLB or T5 model. Without `source`, the data must be English.
    Every finished batch is cached. Returns the counts of examples and sentences, and under `flawed` the sentences
    whose translation may be incomplete.
    """
    loaded = require_gold(_load_either(data, source and check_code(source)))
    if loaded.lang == UNDETERMINED:
        check_language(loaded.rows, "en", loaded.name, "Pass --from {lang}, or --from en if it is English after all.")
        loaded = replace(loaded, lang="en")
    loaded, source = loaded.head(limit), source or "en"
    if loaded.lang != source:
        raise InputError(f"{loaded.name} is in the language {loaded.lang!r}, not {source!r}. Set --from.")
    path = new_file(out, _SUFFIXES[loaded.task], overwrite, loaded.files)
    engine = open_translator(translator, source, target, beams=beams, precision=precision)
    texts = TextTranslator(engine)
    if loaded.task == "copa":
        write_jsonl(path, with_language(translate_items(loaded.rows, texts), target), overwrite=overwrite)
    else:
        if bare := [row["id"] for row in loaded.rows if not (row["context"].strip() and row["question"].strip())]:
            raise InputError(f"{loaded.name}, question {bare[0]}: there is no `context` or no `question`.")
        questions = [
            {**row, "answers": [{"text": text} for text in answers], "is_impossible": not answers}
            for row in translate_questions(loaded.rows, texts)
            for answers in [row["answers"]["text"]]
        ]
        document = {"lang": target, "translator": engine.describe(), **squad_document(questions, loaded.version)}
        write_json(path, document, indent=None, overwrite=overwrite)
    return {
        "data": loaded.name,
        "task": loaded.task,
        "out": str(path),
        "translator": engine.describe(),
        "from": source,
        "to": target,
        "total": len(loaded.rows),
        "sentences": len(texts.done),
        "cached": texts.from_cache,
        "cache": str(texts.cache.path),
        "flawed": texts.flawed(),
        "notes": [*loaded.notes, *texts.notes()],
    }


def _load_either(data: Spec, lang: str | None) -> Data:
    """The data, as whichever of the two shapes it has."""
    if isinstance(data, Data):
        return data
    if builtin := builtin_named(data):
        return load_data(data, builtin.task, lang)
    faults = []
    for task in _SUFFIXES:
        try:
            return load_data(data, task, lang, default_lang=UNDETERMINED)
        except InputError as error:
            faults.append(str(error))
    raise InputError(faults[0] if faults[0] == faults[1] else f"As SQuAD: {faults[0]} As COPA: {faults[1]}")
