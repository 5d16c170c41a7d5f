"""COPA as a task."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, ClassVar

from czest.base.notes import note
from czest.base.types import File, Result, Row
from czest.data.copa import COPA
from czest.options.record import Command
from czest.options.shared import Match
from czest.runs.signature import signature_fields
from czest.tasks.task import PICKED_ON_TEST, Grades, Method, PairedTest, ScoredTask, distinct_answers
from morph_squad import InputError

from .options import CopaEvalOptions, CopaTrainOptions

if TYPE_CHECKING:
    from czest.runs.record import EvalRecord
    from czest.runs.run import EvalRun


class Copa(ScoredTask):
    name = "copa"
    title = "COPA"
    commands: ClassVar = {"eval": CopaEvalOptions, "train": CopaTrainOptions}
    pipeline_tag = "multiple-choice"
    auto_class = "AutoModelForMultipleChoice"
    schema = COPA
    measures: ClassVar = {"accuracy": "Accuracy"}
    published_digits = 1
    gold_kind_name = "label"

    def gold_kind(self, row: Row) -> Hashable:
        return int(row["label"])

    def grade(self, run: "EvalRun", match: Match | None, tagger: File | None) -> Grades:
        from .accuracy import accuracy_scores

        data, signature = run.examples(COPA), run.record.signature
        if not data.has_gold:
            raise InputError(f"{run.folder} has no accuracy, because its data has no labels.")
        items = {item["idx"]: item for item in data.rows}
        try:
            predictions = {row["idx"]: row["prediction"] for row in run.rows("predictions.jsonl")}
            chosen = [predictions[key] for key in items]
        except (KeyError, TypeError):
            raise InputError(f"{run.folder / 'predictions.jsonl'} lacks a prediction for some item.") from None
        by_example = {key: {"accuracy": 100.0 * (predictions[key] == item["label"])} for key, item in items.items()}
        scores = {**accuracy_scores(chosen, data.rows), "signature": signature}
        return self.as_recorded(Grades(run, items, predictions, by_example, scores, {}, [], signature))

    def check_comparable(self, a: "EvalRun", b: "EvalRun", *, rescored: bool) -> None:
        """A signature tells how the choice was made. Accuracy means the same under all of them."""
        first, second = signature_fields(a.record.signature), signature_fields(b.record.signature)
        if differing := sorted(name for name in first | second if first.get(name) != second.get(name)):
            note(f"The runs also differ in {', '.join(differing)}; their choices were compared.")

    def method(self, record: "EvalRecord") -> Method:
        settings = record.settings
        shots, prefix = int(str(settings.get("shots") or 0)), settings.get("prefix")
        labels = [f"{shots or 'zero'}-shot"] if settings.get("scorer") == "causal" else []
        if translator := settings.get("translator"):
            labels.append(f"translated by {translator}")
        unusual = [
            f"{name} {settings[name]}"
            for name, papers in (("prompt", "paper"), ("norm", "token"))
            if settings.get(name) not in (None, papers)
        ]
        labels += unusual
        if prefix:
            labels.append(f"prefix {prefix}")
        if on_test := settings.get("picked_on") == "test":
            labels.append(PICKED_ON_TEST)
        is_baseline = settings.get("prompt") == "premise-free"
        return Method(labels, shots, bool(translator), bool(prefix), not unusual, is_baseline, on_test)

    def baseline(self, scores: Result) -> tuple[str, float] | None:
        return "Chance", scores["chance"]

    def paired_test(self, differences: Sequence[float], rows: Sequence[Row]) -> PairedTest:
        """McNemar's exact test, with Bonett and Price's interval, which holds up when few items differ."""
        from morph_squad.intervals import difference_interval

        gains, losses = differences.count(100), differences.count(-100)
        changed, ways, tail = gains + losses, 1, 0
        for count in range(min(gains, losses) + 1):
            tail += ways
            ways = ways * (changed - count) // (count + 1)
        ci = difference_interval(sorted(differences, reverse=True), range(len(differences)))
        return PairedTest("exact McNemar", min(1.0, 2 * tail / 2**changed), ci)

    def browser_examples(self, graded: Sequence[Grades]) -> Result:
        from czest.data.copa import choices

        examples = [
            {
                "id": key,
                "title": item["question"],
                "question": item["premise"],
                "choices": choices(item),
                "label": item["label"],
                **distinct_answers([(g.predictions[key], int(g.by_example[key]["accuracy"] > 0)) for g in graded]),
            }
            for key, item in graded[0].examples.items()
        ]
        return {"lang": graded[0].run.record.data.lang, "morphology": False, "paragraphs": [], "examples": examples}

    def smoke(self, options: Command) -> tuple[str, str, dict[str, object]]:
        if isinstance(options, CopaTrainOptions):
            several = options.protocol or (options.seeds or 1) > 1
            return "bert", "base", {"seeds": 2, "ensemble": min(2, options.ensemble)} if several else {}
        assert isinstance(options, CopaEvalOptions)
        picks = options.sweep_tags and options.pick_on == "validation"
        return "gpt2", "causal", {"validation": "sample_copa"} if picks else {}
