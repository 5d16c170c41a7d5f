"""Faults that need more than the table of commands: each library that writes, and each kind of race."""

import errno
import hashlib
import io
import json
import shutil
import signal
import sqlite3
import sys
from functools import partial
from types import SimpleNamespace

import pytest
import torch

import czest
from czest.cli.main import main
from czest.training.loop import save_tensors
from czest.translation.cache import Cache
from czest.translation.interface import Translation
from faults.child import run, run_apart, started
from morph_squad.download import fetch
from support.files import copa, read_jsonl, write_tree

QUICK = ["--max-steps", 1, "--batch-size", 1, "--precision", "float32", "--out", "out"]


def only_error(failed):
    assert failed.code == 2 and "Traceback" not in failed.err, failed.err
    (line,) = [line for line in failed.err.splitlines() if "Error" in line]
    return line


def too_large(path):
    return f"Error: Could not write {path}: File too large. Make room, and repeat the command."


@pytest.mark.parametrize(
    ("words", "options", "room", "path"),
    [
        (20, [], 50_000, "out"),
        (20, ["--save-every", 0], 50_000, "out/checkpoint.pt"),
        (20, [], 5_000, "out/scratch"),
        (20_000, [], 50_000, "out/scratch/train"),
        (20, ["--report-to", "tensorboard", "--save-every", 0], 50_000, "out/checkpoint.pt"),
    ],
    ids=["safetensors", "torch", "tokenizers", "token file", "beside a tracker"],
)
def test_each_librarys_failed_write_is_named(given, tmp_path, words, options, room, path):
    (tmp_path / "corpus.txt").write_text("sõna " * words, encoding="utf-8")
    data = ["--train", "corpus.txt", "--validation", given["held_out"], "--context", 16]
    failed = run_apart(["train", "lm", given["generator"], *data, *QUICK, *options], tmp_path, room=room)
    assert only_error(failed) == too_large(path)


def test_tensorboards_failed_write_is_named(given, tmp_path):
    data = ["--train", f"{given['pair']}@en", "--report-to", "tensorboard", "--epochs", 20, *QUICK[2:]]
    failed = run_apart(["train", "copa", given["encoder"], *data], tmp_path, room=1_200)
    assert only_error(failed) == too_large("out/logs")


def test_ctrl_c_inside_torch_save_stays_ctrl_c(tmp_path, monkeypatch):
    class Interrupted(io.BytesIO):
        def write(self, data):
            if self.tell() > 100:
                raise KeyboardInterrupt
            return super().write(data)

    monkeypatch.setattr("pathlib.Path.open", lambda *_: Interrupted())
    with pytest.raises(KeyboardInterrupt):
        save_tensors({"weights": torch.zeros(1_000)}, tmp_path / "checkpoint.pt")


def test_ctrl_c_that_a_library_wrapped_ends_a_recipe_quietly(given, tmp_path, monkeypatch):
    def loading(*_, **__):
        try:
            raise KeyboardInterrupt
        except KeyboardInterrupt as error:
            raise ImportError("could not import a module") from error

    monkeypatch.setattr("transformers.AutoConfig.from_pretrained", loading)
    for arguments in (["run", given["recipe"]], ["train", "copa", given["encoder"], "--train", f"{given['pair']}@en"]):
        stopped = run([*arguments, "--out", "out"], tmp_path)
        assert stopped.code == 130 and "import" not in stopped.err


def test_a_full_translation_cache_keeps_its_sentences_and_is_not_called_damaged(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cache, connect = (
        Cache(SimpleNamespace(source="en", target="cs", identity={}, former_identities=())),
        sqlite3.connect,
    )
    cache.add({"A bridge.": Translation("Most.", None)})

    def cramped(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA max_page_count = 1")  # no more pages than it has
        return database

    monkeypatch.setattr(sqlite3, "connect", cramped)
    with pytest.raises(OSError, match=r"^Could not write cache/.*\.sqlite: the disk is full\. Make room"):
        cache.add({"Long.": Translation("x" * 100_000, None)})
    assert cache.get(["A bridge.", "Long."]) == {"A bridge.": ("Most.", None)}


def test_a_result_that_is_redirected_to_a_full_disk_is_an_error(given, monkeypatch, capsys):
    class Full(io.RawIOBase):
        def writable(self):
            return True

        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="2"):
        patch.setattr(sys, "stdout", io.TextIOWrapper(io.BufferedWriter(Full())))
        main(["ter", str(given["items"]), str(given["items"]), "--json"])
    assert capsys.readouterr().err.startswith("Error: Could not write the standard output: No space left on device.")


def test_a_download_survives_each_fault(server, tmp_path):
    server.routes["/items.jsonl"] = copa(50)
    fetching = partial(fetch, f"{server.url}/items.jsonl", None, hint="")
    assert "write cache/downloads/" in only_error(run_apart(fetching, tmp_path, room=1_000))
    for sent, code in ((signal.SIGINT, 130), (signal.SIGKILL, -9)):
        assert run_apart(fetching, tmp_path, signal=sent, at=0).code == code
    assert not list(tmp_path.rglob("items.jsonl"))
    with started(fetching, tmp_path, pause=0) as child:
        assert (run(fetching, tmp_path).code, child.wait().code) == (0, 0)
    assert [path.read_bytes() for path in tmp_path.rglob("items.jsonl")] == [copa(50)]


def test_a_push_that_cannot_be_packed_says_where(given, tmp_path):
    arguments = ["push", "czech_squad", "you/data", "--source", given["release"], "--dry-run"]
    assert "export/README.md: File too large" in only_error(run_apart(arguments, tmp_path, room=100))


def test_the_smoke_models_are_whole_or_absent(given, tmp_path):
    arguments = ["run", given["recipe"], "--smoke", "--out", "out"]
    assert only_error(run_apart(arguments, tmp_path, room=50_000)) == too_large("out/.smoke")
    assert not list(tmp_path.glob("out/.smoke/*/"))


def test_a_new_run_that_a_kill_left_hidden_is_not_replaced_unasked(given, tmp_path):
    arguments = ["eval", "copa", given["generator"], f"{given['pair']}@en", "--out", "out"]
    (tmp_path / "whole").mkdir()
    moments = run_apart(arguments, tmp_path / "whole").moments
    run_apart(arguments, tmp_path, signal=signal.SIGKILL, at=moments.index("out/examples.jsonl"))
    assert "already holds a finished run" in only_error(run([*arguments, "--limit", 1], tmp_path))
    assert run([*arguments, "--limit", 1, "--overwrite"], tmp_path).code == 0
    assert len(read_jsonl(tmp_path / "out/predictions.jsonl")) == 1


@pytest.mark.parametrize(
    "line",
    [
        "translate {items} out.jsonl --translator {translator} --from et --to en",
        "sheet export {items} {items} out.csv",
        "sheet import {sheet} {items} out.jsonl",
    ],
)
def test_a_file_that_another_process_finished_meanwhile_stays(given, tmp_path, line):
    arguments = [word.format(**given) for word in line.split()]
    out = tmp_path / next(word for word in arguments if word.startswith("out."))
    with started(arguments, tmp_path, pause=0, moment="drafting") as child:
        out.write_text("theirs")
        assert "exists" in only_error(child.wait())
    assert out.read_text() == "theirs"


@pytest.mark.parametrize(
    "line",
    [
        "translate items.jsonl items.jsonl --translator {translator} --from et --to en",
        "translate items.jsonl@et link.jsonl --translator {translator} --from et --to en",
        "sheet import {sheet} items.jsonl copy/../items.jsonl",
        "sheet import {sheet} estcopa:mtee:train=copy copy/mtee/train.jsonl",
        "sheet export items.jsonl sheet.csv sheet.csv",
        "sheet import {sheet} mine:train mine/train.jsonl",
        "eval copa {generator} xcopa:et:test=run/examples.jsonl --limit 1 --out run",
        "eval copa {generator} sample_copa --shots 1 --shots-from run/examples.jsonl --out run",
        "eval copa {generator} sample_copa --sweep-tags --validation run/examples.jsonl --out run",
        "locate {questions} cs.json cs.json",
        "eval copa {generator} run/examples.jsonl --limit 1 --out run",
    ],
)
def test_overwrite_never_replaces_an_input(given, tmp_path, line):
    files = dict.fromkeys(("items.jsonl", "copy/mtee/train.jsonl", "mine/train.jsonl", "run/examples.jsonl"), copa(1))
    files["cs.json"] = given["questions"].read_bytes()
    write_tree(tmp_path, files)
    shutil.copy(given["sheet"], tmp_path)
    (tmp_path / "link.jsonl").symlink_to("items.jsonl")
    refused = run([*(word.format(**given) for word in line.split()), "--overwrite"], tmp_path)
    assert "even --overwrite leaves alone" in only_error(refused)
    assert {name: (tmp_path / name).read_bytes() for name in files} == files


def test_overwrite_replaces_an_output_that_only_lies_beside_an_input(given, tmp_path):
    write_tree(tmp_path, {"copy/mtee/train.jsonl": copa(1), "copy/edited.jsonl": b"old"})
    arguments = ["sheet", "import", given["sheet"], "estcopa:mtee:train=copy", "copy/edited.jsonl", "--overwrite"]
    assert run(arguments, tmp_path).code == 0
    assert "Uus eeldus." in (tmp_path / "copy/edited.jsonl").read_text(encoding="utf-8")


def test_a_second_process_cannot_pass_its_options_off_as_a_running_ones(given, tmp_path):
    arguments = ["run", given["recipe"], "--only", "trained", "--out", "out"]
    with started(arguments, tmp_path, pause=2) as child:
        assert run([*arguments, "--set", "seed=2"], tmp_path).code == 1
        assert child.wait().code == 0
    assert json.loads((tmp_path / "out/trained/result.json").read_text())["settings"]["seed"] == 1
    assert "seed was 1, now 2" in only_error(run([*arguments, "--set", "seed=2"], tmp_path))


def test_a_training_hashes_its_saved_weights_once(given, tmp_path, monkeypatch):
    hashed, hash_file = [], hashlib.file_digest
    monkeypatch.setattr("hashlib.file_digest", lambda file, kind: hashed.append(file.name) or hash_file(file, kind))
    pair = f"{given['pair']}@en"
    for _ in ("trained", "resumed"):
        hashed.clear()
        czest.train_copa(given["encoder"], pair, validation=pair, test=[pair, pair], max_steps=1, out=tmp_path)
        assert hashed.count(str(tmp_path / "model.safetensors")) == 1


def test_a_training_leaves_the_checkpoint_of_another_inside_its_folder(given, tmp_path):
    arguments = ["train", "copa", given["encoder"], "--train", f"{given['pair']}@en", *QUICK]
    assert run(arguments, tmp_path).code == 0
    write_tree(tmp_path, {"out/further/checkpoint.pt": b"hours of work"})
    assert run(arguments, tmp_path).code == 0
    assert (tmp_path / "out/further/checkpoint.pt").exists()


def test_a_report_says_that_a_trainings_evaluations_are_unfinished(given, tmp_path):
    pair = f"{given['pair']}@en"
    arguments = ["train", "copa", given["encoder"], "--train", pair, "--test", pair, pair, *QUICK]
    (tmp_path / "whole").mkdir()
    moments = run_apart(arguments, tmp_path / "whole").moments
    run_apart(arguments, tmp_path, signal=signal.SIGKILL, at=moments.index("out/test-2-pair.jsonl/.czest.ready"))
    notes = [czest.report(folder / "out", tmp_path / "r.md")["notes"] for folder in (tmp_path, tmp_path / "whole")]
    assert ["not finished its evaluations" in " ".join(each) for each in notes] == [True, False]
