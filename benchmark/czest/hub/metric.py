"""The metric as a Space, which is where `evaluate.load` looks."""

from pathlib import Path

import czech_squad.release
import morph_squad
from czest.data.files import read_text
from morph_squad import InputError

from .bundle import CARD, Bundle, Remote
from .cards import TEMPLATES, card

_SCRIPT = "morph_squad.py"
_GRADIO_VERSION = "6.34.0"


def pack_metric(repo: str, static: bool, remote: Remote) -> Bundle:
    """The scorer's source and a try-it page. Nothing but `.py` files is taken, so never a tagger."""
    from huggingface_hub import SpaceCardData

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
    requirements = read_text(folder / "requirements.txt").split()
    files[CARD] = card("metric.md", metadata, repo=repo, requirements=requirements, release=czech_squad.release)
    return Bundle("space", files, space_sdk=sdk)
