from pathlib import Path

import pytest

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("explore_the_datasets", "{'squad': 0.0, 'lemma': 100.0}"),
        ("evaluate_and_compare", "adjusted p"),
        ("evaluate_while_training", "step 4: F1"),
    ],
)
def test_a_notebook_runs_offline(name, printed, tmp_path, monkeypatch):
    nbclient, nbformat = (pytest.importorskip(module, reason=f"needs {module}") for module in ("nbclient", "nbformat"))
    for variable, value in (("HF_HUB_OFFLINE", 1), ("TMPDIR", tmp_path), ("IPYTHONDIR", tmp_path)):
        monkeypatch.setenv(variable, str(value))
    notebook = nbclient.execute(nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4), cwd=tmp_path)
    assert printed in str([cell.get("outputs") for cell in notebook.cells])
