"""Sending files to a Hub repository in one commit."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

from czest.base.types import Result
from czest.data.provenance import Credit
from morph_squad import InputError
from morph_squad.errors import some_of

from .cards import Card

_TOKEN = re.compile(rb"\bhf_[A-Za-z0-9]{30,}")
_ADVICE = {
    401: "The token is not valid; run `hf auth login`.",
    402: "The account's plan does not allow this. For the metric, --static needs no paid Space.",
    403: "The token needs write access to that owner's repositories.",
    412: "The repository changed during the push; push again.",
    413: "That is too much for one commit; push fewer runs at a time.",
    429: "The Hub limits requests and commits per hour; push again later.",
    504: "The commit may have been made all the same; push again, which sends only what is missing.",
}


@dataclass(frozen=True)
class Remote:
    """What the repository holds before the push. `fetch` gives a local copy of one of its `files`."""

    files: Sequence[str] = ()
    fetch: Callable[[str], Path] = Path


@dataclass(frozen=True)
class Bundle:
    """Files by their path in the repository, their card, and the earlier files that they make obsolete."""

    repo_type: str
    files: dict[str, Path | bytes]
    card: Card
    obsolete: Sequence[str] = ()
    local_card: Path | None = None  # where its user may have edited or written one
    credits: Sequence[Credit] = ()  # that bind its licence
    space_sdk: str | None = None

    def __post_init__(self) -> None:
        for path, content in self.files.items():
            if isinstance(content, bytes) and _TOKEN.search(content):
                raise InputError(f"{path} would hold what looks like a Hub token. Remove it.")


# A bundle depends on what is there already, since a push keeps other configs and other runs.
Packer = Callable[[Remote], Bundle]


def json_file(value: object) -> bytes:
    return (json.dumps(value, ensure_ascii=False, indent=2) + "\n").encode()


def check_token() -> None:
    if not get_token():
        raise InputError("Pushing needs a Hub token with write access: run `hf auth login`, or set HF_TOKEN.")


def upload(pack: Packer, draft: Bundle, repo: str, public: bool, downloads: Path) -> tuple[Bundle, Result]:
    """Gives what was sent, and `deleted`, `changed` and `url`. `draft` is the bundle for an empty repository."""
    api = HfApi()
    where: dict[str, Any] = {"repo_id": repo, "repo_type": draft.repo_type}
    url = api.create_repo(**where, private=not public, exist_ok=True, space_sdk=draft.space_sdk)
    before: Any = api.repo_info(**where, revision="main")
    if before.private is False and not public:
        raise InputError(f"{repo} exists and is public. Pass --public to push to it, or choose another name.")
    remote = Remote(
        [each.rfilename for each in before.siblings or ()],
        lambda path: Path(api.hf_hub_download(**where, filename=path, revision=before.sha, cache_dir=downloads)),
    )
    bundle = pack(remote)
    deleted = [path for path in bundle.obsolete if path in remote.files]
    additions = [CommitOperationAdd(path, content) for path, content in bundle.files.items()]
    if ".gitignore" in remote.files:
        # The client would leave out what it matches without a word, and tells which only by this attribute.
        api.preupload_lfs_files(**where, additions=additions, free_memory=False)
        if ignored := [each.path_in_repo for each in additions if each._should_ignore]:
            raise InputError(
                f"The .gitignore of {repo} excludes {some_of(ignored)}. Change it, or choose another name."
            )
    # The client leaves out the files that have not changed, and makes no commit if none has.
    commit = api.create_commit(
        **where,
        operations=[*additions, *(CommitOperationDelete(path) for path in deleted)],
        commit_message="Push with czest",
        parent_commit=before.sha,
    )
    if public and before.private:
        api.update_repo_settings(**where, private=False)
    changed = commit.oid != before.sha or bool(public and before.private)
    return bundle, {"deleted": deleted, "changed": changed, "url": str(url)}


@contextmanager
def explaining_refusals(repo: str) -> Iterator[None]:
    try:
        yield
    except HfHubHTTPError as error:
        status = error.response.status_code
        said = f": {error.server_message.strip().rstrip('.')}" if error.server_message else ""
        raise InputError(
            f"The Hub refused {repo} (status {status}{said}). {_ADVICE.get(status, '')}".strip()
        ) from error
    except httpx.TransportError as error:
        raise OSError(f"Could not reach the Hub to push {repo}: {error}") from error
    except RuntimeError as error:  # how the client reports a large file's failed upload
        raise OSError(f"Could not push {repo}: {error} {error.__cause__ or ''}".strip()) from error
    except InputError:
        raise
    except ValueError as error:  # the Hub's verdict on a card's metadata
        raise InputError(f"The Hub refused {repo}: {error}") from error
