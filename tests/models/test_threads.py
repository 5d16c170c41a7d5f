import gc
import json
import threading
import weakref

import pytest
import torch

import czest
from czest.base.gc import gc_paused
from czest.models.batching import TokenBudget, map_batches
from czest.models.fast.threads import map_concurrently


@pytest.fixture(autouse=True)
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def test_two_jobs_run_at_once_on_half_of_the_threads_each():
    both = threading.Barrier(2, timeout=10)

    def work(job):
        both.wait()
        return job, torch.get_num_threads()

    assert list(map_concurrently(work, range(10), True)) == [(job, 1) for job in range(10)]
    assert torch.get_num_threads() == 2


def test_a_failure_stops_the_jobs_after_it():
    started = []

    def work(job):
        started.append(job)
        return 1 / (job - 3)

    with pytest.raises(ZeroDivisionError):
        list(map_concurrently(work, range(1_000), True))
    assert len(started) < 10
    assert torch.get_num_threads() == 2


def test_a_lack_of_memory_in_a_thread_loses_and_repeats_no_result():
    def work(batch):
        if len(batch) > 2 and 25 in batch:
            raise MemoryError
        return [-item for item in batch]

    assert map_batches(work, range(60), [1] * 60, TokenBudget(8), None, True) == [-item for item in range(60)]


@pytest.mark.parametrize(
    ("task", "model", "file"),
    [
        ("qa", ("bert", "qa"), "nbest.json"),
        ("qa", ("llama", "causal"), "predictions.json"),
        ("copa", ("gpt2", "causal"), "predictions.jsonl"),
        ("copa", ("xlm-roberta", "choice"), "predictions.jsonl"),
    ],
)
def test_results_equal_those_of_one_thread(tiny, tmp_path, monkeypatch, task, model, file):
    monkeypatch.setattr(TokenBudget, "on", lambda *_, **__: TokenBudget(100))
    options = {"max_new_tokens": 3} if model[0] == "llama" else {}
    for threads in (2, 1):
        torch.set_num_threads(threads)
        getattr(czest, f"evaluate_{task}")(tiny(*model), f"sample_{task}", out=tmp_path / str(threads), **options)
    in_two, in_one = ((tmp_path / name / file).read_text(encoding="utf-8") for name in "21")
    assert in_two == in_one
    assert json.loads((tmp_path / "2/result.json").read_bytes())["scores"]["total"] >= 20


def test_importing_leaves_the_collector_as_it_was():
    with pytest.raises(ImportError), gc_paused():
        raise ImportError
    assert gc.isenabled()
    gc.disable()
    try:
        with gc_paused():
            pass
        assert not gc.isenabled()
    finally:
        gc.enable()


def test_after_a_lack_of_memory_one_batch_runs_at_a_time():
    def work(batch):
        if threading.current_thread() is not threading.main_thread():
            raise MemoryError
        return batch

    assert map_batches(work, range(60), [1] * 60, TokenBudget(8), None, True) == list(range(60))


@pytest.mark.parametrize("enabled", [True, False])
def test_finished_jobs_are_let_go(enabled):
    made = []

    def job():
        made.append(weakref.ref(new := torch.zeros(1)))
        return new

    for number, _ in enumerate(map_concurrently(len, (job() for _ in range(20)), enabled)):
        if number == 15:
            assert not any(each() is not None for each in made[:4])
