import os
import subprocess
import sys

import pytest

# In a process of its own, since oneDNN sizes its cache of kernels only once.
TRAINING = """
import resource, sys
from pathlib import Path

import numpy as np, torch

from czest.models.backend import Tokens
from czest.tasks.copa.sweep import ChoiceObjective
from czest.training.loop import Trainer
from czest.training.schedule import Schedule
from support.models import CPU, tiny_network

draw, peaks = np.random.default_rng(0), []
items = [[Tokens(draw.integers(4, 500, size, np.int32)) for size in draw.integers(20, 130, 2)] for _ in range(160)]
model = tiny_network("bert", "choice", hidden_size=128, intermediate_size=512, num_hidden_layers=1)
schedule = Schedule(1e-4, batch_size=2, epochs=1, warmup=0, weight_decay=0, precision="bf16")
log = lambda *_: peaks.append(int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() >> 20)
list(Trainer(model, ChoiceObjective(items, [0] * 160), schedule, Path(sys.argv[1]), CPU, log=log).epochs())
print(peaks[-1] - peaks[10])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_steps_of_varied_shapes_keep_the_memory_flat(tmp_path):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, "-c", TRAINING, tmp_path], env=environment, capture_output=True, check=True)
    assert int(done.stdout) < 40, "MiB"
