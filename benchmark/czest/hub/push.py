"""`czest push`."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from czest.base.storage import File, user_path
from czest.data.manifest import read_manifest
from czest.runs.run import find_runs
from morph_squad import InputError
from morph_squad.errors import some_of

from .bundle import Bundle, Packer, Remote
from .dataset import RELEASES, pack_dataset
from .export import export
from .metric import pack_metric
from .model import pack_model
from .results import pack_results

_METRIC_NAMES = ("metric", "morph_squad")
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


def push(
    what: File,
    repo: str,
    *,
    public: bool = False,
    dry_run: bool = False,
    results: bool = False,
    source: File | None = None,
    static: bool = False,
) -> dict[str, Any]:
    """Send `czech_squad`, `estcopa`, an exported folder, `metric`, a training's model or results, in one commit.

    Evaluations and folders of runs go as results, and so does a training with `results`. `source` is a local copy of
    a dataset's release, and `static` leaves out the metric's try-it page. `dry_run` sends nothing.
    Returns `files` (sizes by path), `deleted`, `changed`, `url` and `notes`, among others.
    """
    if not re.fullmatch(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", repo, re.ASCII) or re.search(r"--|\.\.|[.-]$|\.git$", repo):
        raise InputError(f"{repo!r} is not a repository's name; it must look like OWNER/NAME.")
    if not dry_run:
        _check_token()
    with tempfile.TemporaryDirectory() as scratch:
        pack = _packer(str(what), repo, Path(scratch), results, source, static)
        bundle = _checked(pack(Remote()))  # so that local faults show before a repository is made
        outcome: dict[str, Any] = {"deleted": [], "changed": False, "url": None}
        if not dry_run:
            with _refusals(repo):
                bundle, outcome = _send(pack, bundle, repo, public, Path(scratch) / "remote")
        sizes = {
            path: each.stat().st_size if isinstance(each, Path) else len(each) for path, each in bundle.files.items()
        }
    return {
        "repo": repo,
        "repo_type": bundle.repo_type,
        "private": not public,
        "dry_run": dry_run,
        "files": dict(sorted(sizes.items())),
        **outcome,
        "notes": bundle.notes,
    }


def _packer(what: str, repo: str, scratch: Path, results: bool, source: File | None, static: bool) -> Packer:
    folder = user_path(what)
    manifest = read_manifest(folder)
    is_metric = what in _METRIC_NAMES or (folder / "morph_squad.py").is_file()
    is_dataset = bool(manifest) or what in RELEASES
    for option, misplaced, use in (
        ("--source", source and what not in RELEASES, " and ".join(RELEASES)),
        ("--static", static and not is_metric, "the metric"),
        ("--results", results and (is_metric or is_dataset), "runs"),
    ):
        if misplaced:
            raise InputError(f"{option} is only for {use}.")
    if is_metric:
        return partial(pack_metric, repo, static)
    if what in RELEASES and (source or not manifest):
        manifest = read_manifest(Path(export(what, scratch / "export", source)["folder"]))
    if manifest:
        return partial(pack_dataset, manifest, scratch)
    if not folder.exists():
        raise InputError(f"{what} is not a folder, nor one of {', '.join((*RELEASES, 'metric'))}.")
    notes: list[str] = []
    runs = find_runs(folder, notes)
    if runs[0].is_training and runs[0].folder == folder and not results:
        return partial(pack_model, runs[0], repo)
    return partial(pack_results, runs, notes)


def _checked(bundle: Bundle) -> Bundle:
    for path, content in bundle.files.items():
        if isinstance(content, bytes) and _TOKEN.search(content):
            raise InputError(f"{path} would hold what looks like a Hub token. Remove it from the run's files.")
    return bundle


def _check_token() -> None:
    from huggingface_hub import get_token

    if not get_token():
        raise InputError("Pushing needs a Hub token with write access: run `hf auth login`, or set HF_TOKEN.")


def _send(pack: Packer, draft: Bundle, repo: str, public: bool, downloads: Path) -> tuple[Bundle, dict[str, Any]]:
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi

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
    bundle = _checked(pack(remote))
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
def _refusals(repo: str) -> Iterator[None]:
    from huggingface_hub.errors import HfHubHTTPError
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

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
