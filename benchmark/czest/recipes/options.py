"""The options of `run` and `demo`."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from czest.base.types import File, Result
from czest.options.record import Argument, Command, Option
from czest.options.shared import OverwriteOption


@dataclass(frozen=True)
class RecipeOptions(Command):
    """Run a recipe's experiments, and report them. Repeat the command to resume.

    A run that fails does not stop the others. Returns `runs` with the `status` of each, the names that `failed`, and
    the `reports`.
    """

    examples = ("czech_table2 --dry-run", "czech_table2 --only 'xlmr-base-v1.1-*' --out runs/table2")
    recipe: Annotated[File, Argument("A TOML file, czech_table2, or estcopa_table4 to estcopa_table7.", "RECIPE")]
    out: Annotated[File | None, Option("The folder for the runs and the report. Default: runs/RECIPE.", "DIR")] = None
    _: KW_ONLY
    only: Annotated[
        str | Sequence[str], Option("Only the runs with such a name, and the trainings that they need.", "PATTERN")
    ] = ()
    models: Annotated[Mapping[str, File] | None, Option("Swap one of its models.", "NAME=MODEL", ("--model",))] = None
    data: Annotated[
        Mapping[str, File] | None, Option("A local copy of a dataset, as NAME[:CONFIG[:SPLIT]]=PATH.", "NAME=PATH")
    ] = None
    values: Annotated[Mapping[str, object] | None, Option("Change a value or option.", "NAME=VALUE", ("--set",))] = None
    dry_run: Annotated[bool, Option("Check the recipe and list its runs.")] = False
    smoke: Annotated[bool, Option("Run the plan on tiny models and the sample, offline.")] = False

    def run(self) -> Result:
        from .running import run_recipe

        return run_recipe(self)


@dataclass(frozen=True)
class DemoOptions(Command):
    """Try the metric and two small models on the embedded sample. No dataset is downloaded.

    Returns the results under `matches`, `qa` and `copa`, and the path of their `report`.
    """

    examples = ("", "--out runs/demo")
    out: Annotated[File | None, Option("A folder for the runs. Default: new ones under runs/.", "DIR")] = None
    overwrite: OverwriteOption = False

    def run(self) -> Result:
        from .demo import demo

        return demo(self)
