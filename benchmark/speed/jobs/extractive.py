"""Extractive QA, beside OpenVINO's bare passes and Transformers' `run_qa.py`."""

import sys
from collections import defaultdict
from functools import cache, partial
from pathlib import Path

import numpy as np
from transformers import AutoConfig, AutoTokenizer

import morph_squad
from czest import load_data
from czest.base.storage import write_json
from czest.data.files import read_json
from czest.models.precision import has_bf16
from czest.tasks.qa.decode import decode
from czest.tasks.qa.options import ExtractiveOptions
from czest.tasks.qa.windows import Windower
from timing import Contender, Job, measure

from .common import CZEST, DEVICE, same_share, script

_OPTIONS = ExtractiveOptions()


def job(model: str, spec: str, limit: int | None, run_qa: Path | None, folder: Path) -> Job:
    rows = load_data(spec, "qa", "en").head(limit).rows
    columns = ("id", "title", "context", "question", "answers")
    write_json(folder / "questions.json", {"data": [{name: row[name] for name in columns} for row in rows]})
    ours = [*CZEST, "eval", "qa", model, f"{folder}/questions.json@en", "--match", "squad", "--out", "run"]
    windows = Windower(AutoTokenizer.from_pretrained(model), _OPTIONS.max_length, _OPTIONS).windows(rows)
    passes, files = script("openvino_passes.py"), [folder / "windows.json", folder / "model.xml"]

    @cache
    def convert() -> None:
        has_types = getattr(AutoConfig.from_pretrained(model), "type_vocab_size", 0) > 1
        inputs = [
            {"input_ids": ids.tolist()}
            | ({"token_type_ids": types.tolist()} if has_types and types is not None else {})
            for ids, types in (window.tokens for window in windows)
        ]
        write_json(files[0], inputs)
        measure([*passes, "convert", model, *files], folder, folder, {})

    def answers(work: Path) -> list[str]:
        paths = (work / "run" / name for name in ("predictions.json", "eval_predictions.json"))
        found = read_json(next(path for path in paths if path.exists()))
        return [found[row["id"]].strip() for row in rows]

    def decoded(work: Path) -> list[str]:
        by_row = defaultdict(list)
        for window, logits in zip(windows, np.load(work / "logits.npz").values(), strict=True):
            by_row[window.example].append((window, logits))
        sizes = _OPTIONS.n_best, _OPTIONS.max_answer_length
        return [decode(row["context"], by_row[at], *sizes).text(None) for at, row in enumerate(rows)]

    def roughly(ours: list[str], theirs: list[str]) -> str:
        ids = [row["id"] for row in rows]
        before, after = (
            morph_squad.score(dict(zip(ids, texts, strict=True)), rows, match="squad", lang="en")["f1"]
            for texts in (ours, theirs)
        )
        # One answer is a third of a point in 300, so the bar of 0.3 is for a whole dataset.
        if abs(after - before) > max(0.3, 200 / len(rows)):
            raise SystemExit(f"F1 moved from {before} to {after}.")
        return f"{same_share(ours, theirs, 0.95, 'answers')}; F1 {after - before:+.2f}"

    in_float32 = partial(Contender, against="czest-float32")
    contenders = [
        Contender("czest", ours, answers),
        Contender("czest-float32", [*ours, "--precision", "float32"], answers),
    ]
    if DEVICE.type == "cpu":
        contenders.append(in_float32("openvino-f32", [*passes, "f32", *files], decoded, prepare=convert))
        if has_bf16(DEVICE):
            contenders.append(Contender("openvino-bf16", [*passes, "bf16", *files], decoded, roughly, prepare=convert))
    if run_qa:
        peer: list[object] = [sys.executable, run_qa.resolve(), "--model_name_or_path", model, "--do_eval"]
        peer += ["--output_dir", "run", "--validation_file", folder / "questions.json"]
        tuned = [*peer, "--pad_to_max_length", "False", "--per_device_eval_batch_size"]
        tuned += [2, "--use_cpu"] if DEVICE.type == "cpu" else [128]
        contenders += [Contender("run_qa-defaults", peer, answers), in_float32("run_qa-f32", tuned, answers)]
        if has_bf16(DEVICE):
            contenders.append(Contender("run_qa-bf16", [*tuned, "--bf16"], answers, roughly))
            tuned = [*tuned, "--bf16_full_eval"]
            contenders.append(Contender("run_qa-bf16-weights", tuned, answers, roughly))
        contenders.append(Contender("run_qa-compile", [*tuned, "--torch_compile"], answers, roughly, by_name=True))
    return Job(folder, contenders, lambda a, b: same_share(a, b, 0.995, "answers"))
