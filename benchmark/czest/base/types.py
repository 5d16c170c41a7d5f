"""Names for plain values."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

File = str | os.PathLike[str]
Json: TypeAlias = Mapping[str, "Json"] | Sequence["Json"] | str | int | float | bool | None
Row = dict[str, Any]  # an example, with the columns of its dataset
Result = dict[str, Any]  # what a command returns, and prints with --json
