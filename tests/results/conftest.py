import base64
import hashlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

import pytest

import czest
import morph_squad
from czest.copa.accuracy import accuracy_scores
from czest.data.dataset import Data
from czest.qa.scoring import scorer_options
from czest.results.record import EXAMPLES, SETTINGS, new_result, write_run
from czest.storage import write_json

COMMIT = "c" * 40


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
def made(tmp_path):
    """Builders of data and of run folders, from given predictions and with no model."""

    def questions(golds, name="questions", lang="cs", articles=10, **columns):
        rows = [
            {
                "id": f"q{number}",
                "title": f"article {number % articles}",
                "context": f"Text: {gold}.",
                "question": f"Otázka {number}?",
                "answers": {"text": [gold] if gold else [], "answer_start": [6] if gold else []},
                **columns,
            }
            for number, gold in enumerate(golds)
        ]
        return Data(name, "qa", rows, lang, "1.1" if all(golds) else "2.0")

    def items(labels, name="items", premise="Tee oli libe."):
        texts = {"premise": premise, "choice1": "Külmetas.", "choice2": "Päike paistis.", "question": "cause"}
        return Data(name, "copa", [{**texts, "label": label, "idx": idx} for idx, label in enumerate(labels)], "et")

    def model_record(model):
        return {"name": str(model), "revision": COMMIT if str(model).count("/") == 1 else "d" * 16, "members": 1}

    def evaluation(folder, data, predicted, match="lemma", model="owner/model", notes=(), files=None, **settings):
        if data.task == "qa":
            given = {row["id"]: text for row, text in zip(data.rows, predicted, strict=True)}
            scores = morph_squad.score(given, data.rows, **scorer_options(data, match, settings.get("tagger")))
            files, settings = {"predictions.json": given, **(files or {})}, {"match": match, **settings}
        else:
            scores = {**accuracy_scores(predicted, data.rows), "signature": f"norm:{settings.get('norm', 'token')}"}
            rows = [{"idx": row["idx"], "prediction": each} for row, each in zip(data.rows, predicted, strict=True)]
            files = {"predictions.jsonl": rows}
        about = {"model": model_record(model), "data": data.describe(), "settings": settings, "notes": list(notes)}
        result = new_result(data.task, "eval", scores=scores, signature=scores["signature"], **about)
        return write_run(tmp_path / folder, True, result, {EXAMPLES: data.rows, **files})

    def training(folder, model, *sets, task="copa"):
        """Each set is a name and a size."""
        data = {
            "train": [{"name": name, "total": total, "altered": False} for name, total in sets],
            "validation": [],
            "test": [],
        }
        about = {"model": model_record(model), "data": data, "settings": {}, "notes": [], "evaluations": {}}
        write_json(tmp_path / folder / SETTINGS, {})
        write_json(tmp_path / folder / "result.json", new_result(task, "train", **about))
        return tmp_path / folder

    return SimpleNamespace(questions=questions, items=items, evaluation=evaluation, training=training)


@pytest.fixture(scope="session")
def trained(tiny, tmp_path_factory):
    """Real trainings of tiny models, under a path with a space in it: a QA model and a COPA ensemble."""
    home = tmp_path_factory.mktemp("private home")
    base = tiny("bert", "base")
    czest.train_qa(base, "sample_qa", test="sample_qa", out=home / "qa", max_steps=3)
    czest.train_copa(base, "sample_copa", validation="sample_copa", out=home / "copa", seeds=2, epochs=2)
    return home


class Hub:
    """The part of the Hub's API that pushing and loading use. Repositories are keyed as `datasets/owner/name`."""

    def __init__(self):
        self.repos, self.requests, self.refusal = {}, [], None

    def answer(self, method, path, headers, body):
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


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A Hub on loopback, which this process and its children take for the real one."""
    from huggingface_hub import constants

    mock = Hub()

    class Handler(BaseHTTPRequestHandler):
        def reply(self):
            sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
            status, headers, value = mock.answer(self.command, unquote(urlsplit(self.path).path), self.headers, sent)
            content = value if isinstance(value, bytes) else json.dumps(value).encode()
            self.send_response(status)
            for header in {**headers, "Content-Length": str(len(content)), "Content-Type": "application/json"}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else content)

        do_GET = do_HEAD = do_POST = do_PUT = reply
        log_message = staticmethod(lambda *_: None)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        mock.url = f"http://127.0.0.1:{httpd.server_port}"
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
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        httpd.shutdown()
