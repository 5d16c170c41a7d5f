import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

import datasets
import huggingface_hub
import pytest
from huggingface_hub import constants

from results.conftest import Hub


@pytest.fixture
def web(monkeypatch, tmp_path):
    """A Hub on loopback with empty caches. It also serves `files` by path, and `stop()` closes its port.

    A test fails if it asks for another host, or if a client waits in order to retry.
    """
    mock, mistakes = Hub(), []
    mock.files = {}

    class Handler(BaseHTTPRequestHandler):
        def reply(self):
            path, sent = unquote(urlsplit(self.path).path), self.rfile.read(int(self.headers["Content-Length"] or 0))
            if path in mock.files:
                status, headers, value = 200, {}, mock.files[path]
            else:
                status, headers, value = mock.answer(self.command, path, self.headers, sent)
            content = value if isinstance(value, bytes) else json.dumps(value).encode()
            self.send_response(status)
            for header in {**headers, "Content-Length": str(len(content))}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else content)

        do_GET = do_HEAD = do_POST = reply
        log_message = staticmethod(lambda *_: None)

    def loopback_only(host, *rest, look_up=socket.getaddrinfo, **options):
        if host != "127.0.0.1":
            mistakes.append(f"asked for {host}")
            raise OSError(f"tests stay on loopback, but {host} was asked for")
        return look_up(host, *rest, **options)

    def stop(declared=False):
        httpd.shutdown()
        httpd.server_close()
        huggingface_hub.HfFileSystem.clear_instance_cache()
        # Both libraries read HF_HUB_OFFLINE=1 into these when they are imported.
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", declared)
        monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", declared)

    def put(key, files, private=False):
        mock.repos[key] = SimpleNamespace(files=files, commits=[], private=private)

    httpd = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    mock.url, mock.stop, mock.put = f"http://127.0.0.1:{httpd.server_port}", stop, put
    clock = SimpleNamespace(sleep=lambda seconds: mistakes.append(f"waited {seconds} s"))
    for name, value in {
        "socket.getaddrinfo": loopback_only,
        "huggingface_hub.utils._http.time": clock,
        "urllib3.util.retry.time": clock,
        "huggingface_hub.constants.ENDPOINT": mock.url,
        "huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE": mock.url + "/{repo_id}/resolve/{revision}/{filename}",
        "huggingface_hub.constants.HF_HUB_CACHE": str(tmp_path / "hub"),
        "huggingface_hub.constants.HF_HUB_OFFLINE": False,
        "huggingface_hub.constants.HF_HUB_DISABLE_XET": True,
        "huggingface_hub.hf_api.api.endpoint": mock.url,
        "transformers.utils.hub._hf_api": None,
        "datasets.config.HF_ENDPOINT": mock.url,
        "datasets.config.HUB_DATASETS_URL": mock.url + "/datasets/{repo_id}/resolve/{revision}/{path}",
        "datasets.config.HF_DATASETS_CACHE": tmp_path / "datasets",
        "datasets.config.HF_HUB_OFFLINE": False,
        "datasets.config.USE_PARQUET_EXPORT": False,
    }.items():
        monkeypatch.setattr(name, value)
    monkeypatch.setenv("HF_TOKEN", "dummy")
    threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
    yield mock
    stop()
    assert mistakes == []
