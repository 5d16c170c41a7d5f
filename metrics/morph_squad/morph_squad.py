"""The `evaluate` module. The config name picks the match: `evaluate.load(morph_squad.PATH, "lemma")`."""

import inspect
import json
from itertools import zip_longest
from typing import Any

import datasets
import evaluate

# evaluate copies only the files that this script itself imports from, so every module is named here.
# It takes a comment at the end of an import for an address, hence the exemption for the whole file.
# ruff: noqa: F401
from .analyzers import Analyzer
from .clauses import Token
from .containment import Judge
from .czech import czech_lemmas
from .declension import Paradigm
from .derinet import DeriNet
from .dictionaries import listed
from .download import fetch
from .endings import Endings
from .errors import InputError
from .grading import Grade
from .intervals import score_interval
from .language_check import check_default_language
from .languages import Language
from .lemmas import Lemmatizer
from .lindat import fetch_item
from .loading import DEFAULT_LANGUAGE, check_settings
from .matchers import Matcher
from .mentions import find_mentions
from .numerals import read_numeral
from .overlap import pair_words
from .paper import PaperAnalyzer
from .quantities import Quantities
from .resampling import sign_flip_p_value
from .rows import read_predictions, read_references
from .scoring import score
from .tagger_analyzer import TaggerAnalyzer
from .tagger_files import find_tagger
from .tagging import Tagger
from .version import __version__
from .wording import Wording
from .words import Word

_OPTIONS = frozenset(inspect.signature(score).parameters) - {"predictions", "references", "match"}
_LOAD_ARGUMENTS = frozenset(inspect.signature(evaluate.EvaluationModule.__init__).parameters) - {"self", "kwargs"}

_INPUTS = f"""
Args:
    predictions: rows with `id`, `prediction_text` and optionally `no_answer_probability`, or `{{id: text}}`.
    references: rows with `id`, `answers` and optionally `title`, `context` and `question`; other columns are ignored.
    {", ".join(sorted(_OPTIONS))}: as in `morph_squad.score`; `evaluate.load` takes them too.
Returns:
    The keys of `squad` and `squad_v2`, `missing`, `always_abstain`, `signature`, and 95% intervals as
    `exact_ci_low`, `exact_ci_high`, `f1_ci_low` and `f1_ci_high`, with their `ci_unit`.
"""


class MorphSquad(evaluate.Metric):
    """Exact match and F1 for extractive QA that forgive inflection and nothing else."""

    def __init__(self, config_name: str | None = None, **kwargs: Any) -> None:
        _refuse_unknown(kwargs, _OPTIONS | _LOAD_ARGUMENTS)
        self._options = {name: value for name, value in kwargs.items() if name in _OPTIONS and value is not None}
        match = "lemma" if config_name in (None, "default") else str(config_name)
        check_settings(match, self._options.get("lang", DEFAULT_LANGUAGE), kwargs.get("tagger"), kwargs.get("derinet"))
        super().__init__(match, **{name: value for name, value in kwargs.items() if name in _LOAD_ARGUMENTS})

    def _info(self) -> evaluate.MetricInfo:
        # Rows are stored as JSON: typed columns would fix one row shape, and cast bad values instead of refusing.
        row = datasets.Value("string")
        return evaluate.MetricInfo(
            description=MorphSquad.__doc__,
            citation="",
            inputs_description=_INPUTS,
            features=datasets.Features({"predictions": row, "references": row}),
        )

    def add(self, *, prediction: Any = None, reference: Any = None, **kwargs: Any) -> None:
        """Add one prediction and one reference."""
        # evaluate.combine passes the single rows under the plural names.
        prediction, reference = kwargs.pop("predictions", prediction), kwargs.pop("references", reference)
        self.add_batch(predictions=[prediction], references=[reference], **kwargs)

    def add_batch(self, *, predictions: Any = None, references: Any = None, **kwargs: Any) -> None:
        """Add predictions and references. They are joined by id, so their number and order may differ."""
        _refuse_unknown(kwargs, frozenset({"predictions", "references"}))
        predicted = [
            json.dumps({"id": key, "prediction_text": text, "no_answer_probability": probability})
            for key, text, probability in read_predictions(predictions).values()
        ]
        wanted = [json.dumps(question._asdict()) for question in read_references(references)]
        rows = list(zip_longest(predicted, wanted, fillvalue=""))
        super().add_batch(predictions=[row[0] for row in rows], references=[row[1] for row in rows])

    def compute(self, *, predictions: Any = None, references: Any = None, **kwargs: Any) -> Any:
        """Score the rows given here and those added before."""
        _refuse_unknown(kwargs, _OPTIONS)
        if predictions is None and references is None and self.writer is None and self.num_process == 1:
            raise InputError("there is nothing to score: pass predictions and references, or add them first")
        return super().compute(predictions=predictions, references=references, **kwargs)

    def _compute(self, predictions: list[str], references: list[str], **options: Any) -> dict[str, Any]:
        predicted, wanted = ([json.loads(row) for row in rows if row] for rows in (predictions, references))
        result = score(predicted, wanted, self.config_name, **(self._options | options))
        # Trainer.log_metrics cannot print a nested value.
        for measure, (low, high) in result.pop("ci").items():
            result[f"{measure}_ci_low"], result[f"{measure}_ci_high"] = low, high
        return result


def _refuse_unknown(keywords: dict[str, Any], known: frozenset[str]) -> None:
    if unknown := sorted(keywords.keys() - known):
        raise InputError(f"unknown keyword {', '.join(unknown)}; choose from {', '.join(sorted(known))}")
