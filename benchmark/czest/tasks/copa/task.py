"""COPA as a task."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, ClassVar

from czest.base.notes import note
from czest.base.types import File, Result, Row
from czest.data.copa import COPA
from czest.data.dataset import Data
from czest.options.record import Command
from czest.options.shared import Match
from czest.runs.signature import signature_fields
from czest.tasks.task import OUTSIDE, PICKED_ON_TEST, Grades, Method, PairedTest, Scored, ScoredTask, method_of
from morph_squad import InputError

from .options import CopaEvalOptions, CopaTrainOptions

if TYPE_CHECKING:
    from czest.runs.record import EvalRecord
    from czest.runs.run import EvalRun
    from czest.tasks.options import ScoreOptions

_PAPERS = {"prompt": "paper", "norm": "token"}


class Copa(ScoredTask):
    name = "copa"
    title = "COPA"
    commands: ClassVar = {"eval": CopaEvalOptions, "train": CopaTrainOptions}
    pipeline_tag = "multiple-choice"
    auto_class = "AutoModelForMultipleChoice"
    schema = COPA
    measures: ClassVar = {"accuracy": "Accuracy"}
    extra_measures: ClassVar = {"consistent": "Consistent"}
    published_digits = 1
    gold_kind_name = "label"

    def gold_kind(self, row: Row) -> Hashable:
        return int(row["label"])

    def score(self, options: "ScoreOptions", data: Data) -> Scored:
        from .outside import score

        return score(options, data)

    def grade(self, run: "EvalRun", match: Match | None, tagger: File | None) -> Grades:
        from .accuracy import PREDICTIONS, score_picks

        data, signature = run.examples(COPA), run.record.signature
        if not data.has_gold:
            raise InputError(f"{run.folder} has no accuracy, because its data has no labels.")
        items = {item["idx"]: item for item in data.rows}
        try:
            picks = {row["idx"]: row.get("by_order") or [row["prediction"]] for row in run.rows(PREDICTIONS)}
            scores = score_picks([picks[key] for key in items], data.rows)
        except (AttributeError, KeyError, TypeError):
            raise InputError(f"{run.folder / PREDICTIONS} lacks a prediction for some item.") from None
        rows = scores.pop("per_question")
        predictions = {row["id"]: row["prediction"] for row in rows}
        by_example = {row["id"]: {name: row[name] for name in self.measures_of(row)} for row in rows}
        scores = run.record.scores | scores
        return self.as_recorded(Grades(run, items, predictions, by_example, scores, {}, [], signature))

    def check_comparable(self, a: "EvalRun", b: "EvalRun", *, rescored: bool) -> None:
        """A signature tells how the choice was made. Accuracy means the same under all of them."""
        first, second = signature_fields(a.record.signature), signature_fields(b.record.signature)
        if differing := sorted(name for name in first | second if first.get(name) != second.get(name)):
            note(f"The runs also differ in {', '.join(differing)}; their choices were compared.")

    def method(self, record: "EvalRecord") -> Method:
        if record.model.origin == "outside":
            norm = record.settings.get("norm")
            return Method([OUTSIDE, f"norm {norm}"] if norm else [OUTSIDE], is_papers=False)
        settings, scorer = record.settings, record.settings.get("scorer")
        unusual = [f"{name} {settings[name]}" for name in _PAPERS if settings.get(name) not in (None, _PAPERS[name])]
        unusual += ["by replies"] if scorer == "generate" else []
        unusual += ["own wording"] if settings.get("wording") else []
        method = method_of(settings, scorer in ("causal", "generate"), unusual)
        if prefix := settings.get("prefix"):
            method.labels.append(f"prefix {prefix}")
        if on_test := settings.get("picked_on") == "test":
            method.labels.append(PICKED_ON_TEST)
        is_baseline = settings.get("prompt") == "premise-free"
        return method._replace(has_prefix=bool(prefix), is_baseline=is_baseline, is_picked_on_test=on_test)

    def baseline(self, scores: Result) -> tuple[str, float] | None:
        return "Chance", scores["chance"]

    def paired_test(self, differences: Sequence[float], rows: Sequence[Row]) -> PairedTest:
        """McNemar's exact test where items are right or wrong, and else the permutation test that generalises it."""
        from morph_squad.intervals import difference_interval
        from morph_squad.resampling import DEFAULT_SEED, sign_flip_p_value

        items = range(len(differences))
        ci = difference_interval(differences, items)
        if not set(differences) <= {-100, 0, 100}:
            return PairedTest("permutation by item", sign_flip_p_value(differences, items, DEFAULT_SEED), ci)
        gains, losses = differences.count(100), differences.count(-100)
        changed, ways, tail = gains + losses, 1, 0
        for count in range(min(gains, losses) + 1):
            tail += ways
            ways = ways * (changed - count) // (count + 1)
        return PairedTest("exact McNemar", min(1.0, 2 * tail / 2**changed), ci)

    def browser_examples(self, graded: Sequence[Grades]) -> Result:
        from czest.data.copa import choices
        from czest.tasks.browser import distinct_answers, shown_replies

        examples = [
            {
                "id": key,
                "title": item["question"],
                "question": item["premise"],
                "choices": choices(item),
                "label": item["label"],
                **distinct_answers([(g.predictions[key], round(g.by_example[key]["accuracy"])) for g in graded]),
            }
            for key, item in graded[0].examples.items()
        ]
        replies = [shown_replies(each, "idx") for each in graded]
        return {"lang": graded[0].run.record.data.lang, "paragraphs": [], "examples": examples, "replies": replies}

    def smoke(self, options: Command) -> tuple[str, str, dict[str, object]]:
        if isinstance(options, CopaTrainOptions):
            several = options.protocol or (options.seeds or 1) > 1
            return "bert", "base", {"seeds": 2, "ensemble": min(2, options.ensemble)} if several else {}
        assert isinstance(options, CopaEvalOptions)
        if options.mode == "generate":
            return "gpt2", "causal", {"chat": None, "max_new_tokens": 2}
        picks = options.sweep_tags and options.pick_on == "validation"
        return "gpt2", "causal", {"validation": "sample_copa"} if picks else {}
