"""A score's signature: its settings on one line."""

import re
from collections.abc import Mapping
from urllib.parse import quote, unquote


def make_signature(fields: Mapping[str, object]) -> str:
    """Bars and line breaks in a value, as in the prefix `<|endoftext|>`, are escaped as in a URL."""
    escaped = (re.sub(r"[|%\x00-\x1f]", lambda found: quote(found[0]), str(value)) for value in fields.values())
    return "|".join(f"{name}:{value}" for name, value in zip(fields, escaped, strict=True))


def signature_fields(signature: str) -> dict[str, str]:
    return {name: unquote(value) for name, _, value in (field.partition(":") for field in signature.split("|"))}
