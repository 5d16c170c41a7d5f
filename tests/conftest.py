import json
import os
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

# Without this, `datasets` and `evaluate` report each load to a counter on the internet.
os.environ["HF_UPDATE_DOWNLOAD_COUNTS"] = "0"

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the reference data in ../shared/data")
    return SHARED


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("CZEST_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(autouse=True)
def quick_failures(monkeypatch):
    """A failed download neither waits between its tries nor goes on to the real mirror."""
    monkeypatch.setattr("morph_squad.download.PAUSES_SECONDS", (0, 0, 0))
    monkeypatch.setattr("czech_squad.release.MIRROR", "no-mirror")


@pytest.fixture
def server():
    """A loopback server. A route is bytes, or a function of the request that gives (status, headers, body).

    Routes are looked up by path without the query; a request has `method`, `path`, `headers` and `body`.
    """
    routes, requests = {}, []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = SimpleNamespace(method=self.command, path=self.path, headers=self.headers, body=body)
            requests.append(request)
            route = routes.get(self.path.partition("?")[0], lambda _: (404, {}, b"not found"))
            status, headers, content = route(request) if callable(route) else (200, {}, route)
            self.send_response(status)
            for name, value in {"Content-Length": len(content), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content)

        do_GET = do_HEAD = do_POST = do_PUT = answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{httpd.server_port}", routes=routes, requests=requests)
        httpd.shutdown()


@pytest.fixture
def web(monkeypatch, tmp_path):
    """A Hub on loopback with empty caches, and no other host. `stop()` closes its port."""
    import datasets
    import huggingface_hub

    from support.hub import only_hub

    def stop(declared=False):
        mock.close()
        huggingface_hub.HfFileSystem.clear_instance_cache()
        # Both libraries read HF_HUB_OFFLINE=1 into these when they are imported.
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", declared)
        monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", declared)

    with only_hub(monkeypatch, tmp_path) as mock:
        mock.stop = stop
        yield mock
        stop()


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """`tiny(model_type, head, **config)` gives the folder of a tiny model, with a base, qa, choice or causal head."""
    from support.models import save_tiny

    @cache
    def build(model_type, head, **changes):
        return save_tiny(tmp_path_factory.mktemp(f"{model_type}-{head}"), model_type, head, **changes)

    return build


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run `czest` in this process, in the test's folder. Gives its `code`, `out` and `err`, and with --json `json`."""
    from czest.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        parsed = json.loads(out) if "--json" in arguments and not stop.value.code else None
        return SimpleNamespace(code=stop.value.code, out=out, err=err, json=parsed)

    return run
