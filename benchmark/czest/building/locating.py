"""`czest locate`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any

from czech_squad.aligning_locator import locate_by_alignment
from czech_squad.construction import keep_confident, locate_answers, pair_rows, queries, squad_document
from czech_squad.locating import Location, Locator, Passage
from czech_squad.paper_locator import locate_by_roots
from czech_squad.squad_format import check_offsets
from czest.base.gc import gc_paused
from czest.base.outputs import new_file
from czest.base.progress import progress
from czest.base.storage import user_path, write_json, write_text
from czest.data.dataset import Data, Row
from czest.data.language import check_language
from czest.data.loading import DEFAULT_LANG, Spec, load_data
from czest.data.qa_rows import read_questions, require_gold
from czest.data.texts import check_characters, checked
from czest.translation.addresses import public_model
from czest.translation.languages import check_code
from morph_squad import Analyzer, InputError, dictionaries, load_analyzer, load_paper_analyzer
from morph_squad.errors import some_of

from .review import review_page

ENCODER = "google-bert/bert-base-multilingual-cased"
_DOUBTFUL = 0.3
THRESHOLDS = (0.0, _DOUBTFUL, 0.5, 0.7, 0.8, 0.9)

Source = str | PathLike[str] | None


def locate(
    english: Spec,
    translated: Spec,
    out: str | PathLike[str],
    method: str = "best",
    lang: str | None = None,
    tagger: Source = None,
    *,
    min_confidence: float | None = None,
    encoder: str | None = None,
    precision: str = "auto",
    ignore_answers: bool = False,
    review: Source = None,
    gold: Spec | None = None,
    limit: int | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Find each English answer in its translated paragraph, and write the dataset as SQuAD JSON.

    Answers under `min_confidence` are dropped: by default 0.3 for `best`, and none for `paper`. `review` names an
    HTML page of the spans to write. Returns `kept` and `total`, and how many questions each confidence would keep.
    With `gold`, the same questions with known spans, it also says how many are exactly right.
    """
    if method not in ("best", "paper"):
        raise InputError(f"Unknown method {method!r}; choose best or paper.")
    if min_confidence is None:
        min_confidence = _DOUBTFUL if method == "best" else 0.0
    if not 0 <= min_confidence <= 1:
        raise InputError(f"--min-confidence runs from 0 to 1; {min_confidence} is outside that.")
    original = require_gold(load_data(english, "qa", default_lang="en", lang_option=None)).head(limit)
    translation = _load_translation(translated, lang and check_code(lang))
    known = None if gold is None else require_gold(load_data(gold, "qa", translation.lang))
    path = new_file(out, (".json",), overwrite, [*original.files, *translation.files, *(known.files if known else ())])
    page = None if review is None else new_file(review, (".html", ".htm"), overwrite)
    if limit:
        ids = {row["id"] for row in original.rows}
        translation = replace(translation, rows=[row for row in translation.rows if row["id"] in ids])
    check_offsets(original.rows, original.name)
    bare = {"answers": {"text": []}, "answers_translated": []} if ignore_answers else {}
    pairs = pair_rows(original.rows, [row | bare for row in translation.rows], translation.name)
    check_characters(_texts(pairs))
    gold_spans = None if known is None else _gold_spans(known, pairs)
    notes = list(original.notes)
    if gold_spans and _is_given_gold(pairs, gold_spans):
        notes.append(
            "The translated answers are the gold answers, so the accuracy is higher than answers translated on "
            "their own would give. --ignore-answers measures without them."
        )
    if method == "paper":
        _check_paper_input(pairs, translation, encoder)
        locator, settings = _paper_locator(tagger)
    else:
        locator, settings = _best_locator(translation.lang, tagger, encoder or ENCODER, precision, notes)

    questions = locate_answers(pairs, partial(_with_progress, locator))
    kept = keep_confident(questions, min_confidence)
    settings = {"method": method, **settings, "ignore_answers": ignore_answers, "min_confidence": min_confidence}
    document = squad_document(kept, original.version, [row["title"] for row in original.rows])
    write_json(path, {"lang": translation.lang, "locator": settings, **document}, indent=None, overwrite=overwrite)
    if page:
        write_text(page, review_page(questions, translation.lang, min_confidence), overwrite=overwrite)
    return {
        "data": original.name,
        "version": original.version,
        "lang": translation.lang,
        "out": str(path),
        "review": page and str(page),
        **settings,
        **_counts(kept, len(questions), gold_spans),
        "total": len(questions),
        "unanswerable": sum(question["is_impossible"] for question in kept),
        "answers": dict(Counter(answer["method"] for question in kept for answer in question["answers"])),
        "by_confidence": [
            {"min_confidence": least, **_counts(keep_confident(questions, least), len(questions), gold_spans)}
            for least in THRESHOLDS
        ],
        "notes": notes,
    }


@gc_paused()
def _load_translation(spec: Spec, lang: str | None) -> Data:
    """As `load_data`, but a SQuAD JSON file may leave answers out, and `lang` must not contradict the data."""
    if not isinstance(spec, Data) and (path := user_path(spec)).suffix.lower() == ".json" and path.is_file():
        questions = read_questions(path, answers_optional=True)
        if not (declared := questions.lang or lang):
            declared = DEFAULT_LANG["qa"]
            check_language(questions.rows, declared, str(spec), "Pass --lang {lang}.")
        data = checked(Data(str(spec), "qa", questions.rows, declared, files=(path,)))
    else:
        data = load_data(spec, "qa", lang, abstain=True)  # a translation may leave answers blank
    if lang and lang != data.lang:
        raise InputError(f"{data.name} is in the language {data.lang!r}, not {lang!r}.")
    return replace(data, lang=check_code(data.lang))


def _texts(pairs: list[tuple[Row, Row]]) -> set[str]:
    rows = [row for pair in pairs for row in pair]
    answers = {query.translated for pair in pairs for query in queries(*pair)}
    return answers | {row[key] for row in rows for key in ("title", "context", "question")}


def _check_paper_input(pairs: list[tuple[Row, Row]], translation: Data, encoder: str | None) -> None:
    if translation.lang != "cs" or encoder:
        raise InputError("--method paper is for Czech only, and uses no encoder. Use --method best.")
    wanted = [(pair[0]["id"], queries(*pair)) for pair in pairs if pair[0]["answers"]["text"]]
    if wanted and not any(query.translated for _, answers in wanted for query in answers):
        raise InputError(f"--method paper needs translated answers, and {translation.name} gives none.")


def _paper_locator(tagger: Source) -> tuple[Locator, dict[str, Any]]:
    analyzer = load_paper_analyzer(tagger)
    return partial(locate_by_roots, analyse=analyzer.tokens), {"analyzer": analyzer.name}


def _best_locator(
    lang: str, tagger: Source, encoder: str, precision: str, notes: list[str]
) -> tuple[Locator, dict[str, Any]]:
    from .word_vectors import WordVectors  # imports torch

    if tagger is None and not _has_lemmas(lang):
        analyzer = Analyzer(lang)
        notes.append(f"There are no lemmas for {lang!r}, so translated answers were compared by spelling alone.")
    else:
        analyzer = load_analyzer("lemma", lang, tagger)
    if encoder != ENCODER:
        notes.append(f"The locator's weights were fitted with {ENCODER}; with {encoder}, confidences may be off.")
    embed = WordVectors(encoder, precision)
    settings = {
        "analyzer": analyzer.name,
        "encoder": public_model(embed.model.describe()),
        "precision": "bf16" if embed.bf16 else "float32",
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


def _gold_spans(gold: Data, pairs: list[tuple[Row, Row]]) -> dict[str, set[tuple[int, str]]]:
    check_offsets(gold.rows, gold.name)
    contexts = {row["id"]: row["context"] for row in gold.rows}
    if wrong := [row["id"] for _, row in pairs if contexts.get(row["id"]) != row["context"]]:
        raise InputError(f"{gold.name} lacks the translated paragraph of question {some_of(wrong)}.")
    return {
        row["id"]: set(zip(row["answers"]["answer_start"], row["answers"]["text"], strict=True)) for row in gold.rows
    }


def _is_given_gold(pairs: list[tuple[Row, Row]], gold: dict[str, set[tuple[int, str]]]) -> bool:
    given = [(pair[0]["id"], query.translated) for pair in pairs for query in queries(*pair) if query.translated]
    return bool(given) and all(answer in {text for _, text in gold[key]} for key, answer in given)


def _counts(kept: list[Row], total: int, gold: dict[str, set[tuple[int, str]]] | None) -> dict[str, Any]:
    """Sizes and, with gold spans, the percentage of answerable questions whose first answer is one of them."""
    counts: dict[str, Any] = {"kept": len(kept), "kept_percent": 100 * len(kept) / total}
    if gold is not None:
        firsts = [(question["id"], question["answers"][0]) for question in kept if question["answers"]]
        right = sum((answer["answer_start"], answer["text"]) in gold[key] for key, answer in firsts)
        answerable = total - (len(kept) - len(firsts))
        counts["exact_of_all"] = 100 * right / answerable if answerable else None
        counts["exact_of_kept"] = 100 * right / len(firsts) if firsts else None
    return counts
