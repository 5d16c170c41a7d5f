"""The steps that every evaluation shares, from its options to its folder."""

from collections.abc import Mapping

from czest.base.notes import note
from czest.base.types import Result
from czest.data.dataset import Data, DataRecord
from czest.data.loading import pick_shots
from czest.models.backends import open_backend
from czest.options.record import Options
from czest.options.shared import EvalOptions
from czest.runs.folder import Stopwatch, check_free, save_evaluation
from czest.runs.record import EvalRecord
from czest.translation import pivot

# A record has these by their content, and not by the names that the user gave.
_INPUTS = ("model", "data", "lang", "shots_from", "translator")


class Evaluation:
    """One model on one split. Create it before the work and `finish` it after, both inside `collecting_notes`."""

    def __init__(self, options: EvalOptions, whole: Data) -> None:
        self.clock, self.options, self._whole = Stopwatch(), options, whole
        self.data = options.part_of(whole)
        self._other_data: dict[str, DataRecord] = {}
        if whole.lang == "en":
            options.refuse(f"{whole.name} is in English already", "translator")
        if options.out:
            check_free(options.out, options.overwrite, whole.files)
        self.backend = open_backend(options)
        note(*self.data.notes)
        seen = self.backend.trained_on()
        # A translation shows in the whole set's order of examples, which a part may be too short for.
        if seen.marks and (shared := sum(seen.holds(self.data, whole))):
            how = "" if shared == sum(seen.holds_text(self.data)) else ", counting translations and other wordings"
            note(f"The model was trained on {shared:,} of the {len(self.data.rows):,} scored examples{how}.")

    def add_input(self, option: str, data: Data) -> Data:
        """Record data that shapes the result beside the scored data."""
        if self.options.out:
            check_free(self.options.out, self.options.overwrite, data.files)
        self._other_data[option] = data.describe()
        return data

    def shots(self, abstain: bool | None = None) -> Data | None:
        options = self.options
        found = pick_shots(options.shots, options.shots_from, options.data, self._whole, options.seed, abstain)
        return found and self.add_input("shots_from", found)

    def as_shown(self, data: Data) -> Data:
        """The data as the model reads it: in English if there is a translator."""
        translator = self.options.translator
        if not translator or data.lang == "en":  # few-shot examples may be English already
            return data
        return self.backend.workers.on_main(lambda: pivot.to_english(data, translator, self.options))

    def settings(self, *unused: type[Options] | str) -> dict[str, object]:
        """The options, less those that did not apply."""
        left_out = self.options.settings(*_INPUTS, *unused)
        if self.options.sample:
            left_out.pop("seed", None)
        return {name: value for name, value in self.options.settings().items() if name not in left_out}

    def finish(
        self, scores: Result, settings: Mapping[str, object], files: Mapping[str, object], notes: list[str]
    ) -> Result:
        """Write the run's folder, and return its summary. The rows under `per_question` are only returned."""
        scores = dict(scores)
        rows = scores.pop("per_question", None)

        def write() -> Result:
            record = EvalRecord(
                task=self.data.task,
                name=self.options.name,
                scores=scores,
                signature=scores["signature"],
                model=self.backend.describe(),
                data=self.data.describe(),
                other_data=self._other_data,
                settings=settings,
                notes=notes,
                hardware=self.backend.hardware(),
                timings=self.clock.timings(),
            )
            return save_evaluation(self.options.out, self.options.overwrite, record, self.data, files)

        result = self.backend.workers.on_main(write)
        self.backend.finish()
        return result | ({"per_question": rows} if self.options.per_question else {})
