"""An imitation of the Hugging Face Hub."""

import base64
import hashlib
import json
import socket
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

import pytest


class _Handler(BaseHTTPRequestHandler):
    def reply(self):
        path, sent = unquote(urlsplit(self.path).path), self.rfile.read(int(self.headers["Content-Length"] or 0))
        status, headers, value = self.server.hub.answer(self.command, path, self.headers, sent)
        content = value if isinstance(value, bytes) else json.dumps(value).encode()
        self.send_response(status)
        for header in {**headers, "Content-Length": str(len(content)), "Content-Type": "application/json"}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    do_GET = do_HEAD = do_POST = do_PUT = reply
    log_message = staticmethod(lambda *_: None)


class Hub:
    """The part of the Hub's API that pushing and loading use. Repositories are keyed as `datasets/owner/name`.

    It listens on loopback at `url` until `close()`, and also serves `files` by path.
    """

    def __init__(self):
        self.repos, self.files, self.requests, self.refusal = {}, {}, [], None
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hub, self.url = self, f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def put(self, key, files, private=False):
        self.repos[key] = SimpleNamespace(files=files, commits=[], private=private)

    def answer(self, method, path, headers, body):
        if path in self.files:
            return 200, {}, self.files[path]
        self.requests.append((method, path))
        if self.refusal:
            return self.refusal, {}, {"error": "No, says the Hub"}
        if path == "/api/validate-yaml":
            return 200, {}, {}
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        parts = path.removeprefix("/api").strip("/").split("/")
        parts = parts if parts[0] in ("models", "datasets", "spaces") else ["models", *parts]
        repo, (action, _, *rest) = self.repos.get("/".join(parts[:3])), [*parts[3:], "", ""]
        if repo is None or (repo.private and headers.get("Authorization") != "Bearer dummy"):
            return 404, {"X-Error-Code": "RepoNotFound"}, {}
        sha, inner = f"{len(repo.commits):040x}", "/".join(filter(None, rest))
        if action == "settings":
            repo.private = json.loads(body)["visibility"] == "private"
            return 200, {}, {}
        if action == "preupload":
            listed = [each["path"] for each in json.loads(body)["files"]]
            mode = {"uploadMode": "regular", "shouldIgnore": False}
            return 200, {}, {"files": [{"path": name, "oid": self.oid(repo, name), **mode} for name in listed]}
        if action == "commit":
            return self.commit(repo, sha, [json.loads(line) for line in body.splitlines()])
        if action == "resolve" and inner in repo.files:
            return 200, {"ETag": f'"{self.oid(repo, inner)}"', "X-Repo-Commit": sha}, repo.files[inner]
        if action == "tree" and (found := [name for name in repo.files if name.startswith(inner)]):
            folders = {name.rpartition("/")[0] for name in found} - {"", inner}
            entries = [{"type": "directory", "path": name, "oid": sha} for name in folders]
            entries += [
                {"type": "file", "path": name, "size": len(repo.files[name]), "oid": self.oid(repo, name)}
                for name in found
            ]
            return 200, {}, entries
        if action in ("", "revision"):
            siblings = [{"rfilename": name} for name in repo.files]
            return 200, {}, {"id": "/".join(parts[1:3]), "sha": sha, "private": repo.private, "siblings": siblings}
        return 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": sha}, {}

    def create(self, request):
        key = f"{request.get('type', 'model')}s/{request['organization']}/{request['name']}"
        status = 409 if key in self.repos else 200
        new = SimpleNamespace(files={}, commits=[], private=request["visibility"] == "private", sdk=request.get("sdk"))
        self.repos.setdefault(key, new)
        return status, {}, {"url": f"{self.url}/{key.removeprefix('models/')}"}

    def commit(self, repo, sha, lines):
        if lines[0]["value"].get("parentCommit", sha) != sha:
            return 412, {}, {"error": "A commit has happened since"}
        for line in lines[1:]:
            if line["key"] == "file":
                repo.files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            else:
                del repo.files[line["value"]["path"]]
        repo.commits.append([line["value"]["path"] for line in lines[1:]])
        return 200, {}, {"commitUrl": f"{self.url}/you/repo/commit/0", "commitOid": f"{len(repo.commits):040x}"}

    def oid(self, repo, name):
        content = repo.files.get(name)
        return None if content is None else hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


@contextmanager
def only_hub(monkeypatch, tmp_path):
    """A Hub that this process takes for the real one, with empty caches under `tmp_path`.

    Fails if another host is asked for, or if a client waits in order to retry.
    """
    mock, mistakes = Hub(), []

    def loopback_only(host, *rest, look_up=socket.getaddrinfo, **options):
        if host != "127.0.0.1":
            mistakes.append(f"asked for {host}")
            raise OSError(f"tests stay on loopback, but {host} was asked for")
        return look_up(host, *rest, **options)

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
    try:
        yield mock
    finally:
        mock.close()
    assert mistakes == []


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """Gives the other hosts that the test's own process asked for. None of them is looked up."""
    asked, look_up = [], socket.getaddrinfo

    def guarded(host, *rest, **options):
        if host not in ("127.0.0.1", None):
            asked.append(host)
            raise OSError(f"tests stay on loopback, but {host} was asked for")
        return look_up(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    return asked


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A Hub on loopback, which this process and its children take for the real one."""
    from huggingface_hub import constants

    with closing(Hub()) as mock:
        variables = {
            "HF_ENDPOINT": mock.url,
            "HF_HOME": tmp_path / "empty",
            "HF_TOKEN": "dummy",
            "HF_HUB_DISABLE_XET": 1,
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.setattr(constants, "ENDPOINT", mock.url)
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "no-token"))
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", mock.url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        yield mock
