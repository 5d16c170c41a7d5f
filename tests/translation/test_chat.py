"""A chat model behind a server as the translator."""

from pathlib import Path

import pytest

import czest
from support.chat_server import completion, serve_chat
from support.files import jsonl, read_jsonl


def sentence(body):
    return body["messages"][0]["content"].rpartition("\n\n")[2]


@pytest.fixture
def chat(server, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CZEST_API_KEY", raising=False)
    item = {"premise": "One.", "choice1": "Two.", "choice2": "Three.", "question": "cause", "label": 0}
    Path("in.jsonl").write_bytes(jsonl([item]))
    serve_chat(server, lambda body: completion(f"{sentence(body).upper()}\n", reasoning_content="Hmm."))
    server.name = f"server={server.base}?model=org/mock"
    return server


def translate(name):
    result = czest.translate("in.jsonl", "out.jsonl", name, "en", "cs", overwrite=True)
    (row,) = read_jsonl(Path("out.jsonl"))
    return [row["premise"], row["choice1"], row["choice2"]], result


def test_translations_are_cached_for_the_model_that_made_them(chat):
    texts, result = translate(chat.name)
    assert texts == ["ONE.", "TWO.", "THREE."] and result["translator"] == {"name": "mock", "url": chat.base}
    assert all(body["model"] == "org/mock" and "English into Czech" in str(body) for body in chat.bodies)
    assert translate(chat.name)[1]["cached"] == 3
    chat.reply = lambda _: completion("Jiné.", model="other")
    assert translate(chat.name)[0] == ["Jiné."] * 3


def test_a_cut_translation_is_reported_and_thinking_is_none(chat):
    chat.reply = lambda body: completion("Dva, dva" if sentence(body) == "Two." else "Ano.", "length")
    assert "Two." in translate(chat.name)[1]["flawed"]["unfinished"]
    chat.reply = lambda _: completion(None, "length", model="other", reasoning="Hmm")
    assert translate(chat.name)[1]["flawed"] == {"empty": ["One.", "Two.", "Three."]}


def test_the_model_must_be_named(chat):
    with pytest.raises(czest.InputError, match="model=NAME"):
        translate(f"server={chat.base}")


def test_one_server_can_translate_and_answer_but_a_key_goes_to_no_second_one(chat, monkeypatch):
    monkeypatch.setenv("CZEST_API_KEY", "sk-not-a-real-key")
    options = {"server": chat.base, "limit": 1, "out": "run"}
    with pytest.raises(czest.InputError, match="two servers"):
        czest.evaluate_qa("mock", "sample_qa", translator=chat.name.replace("127.0.0.1", "localhost"), **options)
    assert not chat.requests
    czest.evaluate_qa("mock", "sample_qa", translator=chat.name, **options)
    assert "Czech into English" in str(chat.bodies) and "English into Czech" in str(chat.bodies[-1])


def test_a_key_goes_to_no_second_translator_and_to_no_second_server_of_a_recipe(chat, monkeypatch, tiny):
    monkeypatch.setenv("CZEST_API_KEY", "sk-not-a-real-key")
    other = chat.name.replace("127.0.0.1", "localhost")
    with pytest.raises(czest.InputError, match="two servers"):
        czest.evaluate_qa(tiny("bert", "qa"), "sample_qa", translator=chat.name, back_translator=other)
    run = '[[runs]]\nname = "{0}"\ncommand = "eval copa"\nmodel = "{0}"\ndata = "sample_copa"\nserver = "{1}"\n'
    servers = {"one": chat.base, "two": chat.base.replace("127.0.0.1", "localhost")}
    Path("both.toml").write_text('title = "Both"\n' + "".join(run.format(*each) for each in servers.items()))
    with pytest.raises(czest.InputError, match="two servers"):
        czest.run_recipe("both.toml")
    assert not chat.requests
    assert not czest.run_recipe("both.toml", only="one")["failed"]
