"""Code that comes with a model, a dataset or a checkpoint never runs. Each fixture would only create a marker file."""

import io
import json
import pickle
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
import torch

import czest
from czest.building.word_vectors import WordVectors
from czest.options.shared import RuntimeOptions
from czest.training import loop
from czest.translation.texts import open_translator
from support.files import copa, write_tree

SWEEP = {"batch_size": 4, "epochs": 1, "seeds": 2, "ensemble": 1}
USES = {
    "qa": ("bert", "qa", lambda model: czest.evaluate_qa(model, "sample_qa", limit=1, match="squad")),
    "copa": ("gpt2", "causal", lambda model: czest.evaluate_copa(model, "sample_copa", limit=1)),
    "train": ("bert", "base", lambda model: czest.train_qa(model, "sample_qa", out="run", limit=1, max_steps=1)),
    "aligner": ("bert", "base", lambda model: WordVectors(str(model), RuntimeOptions())),
    "translator": (
        "t5",
        "seq2seq",
        lambda model: list(open_translator(str(model), "en", "cs", RuntimeOptions()).translate(["Hi."])),
    ),
}


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.fixture(autouse=True)
def marker(web, tmp_path, monkeypatch):
    """Must not exist after the test, though the user would say yes to any question."""
    path = tmp_path / "it-ran"
    pickle.loads(pickle.dumps(Touch(path)))
    path.unlink()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("builtins.input", lambda *_: "y")
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "modules"))
    yield path
    assert not path.exists()


@pytest.fixture
def script(marker):
    return f"open({str(marker)!r}, 'w').close()\n".encode()


@pytest.fixture(params=USES)
def model(request, tiny, tmp_path):
    """A model's folder, and the function that uses it."""
    model_type, head, use = USES[request.param]
    folder = shutil.copytree(tiny(model_type, head), tmp_path / "model")
    change(folder / "config.json", task_specific_params={"translation_en_to_cs": {"prefix": "to cs: "}})
    return folder, use


def change(path, **values):
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


def test_a_models_own_classes_and_decoding_are_not_imported(model, script):
    folder, use = model
    write_tree(folder, {"own.py": script, "custom_generate/generate.py": script})
    heads = ("Config", "Model", "ModelForQuestionAnswering", "ModelForCausalLM", "ModelForSeq2SeqLM")
    change(folder / "config.json", auto_map={f"Auto{head}": "own.Own" for head in heads})
    change(folder / "tokenizer_config.json", auto_map={"AutoTokenizer": ["own.Own", "own.Own"]})
    use(folder)
    change(folder / "config.json", model_type="own")
    with pytest.raises(czest.InputError, match="custom code"):
        use(folder)


def test_a_config_cannot_have_a_kernel_fetched(web, tiny, tmp_path):
    folder = shutil.copytree(tiny("gpt2", "causal"), tmp_path / "model")
    change(folder / "config.json", attn_implementation="kernels-community/attention")
    czest.evaluate_copa(folder, "sample_copa", limit=1)
    assert web.requests == []


def test_a_pickle_among_the_weights_is_refused(model, marker):
    folder, use = model
    (folder / "model.safetensors").unlink()
    torch.save({"weight": Touch(marker)}, folder / "pytorch_model.bin")
    with pytest.raises(czest.InputError, match="more than tensors"):
        use(folder)


@pytest.mark.parametrize("name", ["checkpoint.pt", "epoch-"])
def test_a_pickle_in_a_run_to_resume_is_refused(tiny, marker, monkeypatch, name):
    class Stopped(Exception):
        pass

    def save(state, path, plain=loop.save_tensors):
        plain(state | {"extra": Touch(marker)} if path.name.startswith(name) else state, path)
        if path.name == name == "checkpoint.pt":
            raise Stopped

    monkeypatch.setattr(loop, "save_tensors", save)
    monkeypatch.setattr("czest.tasks.copa.sweep.save_tensors", save)
    options = {"validation": "sample_copa", "out": "run", "limit": 4, "save_every": 0, **SWEEP}
    with pytest.raises(czest.InputError, match="Weights only load failed"):
        try:
            czest.train_copa(tiny("bert", "base"), "sample_copa", **options)
        except Stopped:
            czest.train_copa(tiny("bert", "base"), "sample_copa", **options)


def test_a_datasets_script_is_refused(web, tmp_path, script):
    files = {"items.py": script, "test.jsonl": copa(2)}
    web.put("datasets/ann/items", files)
    for spec in (write_tree(tmp_path / "items", files), "ann/items"):
        with pytest.raises(czest.InputError, match="scripts are no longer supported"):
            czest.load_data(spec, "copa")


@pytest.mark.parametrize("suffix", ["npy", "npz", "pkl", "pth"])
def test_pickles_are_not_read_as_data(tmp_path, marker, suffix):
    array, buffer = np.array([Touch(marker)], dtype=object), io.BytesIO()
    {
        "npy": lambda: np.save(buffer, array),
        "npz": lambda: np.savez(buffer, array),
        "pkl": lambda: pickle.dump(array, buffer),
        "pth": lambda: torch.save(array, buffer),
    }[suffix]()
    file = write_tree(tmp_path, {f"plain/test.{suffix}": buffer.getvalue()}) / f"plain/test.{suffix}"
    # `datasets` decodes the members of a tar file by their suffixes.
    (tmp_path / "packed").mkdir()
    with tarfile.open(tmp_path / "packed/test.tar", "w") as archive:
        archive.add(file, file.name)
    for spec in (file, file.parent, tmp_path / "packed"):
        with pytest.raises(czest.InputError):
            czest.load_data(spec, "copa")
