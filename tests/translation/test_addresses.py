"""Where a service is asked, and what is kept of its address."""

import base64
import json
import traceback
from urllib.parse import parse_qs

import pytest

import czest
from czest.translation import services
from support.files import jsonl, read_jsonl

SECRETS = ("marie", "hunter2", "K3Y", "opaque")


def with_secrets(name, key="K3Y-1"):
    return f"{name.replace('://', '://marie:hunter2@')}?api_key={key}&x=opaque"


def is_clean(text):
    return not any(secret in text for secret in SECRETS)


@pytest.fixture
def translate(tmp_path):
    """Translate one item, and give its three sentences."""
    item = {"premise": "One.", "choice1": "Two.", "choice2": "Three.", "question": "cause", "label": 0}
    (tmp_path / "in.jsonl").write_bytes(jsonl([item]))

    def run(translator, source="en", target="cs"):
        czest.translate(tmp_path / "in.jsonl", tmp_path / "out.jsonl", translator, source, target, overwrite=True)
        (row,) = read_jsonl(tmp_path / "out.jsonl")
        return [row["premise"], row["choice1"], row["choice2"]]

    return run


def test_secrets_reach_the_server_and_nothing_else(service, cli, tiny, tmp_path):
    options = ("--translator", with_secrets(service.name), "--limit", 2, "--json")
    results = [
        cli("translate", "sample_qa", "en.json", "--from", "cs", "--to", "en", *options),
        cli("eval", "copa", tiny("gpt2", "causal"), "sample_copa", "--out", "copa", *options),
        cli("eval", "qa", tiny("bert", "qa"), "sample_qa", "--out", "qa", *options),
    ]
    assert all(result.code == 0 and is_clean(result.out + result.err) for result in results)
    assert f"translator:{service.name}" in results[1].json["signature"]
    assert all(is_clean(path.read_text(encoding="utf-8")) for path in tmp_path.rglob("*.json*"))
    for request in service.requests:
        assert request.headers["Authorization"] == f"Basic {base64.b64encode(b'marie:hunter2').decode()}"
        assert request.path.startswith("/api?api_key=K3Y-1&x=opaque")


@pytest.mark.parametrize("path", ["/K3Y-1/v2", "/v2;key=K3Y-1", "/v2&api_key=K3Y-1"])
def test_a_key_in_the_path_is_not_published(service, translate, tmp_path, path):
    service.routes[path] = service.routes["/api"]
    name = service.name.replace("/api", path)
    result = czest.translate(tmp_path / "in.jsonl", tmp_path / "out.jsonl", name, "en", "cs")
    assert is_clean(str(result) + (tmp_path / "out.jsonl").read_text(encoding="utf-8"))
    service.fault = lambda _: (404, {}, f"No {path}".encode())
    with pytest.raises(czest.DownloadError) as caught:
        translate(name, target="de")
    assert is_clean(str(caught.value))


@pytest.mark.parametrize("fault", ["refusal", "page", "redirect", "cut"])
def test_an_error_repeats_no_secret(service, translate, fault):
    address = with_secrets(service.name)
    service.fault = lambda _: {
        "refusal": (401, {}, b"No such key: K3Y-1 for marie"),
        "page": (200, {}, f"<html>{address}".encode()),
        "redirect": (308, {"Location": address.partition("=")[2]}, b""),
        "cut": (200, {"Content-Length": 99}, b"["),
    }[fault]
    with pytest.raises(czest.DownloadError, match=service.url) as caught:
        translate(address)
    assert is_clean("".join(traceback.format_exception(caught.value)))


@pytest.mark.parametrize(
    "options",
    [
        "tartunlp=http://marie:hunter2@HOST/api --beams 2",
        "tartunlp=marie:hunter2@HOST/api",
        "tartunpl=http://marie:hunter2@HOST/api",
        "http://HOST/api?key=K3Y",
        "lindat=http://marie:hunter2/3@HOST/api",
        "lindat=http://marie:hunter2#3@HOST/api",
    ],
)
def test_a_mistyped_translator_is_not_repeated(server, cli, options):
    options = options.replace("HOST", server.url.removeprefix("http://")).split()
    result = cli("translate", "sample_copa", "out.jsonl", "--from", "et", "--translator", *options)
    assert result.code == 2 and is_clean(result.err) and not server.requests


def test_a_new_key_keeps_the_cache_and_another_parameter_does_not(service, translate):
    for key in ("K3Y-1", "K3Y-2"):
        translate(with_secrets(service.name, key))
    assert len(service.requests) == 1
    translate(with_secrets(service.name) + "&style=formal")
    assert len(service.requests) == 2


def test_former_caches_under_several_keys_are_all_taken_over(service, translate, former_cache):
    for key, sentences in {"K3Y-1": {"One.": "Raz."}, "K3Y-2": {"Three.": "Tři."}}.items():
        name, _, url = with_secrets(service.name, key).partition("=")
        old = former_cache("en-cs", {"name": name, "url": url}, sentences)
        found = translate(f"{name}={url}")
        assert not old.exists()
    assert found == ["Raz.", "TWO.", "Tři."]


@pytest.fixture
def lindat(server, monkeypatch):
    """The default address on loopback. Each endpoint signs what it translates."""

    def route(name):
        def answer(request):
            lines = parse_qs(request.body.decode())["input_text"][0].split("\n")
            return 200, {}, json.dumps([f"{line} {name}\n" for line in lines]).encode()

        return answer

    for name in ("languages/", "models/en-cs", "models/cs-en", "models/doc-en-cs"):
        server.routes[f"/services/translation/api/v2/{name}"] = route(name)
    address = services.Lindat.default_url.replace("https://lindat.mff.cuni.cz", server.url)
    assert address.startswith(server.url)
    monkeypatch.setattr(services.Lindat, "default_url", address)
    return address


@pytest.mark.parametrize(
    ("end", "source", "target", "way"),
    [
        (None, "en", "cs", "models/en-cs"),
        (None, "cs", "en", "models/cs-en"),
        (None, "en", "de", "languages/"),
        (None, "cs", "ru", "languages/"),
        (None, "cs", "de", "models/cs-en languages/"),
        (None, "fr", "cs", "languages/ models/en-cs"),
        (None, "uk", "en", "languages/ models/cs-en"),
        ("languages/?key=K3Y", "en", "cs", "models/en-cs"),
        ("models/en-cs", "cs", "en", "models/cs-en"),
        ("models/doc-en-cs", "en", "cs", "models/doc-en-cs"),
    ],
)
def test_lindat_reaches_the_document_model_only_by_name(lindat, translate, end, source, target, way):
    name = f"lindat={lindat.replace('languages/', end)}" if end else "lindat"
    assert translate(name, source, target) == [f"{text} {way}" for text in ("One.", "Two.", "Three.")]


@pytest.mark.parametrize(("source", "is_served"), [("en", False), ("de", False), ("ru", True)])
def test_what_the_document_model_translated_is_not_served(lindat, translate, former_cache, source, is_served):
    old = former_cache(f"{source}-cs", {"name": "lindat", "url": lindat}, {"One.": "Old."})
    assert (translate("lindat", source)[0] == "Old.") == is_served
    assert old.exists()
