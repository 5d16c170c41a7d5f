import json
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import czech_squad.squad_format
import czest
from czest.base.notes import collecting_notes
from czest.options.shared import RuntimeOptions
from czest.translation import pivot, services
from czest.translation.sentences import split
from support.files import jsonl, read_jsonl
from support.squad import squad_file

LONG = [f"Sentence number {number} is about {'žluťoučký ' * 20}horses." for number in range(200)]


def in_czech(texts, service):
    return pivot.from_english(texts, service.name, "cs", RuntimeOptions())


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text('Ab č.?!,"( \n\r\u2028\ufeff😀1', max_size=80) | st.text(max_size=40), st.integers(1, 30))
def test_splitting_loses_nothing(text, limit):
    parts = split(text, "en", lambda sentence: len(sentence) <= limit)
    assert "".join(parts) == text
    for part in parts:
        if part.replace("\ufeff", "").strip():
            assert len(part) <= limit and part.splitlines() == [part] == [part.strip()]


def test_each_distinct_sentence_is_sent_once(service):
    texts = ["\ufeffDr. Novak left.  It rained; he ran.\nThe end", "", "It rained; he ran.", " … "]
    assert in_czech(texts, service) == [text.upper() for text in texts]
    assert service.batches == [["Dr. Novak left.", "It rained; he ran.", "The end"]]
    (request,) = service.requests
    if service.name.startswith("lindat"):
        assert (request.path, request.headers["Accept"]) == ("/api?src=en&tgt=cs", "application/json")
    else:
        assert json.loads(request.body).items() >= {"src": "en", "tgt": "cs", "domain": "general"}.items()


@pytest.mark.parametrize(
    ("lang", "sentences"),
    [
        ("cs", ["Dne 6. října 1973 začala válka.", "Skončila v roce 1974.", "Pak byl mír."]),
        ("et", ["Ta sündis 5. mail 1990. aastal.", "Õun on hea."]),
        ("de", ["Es war im 20. Jahrhundert.", "Gut."]),
        ("en", ["He was 20.", "Then he left."]),
        ("cs", ["Hudbu složil B. Martinů v Paříži.", "Knihu napsal Ch. Dickens.", "Bylo 20 °C.", "Četl Š. Nováka."]),
        ("cs", ["Létal u 312. Stíhací perutě.", "Padl roku 935.", "Viděl XXI. Olympijské hry."]),
        ("cs", ["Psal to Fr. Palacký.", "Přeložil to Jos. Jungmann."]),
        ("et", ["Selle kirjutas Ü. Õun.", "See on hea."]),
        ("en", ["It was painted by É. Manet.", "He took vitamin C.", "Then he left."]),
    ],
)
def test_an_ordinal_or_initial_does_not_end_a_sentence(lang, sentences):
    assert split(" ".join(sentences), lang, lambda _: True)[::2] == sentences


def test_a_long_text_is_split_like_a_short_one():
    sentences = [f'Pan č. {number} řekl: "Ano. Přijdu zítra" a odešel.' for number in range(600)]
    assert split(" ".join(sentences), "cs", lambda _: True)[::2] == sentences


def test_unclosed_quotes_take_linear_time():
    def seconds(quotes):
        start = time.process_time()
        split("„" * quotes, "cs", lambda _: True)
        return time.process_time() - start

    assert seconds(160_000) < 24 * seconds(20_000)


def test_a_line_break_inside_a_sentence_does_not_cut_it(service):
    assert in_czech(["Free O\n2 is rare, \r\nand reacts.\n2 Uses\nIt burns."], service) == [
        "FREE O 2 IS RARE, AND REACTS.\n2 USES\nIT BURNS."
    ]
    assert service.batches == [["Free O 2 is rare, and reacts.", "2 Uses", "It burns."]]


def test_a_models_folder_is_never_taken_for_a_service(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tartuNLP").mkdir()
    assert services.find_service("tartuNLP")
    (tmp_path / "tartuNLP" / "config.json").write_text("{}")
    with pytest.raises(czest.InputError, match=r"Write \./tartuNLP"):
        services.find_service("tartuNLP")


def test_requests_stay_under_the_limit(service):
    texts = [*LONG, "word " * 5_000]
    assert in_czech(texts, service) == [text.upper() for text in texts]
    assert max(len("\n".join(batch)) for batch in service.batches) <= 10_000


def test_413_shrinks_the_requests(service):
    service.fault = lambda batch: len("".join(batch)) > 3_000 and (413, {}, b"")
    assert in_czech(LONG, service) == [text.upper() for text in LONG]
    assert sum(len("".join(batch)) > 3_000 for batch in service.batches) == 2


@pytest.mark.parametrize("status", [429, 500, 503])
def test_passing_faults_are_retried(service, status):
    service.fault = lambda _: len(service.batches) < 3 and (status, {"Retry-After": 0}, b"")
    assert in_czech(["Hello."], service) == ["HELLO."]


@pytest.mark.parametrize(("status", "tries"), [(429, 6), (502, 6), (413, 1), (422, 1), (307, 1)])
def test_lasting_faults_end_in_an_error(service, status, tries):
    service.fault = lambda _: (status, {"Location": f"{service.url}/elsewhere"}, b"no")
    with pytest.raises(czest.DownloadError, match=f"HTTP {status}"):
        in_czech(["Hello."], service)
    assert len(service.requests) == tries


def test_timeouts_are_retried_and_then_reported(service, monkeypatch):
    monkeypatch.setattr(services, "TIMEOUT_SECONDS", 0.2)
    monkeypatch.setattr("czest.base.retrying.PAUSES_SECONDS", (0,))
    over = threading.Event()
    service.fault = lambda batch: (batch == ["Never."] or len(service.batches) == 1) and over.wait() and (500, {}, b"")
    try:
        assert in_czech(["Hello."], service) == ["HELLO."]
        with pytest.raises(czest.DownloadError, match="did not answer in time"):
            in_czech(["Never."], service)
    finally:
        over.set()


@pytest.mark.parametrize("lines", [[], ["A"], ["A", "B", "C"]])
def test_a_reply_of_the_wrong_length_is_refused_and_not_cached(service, lines):
    service.fault = lambda _: service.reply(lines)
    with pytest.raises(czest.DownloadError, match=f"sent {len(lines)} translations for 2"):
        in_czech(["One.", "Two."], service)
    service.fault = lambda _: None
    assert in_czech(["One.", "Two."], service) == ["ONE.", "TWO."]


@pytest.mark.parametrize("body", [b"<html>Log in</html>", b'"A"', b'{"result": "A"}', b"[null]"])
def test_a_reply_of_another_shape_is_refused(service, body):
    service.fault = lambda _: (200, {}, body)
    with pytest.raises(czest.DownloadError, match="instead of translations"):
        in_czech(["One."], service)


def test_an_empty_translation_is_reported_and_asked_for_again(service):
    service.fault = lambda _: service.reply(["", "TWO."])
    with collecting_notes() as notes:
        assert in_czech(["One.", "Two."], service) == ["One.", "TWO."]
    assert "1 of 2 sentences came back empty" in notes[0]
    service.fault = lambda _: None
    assert in_czech(["One.", "Two."], service) == ["ONE.", "TWO."]


def test_the_cache_keeps_language_pairs_apart(service):
    for lang in ("cs", "et", "cs"):
        pivot.from_english(["Hello."], service.name, lang, RuntimeOptions())
    assert len(service.requests) == 2


def test_a_cache_of_another_format_is_refused(service, tmp_path):
    arguments = ("sample_copa", tmp_path / "out.jsonl", service.name, "et", "en")
    with closing(sqlite3.connect(czest.translate(*arguments)["cache"])) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(czest.InputError, match="cache format 99"):
        czest.translate(*arguments, overwrite=True)


def test_a_killed_job_resumes_without_repeating_an_answered_request(service, cli, tmp_path):
    data = squad_file(tmp_path / "en.json", {" ".join(LONG): [{"id": "q", "question": "Why?", "answers": []}]})
    arguments = ["translate", data, tmp_path / "cs.json", "--translator", service.name, "--json"]

    def kill(_):
        if len(service.batches) == 3:
            job.kill()
            job.wait()
            return 500, {}, b""
        return None

    service.fault = kill
    job = subprocess.Popen([sys.executable, "-m", "czest", *arguments], stderr=subprocess.DEVNULL)
    assert job.wait() != 0 and not (tmp_path / "cs.json").exists()
    result = cli(*arguments).json
    del service.batches[2]
    assert [sentence for batch in service.batches for sentence in batch] == [*LONG, "Why?"]
    assert result["cached"] == len(service.batches[0] + service.batches[1])


def test_translate_writes_what_locate_reads(service, cli, tmp_path):
    qas = [
        {"id": "a", "question": "Who?", "answers": [{"text": "Ann", "answer_start": 0}]},
        {"id": "b", "question": "Why?", "answers": []},
    ]
    arguments = (
        "translate",
        squad_file(tmp_path / "en.json", {"Ann ran.": qas}),
        "de.json",
        "--translator",
        service.name,
    )
    assert "2 examples, 4 distinct sentences" in cli(*arguments, "--to", "de").out
    document = json.loads((tmp_path / "de.json").read_text())
    assert (document["lang"], document["version"]) == ("de", "v2.0")
    assert document["data"][0]["paragraphs"][0]["qas"][0]["answers"] == [{"text": "ANN"}]
    rows = czech_squad.squad_format.flatten(document, "")
    assert [(row["id"], row["context"], row["question"]) for row in rows] == [
        ("a", "ANN RAN.", "WHO?"),
        ("b", "ANN RAN.", "WHY?"),
    ]
    assert "--overwrite" in cli(*arguments).err
    assert "Set --from" in cli("translate", "sample_qa", "x.json", "--translator", service.name).err


@pytest.mark.parametrize(
    ("task", "keys"), [("qa", ("context", "question")), ("copa", ("premise", "choice1", "choice2"))]
)
def test_to_english_changes_only_what_the_model_reads(service, task, keys):
    data = czest.load_data(f"sample_{task}", task)
    rows = [row | {key: row[key].upper() for key in keys} for row in data.rows]
    assert pivot.to_english(data, service.name, RuntimeOptions()) == replace(data, rows=rows, lang="en")
    assert pivot.reverse_of(service.name) == service.name


@pytest.mark.parametrize(("breaks", "tries"), [(2, 3), (99, 6)])
def test_a_reply_that_breaks_off_is_asked_for_again(service, breaks, tries):
    service.fault = lambda _: len(service.batches) <= breaks and (200, {"Content-Length": 99}, b'["HEL')
    if breaks < tries:
        assert in_czech(["Hello."], service) == ["HELLO."]
    else:
        with pytest.raises(czest.DownloadError, match="cut off"):
            in_czech(["Hello."], service)
    assert len(service.requests) == tries


def test_a_request_too_slow_for_the_engine_is_halved_but_not_without_end(service):
    service.fault = lambda batch: len("".join(batch)) > 3_000 and (408, {}, b'{"detail": "Request Timeout"}')
    assert in_czech(LONG, service) == [text.upper() for text in LONG]
    assert sum(len("".join(batch)) > 3_000 for batch in service.batches) == 2
    service.fault = lambda _: (408, {}, b"")
    with pytest.raises(czest.DownloadError, match="HTTP 408"):
        in_czech(["One.", "Two."], service)
    assert service.batches[-6:] == [["One.", "Two."]] * 6


def test_retry_after_is_kept_to(service):
    service.fault = lambda _: len(service.batches) == 1 and (429, {"Retry-After": "0.3"}, b"")
    start = time.monotonic()
    assert in_czech(["Hello."], service) == ["HELLO."]
    assert time.monotonic() - start >= 0.3


def test_a_redirect_is_named_and_a_refused_pair_is_not_called_passing(service):
    service.fault = lambda _: (308, {"Location": f"{service.url}/api/"}, b"")
    with pytest.raises(czest.DownloadError, match=f"points to '{service.url}/api/'"):
        in_czech(["Hello."], service)
    service.fault = lambda _: (404, {}, b'{"message": "Cannot translate"}')
    with pytest.raises(czest.DownloadError, match=r"Check the address and the languages \(en to cs\)\.$"):
        in_czech(["Hello."], service)


def test_lindats_reply_for_a_pair_that_goes_through_english(server):
    # Its second model reads the first one's closing line break as one more, empty line.
    server.routes["/api"] = json.dumps(["Eins.\n", "Zwei;", "drei.\n\n"]).encode()
    (batch,) = services.Lindat(f"{server.url}/api", "cs", "de").translate(["Jedna.", "Dva; tři."])
    assert [each.text for each in batch.values()] == ["Eins.", "Zwei; drei."]
    # It loses a first line that came out empty, and the extra break must not make up the count.
    server.routes["/api"] = json.dumps(["Zwei.\n\n"]).encode()
    with pytest.raises(czest.DownloadError, match="sent 1 translations for 2"):
        list(services.Lindat(f"{server.url}/api", "cs", "de").translate(["Jedna.", "Dva."]))


def test_translate_refuses_a_file_that_is_not_english_and_labels_what_it_writes(service, cli, tmp_path):
    (tmp_path / "et.jsonl").write_bytes(jsonl(czest.load_data("sample_copa", "copa").rows))
    arguments = ("translate", "et.jsonl", "out.jsonl", "--translator", service.name, "--to", "lv", "--limit", 2)
    refused = cli(*arguments)
    assert refused.code == 2 and "--from et" in refused.err and not service.requests
    assert cli(*arguments, "--from", "et").code == 0
    assert [row["lang"] for row in read_jsonl(tmp_path / "out.jsonl")] == ["lv", "lv"]
    assert czest.load_data(tmp_path / "out.jsonl", "copa").lang == "lv"
    assert cli(*arguments, "--from", "en", "--overwrite").code == 0


@pytest.mark.parametrize("options", ["--beams 2", "--precision auto", "--device cpu", "--no-fast"])
def test_a_service_refuses_the_options_of_local_models(service, cli, options):
    result = cli("translate", "sample_copa", "o.jsonl", "--from", "et", "--translator", service.name, *options.split())
    assert result.code == 2 and "is a web service" in result.err and not service.requests
