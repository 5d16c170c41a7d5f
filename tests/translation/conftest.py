import hashlib
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import parse_qs

import pytest


def _lindat_reply(lines):
    # The server sends sentences of its own, and marks only the ends of lines.
    return [sentence for line in lines for sentence in f"{line}\n".replace("; ", ";\0").split("\0")]


@pytest.fixture(params=["lindat", "tartunlp"])
def service(request, server, monkeypatch):
    """A loopback service that translates into capitals. `fault(sentences)` may give another (status, headers, body)."""
    monkeypatch.setattr("czest.base.retrying.PAUSES_SECONDS", (0,) * 5)
    is_lindat = request.param == "lindat"

    def reply(lines):
        return 200, {}, json.dumps(_lindat_reply(lines) if is_lindat else {"result": lines}).encode()

    def route(call):
        body = call.body.decode()
        sentences = parse_qs(body)["input_text"][0].split("\n") if is_lindat else json.loads(body)["text"]
        server.batches.append(sentences)
        return server.fault(sentences) or reply([sentence.upper() for sentence in sentences])

    server.routes["/api"] = route
    server.name, server.batches, server.reply = f"{request.param}={server.url}/api", [], reply
    server.fault = lambda _: None
    return server


@pytest.fixture
def former_cache():
    """`former_cache("en-cs", identity, {source: target})` writes a cache as 0.2.0 did, and gives its path."""

    def write(pair, identity, sentences=()):
        name = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:16]
        path = Path(os.environ["CZEST_CACHE"], "translations", f"{pair}-{name}.sqlite")
        path.parent.mkdir(exist_ok=True)
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("CREATE TABLE sentences (source TEXT PRIMARY KEY, target TEXT NOT NULL, flaw TEXT)")
            database.execute("PRAGMA user_version = 1")
            database.executemany("INSERT INTO sentences VALUES (?, ?, NULL)", dict(sentences).items())
        return path

    return write
