"""`czest push`: which files go up for each kind of thing."""

import re
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from huggingface_hub import SpaceCardData

import morph_squad
from czest.base.notes import collecting_notes, note
from czest.base.types import Result
from czest.data.catalogue import DATASETS
from czest.data.manifest import read_manifest
from czest.runs.run import TrainingRun, find_runs
from morph_squad import InputError

from .cards import CARD, TEMPLATES, Card
from .dataset import pack_dataset
from .licences import licence_id, note_licence
from .model import pack_model
from .options import EXPORTABLE, ExportOptions, PushOptions
from .results import pack_results
from .upload import Bundle, Packer, Remote, check_token, explaining_refusals, upload

_SCRIPT = "morph_squad.py"
_GRADIO_VERSION = "6.34.0"


def push(options: PushOptions) -> Result:
    repo = options.repo
    if not re.fullmatch(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", repo, re.ASCII) or re.search(r"--|\.\.|[.-]$|\.git$", repo):
        raise InputError(f"{repo!r} is not a repository's name; it must look like OWNER/NAME.")
    if not options.dry_run:
        check_token()
    with tempfile.TemporaryDirectory() as scratch, collecting_notes() as notes:
        pack = partial(_with_card, options, _packer(options, Path(scratch)))
        with collecting_notes() as draft_notes:
            bundle = pack(Remote())  # so that local faults show before a repository is made
        outcome: Result = {"deleted": [], "changed": False, "url": None}
        if options.dry_run:
            note(*draft_notes)
        else:
            with explaining_refusals(repo):
                bundle, outcome = upload(pack, bundle, repo, options.public, Path(scratch) / "remote")
        files = sorted(bundle.files.items())
        sizes = {path: each.stat().st_size if isinstance(each, Path) else len(each) for path, each in files}
    about = {"repo": repo, "repo_type": bundle.repo_type, "private": not options.public, "dry_run": options.dry_run}
    return {**about, "files": sizes, "card": str(bundle.card), **outcome, "notes": notes}


def _with_card(options: PushOptions, pack: Packer, remote: Remote) -> Bundle:
    """The bundle with its card among the files: czest's, under the local edits and those on the Hub."""
    bundle = pack(remote)
    if bundle.repo_type != "model":
        options.refuse("it is only for a model; a dataset gets its licence from `czest export`", "license")
    card = replace(bundle.card, decided={} if options.license is None else {"license": licence_id(options.license)})
    card = card.keeping_edits(bundle.local_card, str(bundle.local_card), "Or delete the file.")
    card = card.keeping_edits(
        remote.fetch(CARD) if CARD in remote.files else None,
        f"the {CARD} of {options.repo}",
        "Or pass --replace-card, which drops all its edits.",
        only_configs=options.replace_card,
    )
    note_licence(card.licence, bundle.credits)
    return replace(bundle, files=bundle.files | {CARD: str(card).encode()}, card=card)


def _packer(options: PushOptions, scratch: Path) -> Packer:
    what, folder = str(options.what), Path(options.what)
    if what not in EXPORTABLE:
        options.refuse(f"it is only for {' and '.join(EXPORTABLE)}", "source")
    if what in ("metric", "morph_squad") or (folder / _SCRIPT).is_file():
        options.refuse("it is only for runs", "results")
        return partial(_pack_metric, options.repo, options.static)
    options.refuse("it is only for the metric", "static")
    manifest = read_manifest(folder)
    if manifest or what in EXPORTABLE:
        options.refuse("it is only for runs", "results")
    if what in EXPORTABLE and (options.source or not manifest):
        ExportOptions(what, scratch / "export", options.source).run()
        manifest = read_manifest(scratch / "export")
    if manifest:
        return partial(pack_dataset, manifest, scratch)
    if not folder.exists():
        raise InputError(f"{what} is not a folder, nor one of {', '.join((*EXPORTABLE, 'metric'))}.")
    runs = find_runs(folder)
    if isinstance(runs[0], TrainingRun) and runs[0].folder == folder and not options.results:
        return partial(pack_model, runs[0], runs, options.repo)
    return partial(pack_results, runs)


def _pack_metric(repo: str, static: bool, remote: Remote) -> Bundle:
    """The scorer and a try-it page as a Space, where `evaluate.load` looks. Only `.py` files go, so no tagger."""
    folder, name = Path(morph_squad.PATH), repo.partition("/")[2]
    files: dict[str, Path | bytes] = {path.name: path for path in sorted(folder.glob("*.py"))}
    script = files.pop(_SCRIPT)
    if "." in name or f"{name}.py" in (*files, "app.py"):
        raise InputError(f"evaluate cannot load a Space called {name}; call it morph_squad.")
    files[f"{name}.py"] = script  # evaluate asks for the script by the Space's name
    files["requirements.txt"] = folder / "requirements.txt"
    page = "index.html" if static else "app.py"
    files[page] = TEMPLATES / ("static_space.html" if static else "try_it.py")
    sdk = "static" if static else "gradio"
    metadata = SpaceCardData(
        title=name,
        sdk=sdk,
        sdk_version=None if static else _GRADIO_VERSION,
        python_version=None if static else "3.11",
        app_file=page,
        license="mit",
        tags=["evaluate", "metric"],
    )
    requirements = (folder / "requirements.txt").read_text("utf-8").split()
    card = Card.of(
        "metric.md", metadata, repo=repo, requirements=requirements, citation=DATASETS["czech_squad"].citation
    )
    return Bundle("space", files, card, space_sdk=sdk)
