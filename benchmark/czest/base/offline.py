"""Using the Hub's cache at once when the Hub is down. Its client would retry for 20 seconds on each missing file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_CONNECT_SECONDS = 5


def must_use_cache(repo: str, repo_type: str) -> bool:
    """Whether the user has gone offline, or the repository was used before and the Hub is now out of reach."""
    from huggingface_hub import constants, get_session, hf_hub_url
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

    if constants.HF_HUB_OFFLINE:
        return True
    if not Path(constants.HF_HUB_CACHE, f"{repo_type}s--{repo.replace('/', '--')}").is_dir():
        return False
    url = hf_hub_url(repo, "config.json" if repo_type == "model" else "README.md", repo_type=repo_type)
    timeout = httpx.Timeout(constants.HF_HUB_ETAG_TIMEOUT, connect=_CONNECT_SECONDS)
    try:
        return get_session().head(url, timeout=timeout, follow_redirects=False).status_code >= 500
    except httpx.TransportError:
        return True


@contextmanager
def offline_if(condition: bool) -> Iterator[None]:
    from huggingface_hub import constants

    before = constants.HF_HUB_OFFLINE
    constants.HF_HUB_OFFLINE = before or condition
    try:
        yield
    finally:
        constants.HF_HUB_OFFLINE = before
