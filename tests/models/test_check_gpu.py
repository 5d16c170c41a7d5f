"""The small form of `make check-gpu`."""

import os
from pathlib import Path
from unittest.mock import patch

import pytest
from accelerate.state import AcceleratorState

import czest


@pytest.fixture
def check_gpu(monkeypatch, capsys):
    """Gives the exit code, and each row's result and agreement."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmark" / "speed")
    from check_gpu import main

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["check_gpu.py", *arguments])
        code = main()
        rows = [line.split(" | ")[1:3] for line in capsys.readouterr().out.splitlines() if line.startswith("| ")]
        return code, rows[1:]

    # `Trainer` keeps its device and precision for the whole process.
    AcceleratorState._reset_state(reset_partial_state=True)
    with patch.dict(os.environ):
        yield run
    AcceleratorState._reset_state(reset_partial_state=True)


def test_the_small_form_passes_and_a_planted_disagreement_fails(check_gpu, monkeypatch):
    code, rows = check_gpu("--small")
    assert [row for row in rows if row[0] != "ok"] == []
    assert (code, len(rows)) == (0, 19)

    # The fast path alone reads one more token. An encoder refuses that option, so its row raises.
    evaluate = czest.evaluate_copa
    monkeypatch.setattr(
        czest,
        "evaluate_copa",
        lambda *given, fast=True, **options: evaluate(*given, fast=fast, prefix="w1" if fast else "", **options),
    )
    code, (encoder, likelihood) = check_gpu("--small", "--only", "COPA by")
    assert (code, encoder[0], likelihood[0]) == (1, "FAILED", "FAILED")
    assert "InputError" in encoder[1]
    assert "largest gap" in likelihood[1]


def test_the_full_form_needs_a_gpu(check_gpu, monkeypatch, capsys):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with pytest.raises(SystemExit, match="2"):
        check_gpu()
    assert "no CUDA GPU" in capsys.readouterr().err
