"""The steps that every evaluation shares, from its arguments to its folder."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from czest.base.outputs import check_not_input
from czest.base.storage import user_path
from czest.data.dataset import Data
from czest.data.language import with_language
from czest.models.checkpoint import find_model
from czest.models.precision import device_name
from czest.models.workers import current_workers
from czest.runs.folder import EXAMPLES, RUN_FILES, Stopwatch, check_free, new_result, summary, write_run
from morph_squad import InputError


def refuse_options(model_is: str, **given: Any) -> None:
    """An option that would be ignored is an error: its user believes that it shaped the score."""
    if names := [f"--{name.replace('_', '-')}" for name, value in given.items() if value]:
        raise InputError(f"{', '.join(names)} cannot be used here: {model_is}.")


def check_translator(data: Data, translator: str | None) -> None:
    if data.lang == "en":
        refuse_options(f"{data.name} is in English already", translator=translator)


class Evaluation:
    """One model on one split. Create it before the work, add to its `notes`, and `finish` it after."""

    def __init__(
        self, model: str | PathLike[str], data: Data, out: str | PathLike[str] | None, overwrite: bool
    ) -> None:
        self.clock = Stopwatch()
        self._out, self._overwrite = out, overwrite
        self.spare(data)
        check_free(out, overwrite)
        self.data = data
        self.model = find_model(model)
        self.workers = current_workers()
        self.notes = list(data.notes)
        seen = self.model.trained_on()
        if seen.marks and (shared := sum(seen.holds(data.rows))):
            how = "" if shared == sum(map(seen.has_text, data.rows)) else ", counting translations and other wordings"
            self.notes.append(f"The model was trained on {shared:,} of the {len(data.rows):,} scored examples{how}.")

    def spare(self, *inputs: Data | None) -> None:
        """Refuse a folder in which the run would replace a file of these."""
        if self._out is not None:
            for name in RUN_FILES:
                check_not_input(user_path(self._out) / name, [file for data in inputs if data for file in data.files])

    def in_english(self, data: Data, translator: str) -> Data:
        """The data as the model should read it when it is evaluated through translation."""
        from czest.translation.pivot import to_english

        if data.lang == "en":  # few-shot examples may be
            return data
        translated = self.workers.on_main(lambda: to_english(data, translator))
        self.notes += translated.notes[len(data.notes) :]
        return translated

    def finish(self, scores: dict[str, Any], settings: dict[str, Any], files: Mapping[str, Any]) -> dict[str, Any]:
        """Write the run's folder, and return its summary."""

        def write() -> dict[str, Any]:
            result = new_result(
                self.data.task,
                "eval",
                scores=scores,
                signature=scores["signature"],
                model=self.model.describe(),
                data=self.data.describe(),
                settings=settings,
                notes=self.notes,
                hardware={"device": device_name(self.workers.device), "processes": self.workers.size},
                timings=self.clock.timings(),
            )
            examples = with_language(self.data.rows, self.data.lang)
            return summary(result, write_run(self._out, self._overwrite, result, {EXAMPLES: examples, **files}))

        return self.workers.on_main(write)
