"""Check czest's fast paths, resuming and speed on a GPU, with random weights and no network. Prints one table."""

import argparse
import gc
import sys
import tempfile
import time
import traceback
from contextlib import redirect_stdout
from pathlib import Path

import torch
import transformers

from gpu_checks import Checks
from gpu_inputs import Inputs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="tiny models on the CPU, whose timings mean nothing")
    parser.add_argument("--only", default="", metavar="TEXT", help="run the rows with this in their name")
    options = parser.parse_args()
    if not (options.small or torch.cuda.is_available()):
        parser.error("torch sees no CUDA GPU. --small runs the same checks with tiny models on the CPU.")

    started, failures = time.monotonic(), 0
    with tempfile.TemporaryDirectory() as folder:
        checks = {
            name: check for name, check in Checks(Inputs(Path(folder), options.small)).all() if options.only in name
        }
        if not checks:
            parser.error(f"No row has {options.only!r} in its name.")
        cpu = torch.cpu.get_capabilities().get("cpu_name", "CPU")
        hardware = f"Tiny models on {cpu}" if options.small else f"{torch.cuda.get_device_name()} and {cpu}"
        print(f"{hardware}, with torch {torch.__version__} and Transformers {transformers.__version__}.\n")
        print("| Job; peer | Result | Agreement | czest, s | Peer, s | Speed-up |\n|---|---|---|--:|--:|--:|")
        for name, check in checks.items():
            try:
                with redirect_stdout(sys.stderr):  # `Trainer` prints its losses
                    cells = ["ok", *check()]
            except (Exception, SystemExit) as error:
                traceback.print_exc()
                failures += 1
                cells = ["FAILED", " ".join(f"{type(error).__name__}: {error}".replace("|", "/").split())[:200]]
            print(f"| {' | '.join([name, *cells, '', '', ''][:6])} |", flush=True)
            if not options.small:
                gc.collect()  # czest sizes models and batches by the memory that is free
                torch.cuda.empty_cache()
    print(f"\n{failures} of {len(checks)} rows failed, in {time.monotonic() - started:.0f} s.")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
