"""Reading comprehension as a task."""

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from czest.base.types import File, Result, Row
from czest.data.dataset import Data
from czest.data.qa import QA
from czest.options.record import Command
from czest.options.shared import FewShotOptions, Match
from czest.tasks.task import OUTSIDE, Grades, Method, PairedTest, Scored, ScoredTask, method_of
from morph_squad import InputError

from .options import GenerativeOptions, QaEvalOptions, QaTrainOptions

if TYPE_CHECKING:
    from czest.runs.record import EvalRecord
    from czest.runs.run import EvalRun
    from czest.tasks.options import ScoreOptions

# The parts of a signature that the user chose. The rest give the scorer's version, or how replies were read.
_CHOSEN = ("match", "lang", "analyzer", "script", "threshold")


class Qa(ScoredTask):
    name = "qa"
    title = "Reading comprehension"
    commands: ClassVar = {"eval": QaEvalOptions, "train": QaTrainOptions}
    pipeline_tag = "question-answering"
    auto_class = "AutoModelForQuestionAnswering"
    schema = QA
    measures: ClassVar = {"exact": "Exact match", "f1": "F1"}
    extra_measures: ClassVar = {"contains": "Contains"}
    published_digits = 2
    gold_kind_name = "answerability"

    def gold_kind(self, row: Row) -> Hashable:
        return bool(row["answers"]["text"])

    def score(self, options: "ScoreOptions", data: Data) -> Scored:
        from .outside import score

        return score(options, data)

    def grade(self, run: "EvalRun", match: Match | None, tagger: File | None) -> Grades:
        from .grading import grade

        grades = grade(run, match, tagger)
        return grades if match else self.as_recorded(grades, " Pass --match to score its predictions anew.")

    def scorer(self, record: "EvalRecord") -> Mapping[str, str]:
        from .grading import scorer_fields

        return scorer_fields(record.signature)

    def check_comparable(self, a: "EvalRun", b: "EvalRun", *, rescored: bool) -> None:
        first, second = self.scorer(a.record), self.scorer(b.record)
        differing = {name for name in _CHOSEN if first.get(name) != second.get(name)}
        if not (a.record.settings.get("tagger") or b.record.settings.get("tagger")):
            differing -= {"analyzer"}  # both are graded here by the match's own
        if a.record.data.hash != b.record.data.hash:
            differing -= {"script"}
            if "lang" in differing:
                official = {first["match"], second["match"]} == {"squad", "paper"}
                differing -= {"lang", "analyzer", *(["match"] if official else [])}
        elif "lang" in differing:
            raise InputError(f"{a.folder} and {b.folder} took the same data to be in different languages.")
        if differing and not rescored:
            raise InputError(
                f"The runs have different signatures: {a.folder} has {a.record.signature}, but {b.folder} has "
                f"{b.record.signature}. Pass --match to score their saved predictions alike."
            )

    def papers_match(self, lang: str) -> Match:
        return "paper" if lang == "cs" else "squad"

    def method(self, record: "EvalRecord") -> Method:
        if record.model.origin == "outside":
            return Method([OUTSIDE], is_papers=False)
        settings = record.settings
        prompt, threshold = settings.get("prompt"), settings.get("null_threshold", 0)
        method = method_of(settings, settings.get("shots") is not None)
        if threshold:
            method.labels.append(f"null threshold {threshold}")
        way_out = prompt["no_answer"] if isinstance(prompt, Mapping) else threshold
        if must_answer := way_out is None and record.data.version == "2.0":
            method.labels.append("made to answer")
        return method._replace(is_papers=not (prompt or must_answer))

    def baseline(self, scores: Result) -> tuple[str, float] | None:
        return ("Always abstaining", scores["always_abstain"]) if scores["always_abstain"] else None

    def units(self, rows: Sequence[Row]) -> tuple[str, list[Hashable]]:
        from morph_squad.intervals import choose_units

        return choose_units([row.get("title") for row in rows], [row.get("context") for row in rows])

    def paired_test(self, differences: Sequence[float], rows: Sequence[Row]) -> PairedTest:
        """The scorer's own test and interval, on differences that may come from two languages' gold answers."""
        from morph_squad.intervals import difference_interval
        from morph_squad.resampling import DEFAULT_SEED, is_permuted, paired_p_value

        name, units = self.units(rows)
        p_value, ci = paired_p_value(differences, units, DEFAULT_SEED), difference_interval(differences, units)
        return PairedTest(f"permutation by {name}" if is_permuted(units) else f"Student's by {name}", p_value, ci)

    def browser_examples(self, graded: Sequence[Grades]) -> Result:
        from .browser import browser_examples

        return browser_examples(graded)

    def smoke(self, options: Command) -> tuple[str, str, dict[str, object]]:
        assert isinstance(options, QaEvalOptions | QaTrainOptions)
        match = "lemma" if options.match in ("root", "paper") else options.match
        changes: dict[str, object] = {"tagger": None, "match": match}
        if isinstance(options, QaTrainOptions):
            return "bert", "base", changes
        changes |= {"back_translator": None, "chat": None}
        if options.changed(GenerativeOptions, FewShotOptions):
            return "gpt2", "causal", changes | {"max_new_tokens": 2}
        return "bert", "qa", changes
