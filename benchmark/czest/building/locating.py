"""`czest locate`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from czech_squad.construction.aligning_locator import locate_by_alignment
from czech_squad.construction.dataset import (
    answered_questions,
    keep_confident,
    locate_answers,
    pair_rows,
    queries,
    squad_document,
)
from czech_squad.construction.locator import Location, Locator, Passage
from czech_squad.construction.paper_locator import locate_by_roots
from czech_squad.squad_format import check_offsets
from czest.base.gc import gc_paused
from czest.base.notes import collecting_notes, note
from czest.base.progress import progress
from czest.base.storage import new_file, write_json, write_text
from czest.base.types import Result, Row
from czest.data.credits import derived
from czest.data.dataset import Data, DataSource
from czest.data.language import check_code
from czest.data.loading import load
from czest.data.qa import QA, QaSchema
from czest.options.shared import RuntimeOptions
from czest_io.reading import check_characters
from morph_squad import Analyzer, InputError, dictionaries, load_analyzer, load_paper_analyzer
from morph_squad.errors import some_of

from .corrections import apply_corrections, read_corrections
from .options import REVIEWED, LocateOptions
from .review import review_page

ENCODER = "google-bert/bert-base-multilingual-cased"
_MIN_CONFIDENCE = {"best": 0.3, "paper": 0.0}
_THRESHOLDS = (0.0, 0.3, 0.5, 0.7, 0.8, 0.9)

Pairs = list[tuple[Row, Row]]  # each English question with its translation
GoldSpans = dict[str, set[tuple[int, str]]]  # by question: each answer's start and text


class _TranslationSchema(QaSchema):
    answers_optional = True


def locate(options: LocateOptions) -> Result:
    overwrite = options.overwrite
    min_confidence = _MIN_CONFIDENCE[options.method] if options.min_confidence is None else options.min_confidence
    original = load(options.english, QA, default_lang="en", lang_option=None).require_gold().head(options.limit)
    translation = _load_translation(options.translated, options.lang and check_code(options.lang))
    gold = None if options.gold is None else load(options.gold, QA, translation.lang).require_gold()
    inputs = [*original.files, *translation.files, *(gold.files if gold else ())]
    inputs += [Path(options.corrections)] if options.corrections else []
    path = new_file(options.out, (".json",), overwrite, inputs)
    page = None if options.review is None else new_file(options.review, (".html", ".htm"), overwrite, inputs)
    pairs = _paired(original, translation, options)
    corrections = {} if options.corrections is None else read_corrections(Path(options.corrections), pairs)
    with collecting_notes() as notes:
        note(*original.notes)
        if gold and corrections:
            note("The accuracy includes the reviewer's corrections.")
        gold_spans = None if gold is None else _gold_spans(gold, pairs)
        if options.method == "paper":
            locator, settings = _paper_locator(options, translation, pairs)
        else:
            locator, settings = _best_locator(options, translation.lang)

    located = locate_answers(pairs, partial(_with_progress, locator))
    spans, counts = apply_corrections(located, corrections, min_confidence)
    questions = answered_questions(pairs, spans)
    kept = keep_confident(questions, min_confidence)
    settings = {"method": options.method, **settings}
    settings |= {"ignore_answers": options.ignore_answers, "min_confidence": min_confidence}
    document = squad_document(kept, original.version, [row["title"] for row in original.rows])
    review = counts if options.corrections else None
    header = {"lang": translation.lang, "locator": settings, "corrections": review}
    header |= derived(_step(settings, len(kept), len(questions), review), original, translation).as_field()
    write_json(path, header | document, indent=None, overwrite=overwrite)
    if page:
        html = review_page(located, corrections, (original.lang, translation.lang), min_confidence)
        write_text(page, html, overwrite=overwrite)
    return {
        "data": original.name,
        "version": original.version,
        "lang": translation.lang,
        "out": str(path),
        "review": page and str(page),
        "corrections": review,
        **settings,
        **_counts(kept, len(questions), gold_spans),
        "total": len(questions),
        "unanswerable": sum(question["is_impossible"] for question in kept),
        "answers": dict(Counter(answer["method"] for question in kept for answer in question["answers"])),
        "by_confidence": [
            {"min_confidence": least, **_counts(keep_confident(questions, least), len(questions), gold_spans)}
            for least in _THRESHOLDS
        ],
        "notes": notes,
    }


def _step(settings: Result, kept: int, total: int, review: Result | None) -> str:
    """What the dataset's card says of this command."""
    encoder = f" with {settings['encoder']['name']}" if "encoder" in settings else ""
    return (
        f"Answers were located by czest's method {settings['method']!r}{encoder}. {kept:,} of {total:,} questions "
        f"were kept, at a confidence of {settings['min_confidence']:g} or more."
    ) + (f" {REVIEWED.format(**review)}" if review else "")


def _load_translation(source: DataSource, lang: str | None) -> Data:
    data = load(source, _TranslationSchema(), lang, abstain=True)
    if lang and lang != data.lang:
        raise InputError(f"{data.name} is in the language {data.lang!r}, not {lang!r}.")
    return replace(data, lang=check_code(data.lang))


def _paired(english: Data, translation: Data, options: LocateOptions) -> Pairs:
    check_offsets(english.rows, english.name)
    ids = {row["id"] for row in english.rows}
    bare = {"answers": {"text": []}, "answers_translated": []} if options.ignore_answers else {}
    rows = [row | bare for row in translation.rows if not options.limit or row["id"] in ids]
    pairs = pair_rows(english.rows, rows, translation.name)
    check_characters({row[key] for pair in pairs for row in pair for key in ("title", "context", "question")})
    check_characters({query.translated for pair in pairs for query in queries(*pair)})
    return pairs


def _paper_locator(options: LocateOptions, translation: Data, pairs: Pairs) -> tuple[Locator, Result]:
    options.refuse("--method paper uses no encoder", "encoder", RuntimeOptions)
    if translation.lang != "cs":
        raise InputError("--method paper is for Czech only. Use --method best.")
    answers = [query.translated for pair in pairs for query in queries(*pair)]
    if answers and not any(answers):
        raise InputError(f"--method paper needs translated answers, and {translation.name} gives none.")
    analyzer = load_paper_analyzer(options.tagger)
    return partial(locate_by_roots, analyse=analyzer.tokens), {"analyzer": analyzer.name}


def _best_locator(options: LocateOptions, lang: str) -> tuple[Locator, Result]:
    with gc_paused():
        from .word_vectors import WordVectors  # imports torch

    if options.tagger is None and not _has_lemmas(lang):
        analyzer = Analyzer(lang)
        note(f"There are no lemmas for {lang!r}, so translated answers were compared by spelling alone.")
    else:
        analyzer = load_analyzer("lemma", lang, options.tagger)
    embed = WordVectors(options.encoder or ENCODER, options)
    encoder = embed.checkpoint.describe()
    if encoder.name != ENCODER:
        note(f"The locator's weights were fitted with {ENCODER}; with {encoder.label}, confidences may be off.")
    settings = {
        "analyzer": analyzer.name,
        "encoder": {"name": encoder.label, "revision": encoder.revision},
        "precision": embed.precision,
    }
    return partial(locate_by_alignment, embed=embed, analyzer=analyzer), settings


def _has_lemmas(lang: str) -> bool:
    try:
        dictionaries.check_language(lang)
    except InputError:
        return False
    return True


def _with_progress(locator: Locator, passages: Sequence[Passage]) -> Iterator[list[Location | None]]:
    with progress("Locating", len(passages), "paragraphs") as bar:
        for found in locator(passages):
            bar.update()
            yield found


def _gold_spans(gold: Data, pairs: Pairs) -> GoldSpans:
    check_offsets(gold.rows, gold.name)
    contexts = {row["id"]: row["context"] for row in gold.rows}
    if wrong := [row["id"] for _, row in pairs if contexts.get(row["id"]) != row["context"]]:
        raise InputError(f"{gold.name} lacks the translated paragraph of question {some_of(wrong)}.")
    spans = {
        row["id"]: set(zip(row["answers"]["answer_start"], row["answers"]["text"], strict=True)) for row in gold.rows
    }
    given = [(pair[0]["id"], query.translated) for pair in pairs for query in queries(*pair) if query.translated]
    if given and all(answer in {text for _, text in spans[key]} for key, answer in given):
        note(
            "The translated answers are the gold answers, so the accuracy is higher than answers translated on "
            "their own would give. --ignore-answers measures without them."
        )
    return spans


def _counts(kept: list[Row], total: int, gold: GoldSpans | None) -> Result:
    """Sizes and, with gold spans, the percentage of answerable questions whose first answer is one of them."""
    counts: Result = {"kept": len(kept), "kept_percent": 100 * len(kept) / total}
    if gold is not None:
        firsts = [(question["id"], question["answers"][0]) for question in kept if question["answers"]]
        right = sum((answer["answer_start"], answer["text"]) in gold[key] for key, answer in firsts)
        answerable = total - (len(kept) - len(firsts))
        counts["exact_of_all"] = 100 * right / answerable if answerable else None
        counts["exact_of_kept"] = 100 * right / len(firsts) if firsts else None
    return counts
