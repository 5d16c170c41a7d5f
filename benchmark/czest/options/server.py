"""The options of a model behind a server."""

from dataclasses import dataclass, field
from typing import Annotated

from annotated_types import Gt, Le

from .record import Option, Options


@dataclass(frozen=True, kw_only=True)
class ServerOptions(Options):
    """The address may hold a password, so it is no setting: the model's record has it, without its secrets."""

    server: Annotated[
        str | None, Option("An OpenAI-compatible address, such as http://localhost:8000/v1, that serves MODEL.", "URL")
    ] = field(default=None, compare=False, repr=False)
    concurrency: Annotated[int, Gt(0), Le(512), Option("Server: requests at a time.", "N")] = field(
        default=32, compare=False
    )
    timeout: Annotated[float, Gt(0), Le(86_400), Option("Server: seconds to wait for a reply.", "S")] = field(
        default=600.0, compare=False
    )
