import json
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from czest.recipes.tiny_models import save_tiny_translator
from docs import pages, stand_ins
from support.chat_server import completion, serve_chat
from support.files import write_tree
from support.hub import only_hub


@pytest.fixture(scope="session")
def models(tiny, tmp_path_factory):
    """Each model's files, by its name on the Hub."""
    translator = save_tiny_translator(tmp_path_factory.mktemp("translator"))
    folders = dict.fromkeys(stand_ins.TRANSLATORS, translator)
    for name, (model_type, head) in stand_ins.MODELS.items():
        folders[name] = tiny(model_type, head, max_position_embeddings=1_024, vocab_size=500)
    return {name: {path.name: path.read_bytes() for path in folder.iterdir()} for name, folder in folders.items()}


@pytest.fixture
def reader(models, server, monkeypatch, tmp_path):
    """Work in a reader's folder, with the stand-ins for the Hub, the downloads and the servers. Gives the Hub."""

    def download(address, *_, **__):
        (ending,) = (ending for ending in stand_ins.DOWNLOADS if address.endswith(ending))
        name = ending.lstrip("/")
        return write_tree(tmp_path / "downloads", {name: stand_ins.DOWNLOADS[ending]}) / name

    def translate(request):
        return 200, {}, json.dumps({"result": [text.upper() for text in json.loads(request.body)["text"]]}).encode()

    server.routes["/"] = translate
    monkeypatch.setattr("czest.translation.services.TartuNlp.default_url", server.url)
    serve_chat(server, lambda body: completion("A", model=body["model"]))
    # Whatever server a page names, the request goes to this one.
    monkeypatch.setattr("czest.models.server_client.urlsplit", lambda _: urlsplit(server.base))
    monkeypatch.setattr("pooch.retrieve", download)
    monkeypatch.setattr("morph_squad.lindat.fetch_item", lambda handle, **_: [download(handle)])
    monkeypatch.chdir(write_tree(tmp_path / "work", stand_ins.FILES))
    Path("metrics").symlink_to(pages.ROOT / "metrics")
    with only_hub(monkeypatch, tmp_path) as hub:
        for name, files in models.items():
            hub.put(f"models/{name}", files)
        yield hub
