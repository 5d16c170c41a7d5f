"""Tasks for lm-evaluation-harness. Pass `PATH` to its `--include_path`."""

from pathlib import Path

PATH = str(Path(__file__).parent)
