"""Evaluation through a loopback mock of an OpenAI-compatible server."""

import json
import math
import os
import re
import subprocess
import sys
import threading
import time
import traceback
from collections import Counter
from email.utils import formatdate
from pathlib import Path

import pytest

import czest
from czest.models.server_client import api_key
from support.chat_server import as_json, completion, echo, serve_chat
from support.files import jsonl, read_jsonl

KEY = "sk-not-a-real-key"


def town(body):
    """The right answer."""
    return re.findall(r"Obec\d+", body.get("prompt") or body["messages"][-1]["content"])[-1]


def questions(count, padding=lambda number: ""):
    return jsonl(
        {
            "id": f"q{number}",
            "context": f"Obec{number} je město na řece.{padding(number)}",
            "question": "Které město leží na řece?",
            "answers": {"text": [f"Obec{number}"], "answer_start": [0]},
        }
        for number in range(count)
    )


@pytest.fixture
def chat(server, monkeypatch, tmp_path):
    monkeypatch.setattr("czest.base.retrying.PAUSES_SECONDS", (0,) * 5)
    monkeypatch.delenv("CZEST_API_KEY", raising=False)
    monkeypatch.chdir(tmp_path)
    Path("qa.jsonl").write_bytes(questions(8))
    return serve_chat(server, lambda body: completion(town(body)))


def evaluate(chat, /, model="mock", **options):
    options = {"server": chat.base, "out": "run", "overwrite": True, "concurrency": 4, **options}
    return czest.evaluate_qa(model, "qa.jsonl", **options)


def record():
    return json.loads(Path("run/result.json").read_bytes())


def noted(result, words):
    return any(words in note for note in result["notes"])


def interrupt(chat):
    """Leave the replies to the first five questions in the cache."""
    reply, chat.reply = chat.reply, lambda body: (402, {}, b"") if town(body) == "Obec5" else reply(body)
    with pytest.raises(czest.DownloadError):
        evaluate(chat, concurrency=1)
    chat.reply = reply
    chat.bodies.clear()


def test_a_run_records_what_ran_and_its_tokens(chat, cli):
    chat.reply = lambda body: completion(town(body), model="/home/marie/small.gguf")
    result = cli("eval", "qa", "big", "qa.jsonl", "--server", chat.base, "--out", "run", "--json").json
    assert result["exact"] == 100 and noted(result, "Asked for big, the server says that it ran small.gguf")
    assert record()["model"]["server"] == {
        "address": chat.base,
        "model": "small.gguf",
        "fingerprints": ["fp_1"],
        "prompt_tokens": 80,
        "completion_tokens": 16,
    }
    assert {(body["model"], body["temperature"], body["max_tokens"]) for body in chat.bodies} == {("big", 0, 256)}
    assert cli("report", "run", "--out", "report.html").code == 0


def test_a_base_model_gets_plain_text_and_a_server_needs_no_list(chat):
    del chat.routes["/v1/models"]
    chat.reply = lambda body: as_json({"choices": [{"text": f" {town(body)}\n"}]})
    assert evaluate(chat, chat=False)["exact"] == 100
    assert chat.requests[-1].path == "/v1/completions" and record()["model"]["server"]["prompt_tokens"] is None


def test_a_prompt_needs_room_only_for_a_short_reply(chat):
    full = as_json({"error": {"message": "This model's maximum context length is 2048."}}, 400)
    chat.reply = lambda body: full if body["max_tokens"] > 100 else completion(town(body))
    assert evaluate(chat)["exact"] == 100
    with pytest.raises(czest.InputError, match="no room"):
        evaluate(chat, max_new_tokens=256)


def test_requests_run_side_by_side_up_to_the_limit(chat):
    Path("qa.jsonl").write_bytes(questions(9))
    together, waiting, most = threading.Barrier(4, timeout=20), set(), []

    def reply(body):
        waiting.add(town(body))
        most.append(len(waiting))
        if town(body) != "Obec0":  # the first goes alone
            together.wait()
        waiting.remove(town(body))
        return completion(town(body))

    chat.reply = reply
    assert evaluate(chat)["exact"] == 100 and max(most) == 4


FAULTS = {
    "429": (429, {}, b""),
    "500": (500, {}, b""),
    "503": (503, {"Retry-After": "soon"}, b""),
    "broken off": (200, {"Content-Length": 99}, b"{"),
    "error as 200": as_json({"error": {"message": "overloaded"}}),
    "no message": as_json({"choices": [{}]}),
    "aborted": completion("Ob", "abort"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_is_retried(chat, fault):
    chat.reply = lambda body: FAULTS[fault] if chat.bodies.count(body) < 3 else completion(town(body))
    assert evaluate(chat)["exact"] == 100


FINAL = {"400": (400, {}, b"no"), "page": (200, {}, b"<html>"), "filtered": completion("", "content_filter")}


@pytest.mark.parametrize("fault", FAULTS | FINAL)
def test_a_lasting_fault_is_never_scored_and_loses_nothing(chat, fault):
    chat.reply = lambda body: (FAULTS | FINAL)[fault] if town(body) == "Obec5" else completion(town(body))
    with pytest.raises(czest.DownloadError, match=chat.base):
        evaluate(chat, concurrency=1)
    assert not Path("run/result.json").exists() and len(chat.bodies) == 5 + (1 if fault in FINAL else 6)
    chat.bodies, chat.reply = [], lambda body: completion(town(body))
    result = evaluate(chat)
    assert result["exact"] == 100 and sorted(map(town, chat.bodies)) == ["Obec5", "Obec6", "Obec7"]
    assert noted(result, "5 replies were kept") and record()["model"]["server"]["prompt_tokens"] == 80


def test_a_time_out_is_retried_and_then_reported(chat, monkeypatch):
    monkeypatch.setattr("czest.base.retrying.PAUSES_SECONDS", (0,))
    over = threading.Event()
    try:
        chat.reply = lambda body: (len(chat.bodies) == 1 and over.wait(), completion(town(body)))[1]
        assert evaluate(chat, timeout=1)["exact"] == 100
        chat.reply = lambda body: over.wait() and completion("")
        with pytest.raises(czest.DownloadError, match="did not answer in time"):
            evaluate(chat, timeout=0.2)
    finally:
        over.set()


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_kept_to(chat, as_date):
    times, until = [], []

    def reply(body):
        times.append(time.time())
        if until:
            return completion(town(body))
        until.append(math.ceil(times[0]) + 1 if as_date else times[0] + 0.4)
        return 429, {"Retry-After": formatdate(until[0], usegmt=True) if as_date else "0.4"}, b""

    chat.reply = reply
    assert evaluate(chat)["exact"] == 100 and times[1] >= until[0] - 0.01


def test_a_rate_limit_uses_up_no_tries_while_others_get_through(chat):
    Path("qa.jsonl").write_bytes(questions(60))
    turns, refused = threading.Semaphore(0), []

    def reply(body):
        if town(body) == "Obec1" and len(refused) < 8:
            refused.append(turns.acquire(timeout=20) and turns.acquire(timeout=20))
            return 429, {}, b""
        time.sleep(0.02)
        turns.release()
        return completion(town(body))

    chat.reply = reply
    assert evaluate(chat, concurrency=2)["exact"] == 100 and refused == [True] * 8


def test_a_very_long_pause_ends_the_run(chat):
    chat.reply = lambda _: (429, {"Retry-After": 3_600}, b"")
    with pytest.raises(czest.DownloadError, match="pause of 3,600 seconds"):
        evaluate(chat)
    assert len(chat.bodies) == 1


def test_a_killed_run_repeats_no_finished_request_and_imports_no_torch(chat):
    Path("qa.jsonl").write_bytes(questions(40))
    over, stalled = threading.Event(), threading.Semaphore(0)

    def stall(body):
        if int(town(body)[4:]) >= 20:
            stalled.release()
            over.wait()
        return completion(town(body))

    chat.reply = stall
    code = f"import czest, sys; czest.evaluate_qa('mock', 'qa.jsonl', server='{chat.base}', out='run', concurrency=4)"
    command = [sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"]
    with subprocess.Popen(command) as child:
        try:
            assert all(stalled.acquire(timeout=100) for _ in range(4))
        finally:
            child.kill()
            over.set()
    chat.bodies.clear()
    subprocess.run(command, check=True)
    assert Counter(map(town, chat.bodies)) == {f"Obec{number}": 1 for number in range(20, 40)}
    assert record()["scores"]["exact"] == 100


@pytest.mark.parametrize("change", ["name", "list", "reply", "options", "damage"])
def test_the_cache_serves_no_other_models_replies(chat, change):
    interrupt(chat)
    chat.reply = lambda _: completion("nic", model="other" if change == "reply" else "mock")
    if change == "list":
        chat.models = [{"id": "mock", "meta": {"n_params": 7}}]
    for path in Path(os.environ["CZEST_CACHE"]).glob("replies/*/*") if change == "damage" else ():
        path.write_bytes(path.read_bytes()[:20])
    options = {"name": {"model": "other"}, "options": {"max_new_tokens": 9}}.get(change, {})
    assert evaluate(chat, **options)["exact"] == 0


def test_a_restart_keeps_the_cache_and_a_finished_run_does_not(chat):
    interrupt(chat)
    chat.models = [{"id": "mock", "created": 1}, {"id": "newly added"}]
    assert evaluate(chat)["exact"] == 100 and len(chat.bodies) == 3
    chat.reply = lambda _: completion("nic")  # new weights under the old name
    assert evaluate(chat)["exact"] == 0


def test_a_run_is_of_one_model(chat):
    chat.reply = lambda body: completion(town(body), model="other" if town(body) == "Obec5" else "mock")
    with pytest.raises(czest.DownloadError, match="as mock and as other"):
        evaluate(chat)


def thinker(style, needs=lambda body: 100):
    """A model that thinks for `needs` tokens, of a wrong answer."""

    def reply(body):
        is_cut, thought = body["max_tokens"] < needs(body), "Snad Praha.\n"
        said, finish = ("", "length") if is_cut else (town(body), "stop")
        if style in ("reasoning_content", "reasoning"):
            return completion(said or None, finish, **{style: thought + "</think> Brno\n"})
        rest = thought + ("" if is_cut else f"</think>\n{said}")
        return completion({"tags": "<think>" + rest, "opened": rest, "hidden": said}[style], finish)

    return reply


@pytest.mark.parametrize("long", ["Obec0", "Obec3"])
@pytest.mark.parametrize(("needs", "expected"), [(2_000, (100, 0)), (10_000, (87.5, 1))])
def test_brief_thoughts_show_that_an_earlier_or_later_cut_reply_was_thinking(chat, long, needs, expected):
    chat.reply = thinker("opened", lambda body: needs if town(body) == long else 100)
    result = evaluate(chat)
    assert (result["exact"], result["missing"]) == expected and record()["model"]["server"]["prompt_tokens"] == 80


@pytest.mark.parametrize("think", [None, True])
@pytest.mark.parametrize("style", ["reasoning_content", "reasoning", "tags", "opened", "hidden"])
def test_thinking_gets_room_and_is_never_the_answer(chat, style, think):
    chat.reply = thinker(style, lambda body: 10_000 if town(body) == "Obec3" else 300)
    result = evaluate(chat, think=think)
    assert json.loads(Path("run/predictions.json").read_bytes()) == {f"q{n}": f"Obec{n}" for n in range(8) if n != 3}
    assert noted(result, "1 replies never left their thinking") and len(chat.bodies) == 8 + (not think) * (
        1 + (style == "opened")
    )
    assert chat.bodies[0]["chat_template_kwargs"]["enable_thinking"] == bool(think)


def test_a_cut_reply_is_counted_and_only_one_may_go_on(chat):
    chat.reply = lambda body: completion(town(body) + " a tak dál" * (body["max_tokens"] > 256), "length")
    result = evaluate(chat)
    assert result["exact"] == 100 and noted(result, "8 replies reached the limit of 256") and len(chat.bodies) == 9


def test_parameters_that_the_model_refuses_are_left_out(chat):
    def reply(body):
        for name in ("temperature", "max_tokens", "chat_template_kwargs", "reasoning_effort"):
            if name in body:
                return as_json({"error": {"message": f"Unsupported parameter: '{name}'.", "param": name}}, 400)
        return completion(town(body))

    chat.reply = reply
    result = evaluate(chat, think=False)
    assert result["exact"] == 100 and noted(result, "sampled") and len(chat.bodies) == 12
    assert noted(result, "refuses the switch for thinking")
    assert chat.bodies[-1]["max_completion_tokens"] == 256


@pytest.mark.parametrize("how", ["refused", "cut"])
def test_a_prompt_that_does_not_fit_is_refused_unless_allowed(chat, how):
    Path("qa.jsonl").write_bytes(questions(8, lambda number: " Teče tu voda." * 1_000 * (number == 2)))

    def reply(body, room=2_048):
        tokens = len(body["messages"][0]["content"]) // 3
        if tokens > room and how == "refused":
            return as_json({"error": {"message": "This model's maximum context length is 2048 (max_tokens)."}}, 400)
        return completion(town(body) if tokens <= room else "voda", tokens=min(tokens, room))

    chat.reply = reply
    result = evaluate(chat, allow_long_prompts=True)
    assert result["exact"] == 87.5 and noted(result, "get no answer: q2")
    with pytest.raises(czest.InputError, match="--allow-long-prompts"):
        evaluate(chat)
    chat.reply = lambda body: reply(body, 8_192)
    assert evaluate(chat)["exact"] == 100


def test_the_key_goes_to_the_server_and_into_no_file(chat, monkeypatch, tmp_path):
    monkeypatch.setenv("CZEST_API_KEY", f"{KEY}\n")
    interrupt(chat)
    cached = [path.read_text("utf-8") for path in Path(os.environ["CZEST_CACHE"]).glob("replies/*/*")]
    result = evaluate(chat, server=f"{chat.base}/?api_key={KEY}")
    assert {request.headers["Authorization"] for request in chat.requests} == {f"Bearer {KEY}"}
    assert cached and KEY not in str([result, cached, *(path.read_text("utf-8") for path in tmp_path.glob("run/*.*"))])


@pytest.mark.parametrize("status", [401, 307])
def test_an_error_repeats_no_key_and_no_redirect_is_followed(chat, monkeypatch, status):
    monkeypatch.setenv("CZEST_API_KEY", KEY)
    chat.reply = lambda _: (status, {"Location": f"{chat.url}/elsewhere/{KEY}"}, f"Wrong key {KEY}".encode())
    with pytest.raises(czest.DownloadError, match="CZEST_API_KEY" if status == 401 else "points to") as caught:
        evaluate(chat)
    assert KEY not in "".join(traceback.format_exception(caught.value))
    assert all(request.path.startswith("/v1/") for request in chat.requests)


def test_openais_key_is_for_its_own_host_alone(chat, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    evaluate(chat)
    assert not any("Authorization" in request.headers for request in chat.requests)
    # These addresses are only parsed.
    assert api_key("https://api.openai.com/v1")[1] == KEY
    others = ("http://api.openai.com", "https://api.openai.com.example", "https://api.openai.com@example.invalid")
    assert not any(api_key(f"{url}/v1")[1] for url in others)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"precision": "bf16"}, "--precision cannot be used here"),
        ({"device": "cpu"}, "--device cannot be used here"),
        ({"server": None}, "--concurrency cannot be used here"),
        ({"server": "localhost:8000"}, "must begin with http"),
        ({"server": ""}, "must begin with http"),
        ({"concurrency": 0}, "--concurrency cannot be 0"),
    ],
)
def test_bad_options_are_refused_before_any_request(chat, options, words):
    with pytest.raises(czest.InputError, match=words):
        evaluate(chat, **options)
    assert not chat.requests


ITEM = {
    "premise": "Sadas vihma.",
    "choice1": "Maa sai märjaks.",
    "choice2": "Oli kuiv.",
    "question": "cause",
    "label": 0,
}


def by_likelihood(chat, **options):
    Path("copa.jsonl").write_bytes(jsonl([ITEM]))
    czest.evaluate_copa("mock", "copa.jsonl", server=chat.base, mode="likelihood", out="run", **options)
    return read_jsonl(Path("run/predictions.jsonl"))[0]["scores"]


@pytest.mark.parametrize(
    ("options", "halvings"),
    [({"norm": "sum"}, [17, 10]), ({"norm": "token"}, [17 / 3, 5]), ({"norm": "sum", "premise_free": True}, [16, 9])],
)
def test_likelihoods_are_of_the_continuation_alone(chat, options, halvings):
    chat.reply = echo
    assert by_likelihood(chat, **options) == pytest.approx([count * math.log(0.5) for count in halvings])


@pytest.mark.parametrize("logprobs", [None, {"content": [{"logprob": -1}]}, {"tokens": ["a"], "token_logprobs": [-1]}])
@pytest.mark.parametrize("echoes", [False, True])
def test_the_generated_tokens_probability_is_no_likelihood(chat, logprobs, echoes):
    chat.reply = lambda body: as_json({"choices": [{"text": body["prompt"] * echoes + "a", "logprobs": logprobs}]})
    with pytest.raises(czest.InputError, match="--mode generate"):
        by_likelihood(chat)
    assert len(chat.bodies) == 1


def test_copa_is_asked_in_words_by_default(chat):
    chat.reply = lambda _: completion("A")
    result = czest.evaluate_copa("mock", "sample_copa", server=chat.base, out="run", concurrency=4)
    assert (result["accuracy"], result["consistent"]) == (50, 0)
