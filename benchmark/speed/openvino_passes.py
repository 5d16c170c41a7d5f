"""Bare passes of a QA model through OpenVINO, over finished windows.

`convert MODEL WINDOWS XML` writes the model, and `bf16|f32 WINDOWS XML` writes each window's logits to logits.npz.
WINDOWS is a JSON list of the model's inputs by name.
"""

import json
import os
import sys
from importlib import import_module
from pathlib import Path

import numpy as np

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # importing OpenVINO would send an event
openvino = import_module("openvino")


def convert(name: str, windows: str, xml: str) -> None:
    import torch
    from transformers import AutoModelForQuestionAnswering

    model = AutoModelForQuestionAnswering.from_pretrained(name, dtype=torch.float32)
    example = {key: torch.tensor([ids]) for key, ids in json.loads(Path(windows).read_bytes())[0].items()}
    shapes = {key: [1, -1] for key in example}  # one window a request needs neither padding nor a mask
    openvino.save_model(openvino.convert_model(model, example_input=example, input=shapes), xml, compress_to_fp16=False)


def read(precision: str, windows: str, xml: str) -> None:
    inputs, logits = json.loads(Path(windows).read_bytes()), {}
    settings = {"PERFORMANCE_HINT": "THROUGHPUT", "INFERENCE_PRECISION_HINT": precision}
    queue = openvino.AsyncInferQueue(openvino.Core().compile_model(xml, "CPU", settings))
    queue.set_callback(
        lambda done, at: logits.update({at: np.concatenate([each.data for each in done.output_tensors])})
    )
    # Kernels are built for each length, and only the latest are kept.
    for at in sorted(range(len(inputs)), key=lambda at: len(inputs[at]["input_ids"])):
        queue.start_async({key: np.array([ids]) for key, ids in inputs[at].items()}, at)
    queue.wait_all()
    np.savez("logits.npz", *(logits[at].T for at in range(len(inputs))))


if __name__ == "__main__":
    if sys.argv[1] == "convert":
        convert(*sys.argv[2:])
    else:
        read(*sys.argv[1:])
