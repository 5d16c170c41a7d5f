"""A service's address without the passwords and keys that must not be published."""

import re
from collections.abc import Callable
from urllib.parse import parse_qsl, unquote, urlsplit

from morph_squad import InputError

from .hashing import digest

_ADDRESS = re.compile(r"(.*?://)(?:[^/?#]*@)?([^?#]*)\??([^#]*).*", re.DOTALL)
_SETTINGS = ("model", "domain", "engine", "version")
_LIKE_A_KEY = re.compile(r"key|token|secret|pass|pw|auth|sig|cred|access|code|session|jwt|user|login", re.IGNORECASE)
_SHORTEST_SECRET = 4
# Any other part of a path could be a key. The last kind is the hash that stands for one.
_KNOWN_PART = re.compile(
    r".{0,3}|v\d\w{0,5}|services|translat(?:e|ion)|languages|models|openai|(?:doc-)?[a-z]{2}-[a-z]{2}|~[0-9a-f]{6}"
)


def check_address(url: str) -> None:
    """Refuse an address in which a password could not be told from the rest. The message must not repeat it."""
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or "@" in parts.path + parts.fragment:
        raise InputError(
            "A server's address must begin with http:// or https:// and a host. "
            "In a password or path, write @ as %40; in a password also / as %2F, ? as %3F and # as %23."
        )


def without_secrets(text: str) -> str:
    """An address, or `NAME=ADDRESS`, fit to be shown. Any parameter or part that is not known could be a key."""
    shown = _keeping(text, lambda name: name in _SETTINGS)
    for part in _unknown_parts(text):
        shown = re.sub(f"(?<!/)/{re.escape(part)}(?=[/?]|$)", f"/~{digest(part):.6}", shown)
    return shown


def without_keys(url: str) -> str:
    """An address for a cache to hash. Here an unknown parameter stays, since it could choose another engine."""
    return _keeping(url, lambda name: not _LIKE_A_KEY.search(name))


def masked(text: str, url: str, key: str = "") -> str:
    """A server's or client's words, which may repeat the key or the secrets of `url`."""
    parts = urlsplit(url)
    values = [pair.split("=", 1)[-1] for pair in parts.query.split("&") if pair.partition("=")[0] not in _SETTINGS]
    written = [key, parts.username or "", parts.password or "", *values, *_unknown_parts(url)]
    secrets = {*written, *map(unquote, written), *(v for k, v in parse_qsl(parts.query) if k not in _SETTINGS)}
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "…") if len(secret) >= _SHORTEST_SECRET else text
    return text


def _unknown_parts(text: str) -> list[str]:
    path = found[2].split("/")[1:] if (found := _ADDRESS.fullmatch(text)) else []
    return [part for part in path if not _KNOWN_PART.fullmatch(part)]


def _keeping(text: str, is_kept: Callable[[str], bool]) -> str:
    if not (found := _ADDRESS.fullmatch(text)):
        return text
    query = "&".join(pair for pair in found[3].split("&") if "=" in pair and is_kept(pair.partition("=")[0]))
    return found[1] + found[2] + (query and f"?{query}")
