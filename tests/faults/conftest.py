import json
import os
from pathlib import Path

import pytest
import torch

from czest.recipes.tiny_models import save_tiny_translator
from support.files import copa, squad, write_tree

collect_ignore_glob = ["*"] if os.name == "nt" else []  # signals, forks and resource limits

RECIPE = """
[[runs]]
name = "trained"
command = "train copa"
model = {encoder}
train = {pair}
test = {pair}
max_steps = 1
precision = "float32"
[[runs]]
name = "scored"
command = "eval copa"
from = "trained"
data = {pair}
"""


@pytest.fixture(scope="module", autouse=True)
def like_the_children():
    """One thread, so that weights can be compared bit for bit."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(autouse=True)
def cache_in_the_commands_folder(own_cache, monkeypatch):
    monkeypatch.setenv("CZEST_CACHE", "cache")


@pytest.fixture(scope="package")
def given(tiny, tmp_path_factory):
    """The commands' inputs by name."""
    folder = tmp_path_factory.mktemp("given")
    heads = {"encoder": ("bert", "base"), "reader": ("bert", "qa"), "generator": ("gpt2", "causal")}
    models = {name: tiny(*kind) for name, kind in heads.items()}
    sheet = "idx,question,premise,choice1,choice2\n0,cause,Uus eeldus.,Esimene.,Teine.\n"
    recipe = RECIPE.format(encoder=json.dumps(str(models["encoder"])), pair=json.dumps(f"{folder}/pair.jsonl@en"))
    files = {
        "items.jsonl": copa(1),
        "pair.jsonl": copa(2),
        "questions.json": squad(("a", "Most", 1)),
        "sheet.csv": sheet.encode(),
        "corpus.txt": "\n".join(f"Lause number {number} on siin." for number in range(9)).encode(),
        "held_out.txt": b"See lause on teine.",
        "recipe.toml": recipe.encode(),
    }
    write_tree(folder, files)
    for name, river in (("old_release", "Labe"), ("release", "Odra")):
        splits = {f"dev-v{version}.json": squad((version, river, 0), context=river) for version in ("1.1", "2.0")}
        write_tree(folder / name, splits)
    save_tiny_translator(folder / "translator")
    stored = Path(__file__).parents[1] / "stored/format-1"
    return {**models, **{path.stem: path for path in folder.iterdir()}, "runs": stored / "copa"}
