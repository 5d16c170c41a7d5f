"""Each command that writes, under each fault. The reference is the same command left alone."""

import json
import re
import shutil
import signal
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest

import czest
from czest import InputError
from czest.runs.folder import read_record
from faults.child import run, run_apart, started

TRAINING = "--max-steps 2 --batch-size 2 --precision float32 --save-every 0 --out out"
EVAL_QA = "eval qa {reader} sample_qa --match squad --out out"
# A command, after the one that makes what it replaces.
COMMANDS = {
    "eval qa": [f"{EVAL_QA} --limit 2"],
    "eval qa again": [f"{EVAL_QA} --limit 1", f"{EVAL_QA} --limit 2 --no-abstain --overwrite"],
    "train qa": ["train qa {encoder} --train sample_qa --test sample_qa --match squad --limit 2 " + TRAINING],
    "train copa": [
        "train copa {encoder} --train {pair}@en --validation {pair}@en --seeds 2 "
        + TRAINING.replace("--max-steps 2", "--max-steps 1")
    ],
    "train lm": ["train lm {generator} --train {corpus} --validation {held_out} --context 16 " + TRAINING],
    "translate": ["translate {items} out.jsonl --translator {translator} --from et --to en"],
    "locate": ["locate {questions} {questions} out.json --lang is --encoder {encoder} --review out.html --overwrite"],
    "sheet export": ["sheet export {items} {items} out.csv"],
    "sheet import": ["sheet import {sheet} {items} out.jsonl"],
    "export": ["export czech_squad out --source {release}"],
    "export again": ["export czech_squad out --source {old_release}", "export czech_squad out --source {release}"],
    "report again": ["report {runs} --out out.md --title Old", "report {runs} --out out.md"],
    "run": ["run {recipe} --out out"],
}
# One for each way of writing: a run's folder, a training's, an export's, a recipe's, and a single file.
WRITERS = ("eval qa again", "train qa", "export again", "run", "translate")
_TIMES = ("finished", "timings")


def contents(folder):
    """The results in a folder, without times, hidden files and the cache."""

    def read(path):
        if path.name == "result.json":
            return {key: value for key, value in json.loads(path.read_bytes()).items() if key not in _TIMES}
        return path.read_bytes()

    paths = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        str(path): read(folder / path)
        for path in paths
        if not any(part.startswith(".") or part == "cache" for part in path.parts)
    }


@pytest.fixture(scope="module")
def unbroken(given, tmp_path_factory):
    @cache
    def once(name):
        *earlier, arguments = ([word.format(**given) for word in line.split()] for line in COMMANDS[name])
        before, after, kills = (tmp_path_factory.mktemp(part) for part in ("before", "after", "kills"))
        assert all(run(line, before).code == 0 for line in earlier)
        shutil.copytree(before, after, dirs_exist_ok=True)
        done = run_apart(arguments, after, copies=kills)
        assert done.code == 0, done.err
        results = {"old": contents(before), "new": contents(after), "kills": sorted(kills.iterdir())}
        return SimpleNamespace(arguments=arguments, before=before, after=after, moments=done.moments, **results)

    return once


@pytest.fixture
def command(request, unbroken):
    return unbroken(request.param)


def check_what_is_left(command, folder):
    """Whatever a reader accepts is the old result or the new one, and the old one stays until the new one is there."""
    out = folder / "out"
    if command.arguments[0] == "export":
        rivers = set()
        for config in ("v1.1", "v2.0"):
            if (out / "czest_export.json").exists():
                try:
                    rivers.add(czest.load_data(f"{out}:{config}", "qa").rows[0]["context"])
                except InputError as error:
                    assert "export it again" in str(error) and not command.old
        assert len(rivers) == 1 if command.old else rivers <= {"Odra"}
        assert (out / "README.md").exists() or not list(out.rglob("*.parquet"))
    elif command.arguments[0] in ("train", "run"):
        left = contents(folder)
        for finished in (Path(name).parent for name in left if name.endswith("result.json")):
            own = {name: value for name, value in command.new.items() if Path(name).parent == finished}
            assert all(left[name] == value for name, value in own.items() if not name.endswith("result.json"))
    elif command.arguments[0] == "eval":
        try:
            read_record(out)
        except InputError:
            assert contents(folder) == command.old == {}
        else:
            assert contents(folder) in (command.old, command.new)
    else:
        left = contents(folder)
        assert all(left.get(name) in (command.old.get(name), command.new.get(name)) for name in left | command.new)


def check_that_repeating_mends(command, folder):
    was_finished = contents(folder) == command.new
    again = run(command.arguments, folder)
    assert again.code == 0 or (was_finished and "--overwrite" in again.err), again.err
    assert contents(folder) == command.new
    if (folder / "out").is_dir():  # where leftovers can be gigabytes
        hidden = folder.glob("out/[!.]*/**/.*" if command.arguments[0] == "run" else "out/**/.*")  # in runs' folders
        assert not [path for path in hidden if path.suffix in (".partial", ".saving", ".ready")]


@pytest.mark.parametrize("command", COMMANDS, indirect=True)
def test_kill_9_at_every_moment(command):
    assert command.kills
    seen = []
    for folder in command.kills:
        check_what_is_left(command, folder)
        # Moments that differ only in hidden files resume alike; trainings have too many to repeat each.
        if (left := contents(folder)) not in seen:
            seen.append(left)
            check_that_repeating_mends(command, folder)


@pytest.mark.parametrize("command", WRITERS, indirect=True)
def test_ctrl_c(command, tmp_path):
    folder = shutil.copytree(command.before, tmp_path / "work")
    stopped = run_apart(command.arguments, folder, signal=signal.SIGINT, at=len(command.moments) // 2)
    assert stopped.code == 130
    assert "Traceback" not in stopped.err and "Error" not in stopped.err
    assert not list(folder.rglob("*.partial"))
    check_what_is_left(command, folder)
    check_that_repeating_mends(command, folder)


@pytest.mark.parametrize(
    ("command", "full"),
    [*((name, "at once") for name in COMMANDS), *((name, "at the largest file") for name in WRITERS)],
    indirect=["command"],
)
def test_a_full_disk(command, tmp_path, full):
    folder = shutil.copytree(command.before, tmp_path / "work")
    # A command goes on without the lemma cache, which only saves time.
    needed = (path for path in command.after.rglob("*") if path.is_file() and "lemmas" not in path.parts)
    largest = max(path.stat().st_size for path in needed)
    failed = run_apart(command.arguments, folder, room=0 if full == "at once" else largest - 50)
    assert failed.code == 2, failed.err
    assert re.search(
        r"^Error: Could not write (out|cache)\S*: (File too large|the disk is full).*\n\Z", failed.err, re.M
    )
    assert failed.err.count("Error") == 1 and "Traceback" not in failed.err
    assert not list(folder.rglob("*.partial"))
    check_what_is_left(command, folder)
    if full != "at once":
        check_that_repeating_mends(command, folder)


@pytest.mark.parametrize("command", WRITERS, indirect=True)
def test_two_processes(command, tmp_path):
    folder = shutil.copytree(command.before, tmp_path / "work")
    with started(command.arguments, folder, pause=len(command.moments) // 3) as child:
        second = run(command.arguments, folder)
        first = child.wait()
    if (folder / "out").is_dir():
        assert first.code == 0, first.err
        assert second.code and "Another czest process is writing to out" in second.err
    else:
        assert (first.code, second.code) == (0, 0)
    assert contents(folder) == command.new
