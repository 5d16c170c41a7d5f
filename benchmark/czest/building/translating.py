"""`czest translate`."""

from dataclasses import replace

from czech_squad.construction.dataset import squad_document
from czech_squad.construction.translation import translate_questions
from czest.base.notes import collecting_notes, note
from czest.base.storage import new_file, write_json, write_jsonl
from czest.base.types import Result, Row
from czest.data.credits import derived
from czest.data.dataset import Data
from czest.data.language import UNDETERMINED, check_code, check_language, with_language
from czest.data.qa import QA
from czest.options.shared import RuntimeOptions
from czest.tasks.table import load_any
from czest.translation.services import find_service
from czest.translation.texts import TextTranslator, open_translator
from morph_squad import InputError

from .options import TranslateOptions


def translate(options: TranslateOptions) -> Result:
    source, target, overwrite = check_code(options.source or "en"), options.target, options.overwrite
    if found := find_service(str(options.translator)):
        options.refuse(f"{found[0].name} is a web service", "beams", RuntimeOptions)
    data = load_any(options.data, options.source)
    if data.lang == UNDETERMINED:
        check_language(data, "en", "Pass --from {lang}, or --from en if it is English after all.")
        data = replace(data, lang="en")
    if data.lang != source:
        raise InputError(f"{data.name} is in the language {data.lang!r}, not {source!r}. Set --from.")
    data = data.head(options.limit)
    # Questions are written as SQuAD JSON for `locate`, and all other rows as they are.
    is_squad = data.schema is QA
    path = new_file(options.out, (".json",) if is_squad else (".jsonl", ".json"), overwrite, data.files)
    translator = open_translator(options.translator, source, target, options, options.beams)
    texts = TextTranslator(translator)
    about = translator.describe()
    revision = f" (revision {about['revision']!s:.12})" if about.get("revision") else ""
    step = f"{data.label} was machine-translated from {source} into {target} by {about['name']}{revision}."
    origin = derived(step, data).as_field()
    with collecting_notes() as notes:
        note(*data.notes)
        if is_squad:
            header = {"lang": target, "translator": about, **origin}
            write_json(path, header | _translated_squad(data, texts), indent=None, overwrite=overwrite)
        else:
            rows = with_language(data.schema.translate(data.rows, texts), target)
            write_jsonl(path, (row | origin for row in rows), overwrite=overwrite)
    return {
        "data": data.name,
        "task": data.task,
        "out": str(path),
        "translator": about,
        "from": source,
        "to": target,
        "total": len(data.rows),
        "sentences": len(texts.done),
        "cached": texts.from_cache,
        "cache": str(texts.cache.path),
        "flawed": texts.flawed(),
        "notes": notes,
    }


def _translated_squad(data: Data, texts: TextTranslator) -> Row:
    data.require_gold()
    if bare := [row["id"] for row in data.rows if not (row["context"].strip() and row["question"].strip())]:
        raise InputError(f"{data.name}, question {bare[0]}: there is no `context` or no `question`.")
    questions = translate_questions(data.rows, texts, answers=True)
    for question in questions:
        answers = [{"text": text} for text in question["answers"]["text"]]
        question.update(answers=answers, is_impossible=not answers)
    return squad_document(questions, data.version)
