import time

import pytest

from morph_squad import DownloadError, download


def in_turn(*replies):
    waiting = list(replies)
    return lambda _: waiting.pop(0)


def test_passing_failures_are_tried_again(server, monkeypatch):
    pauses = []
    monkeypatch.setattr(download, "PAUSES_SECONDS", (0.1, 0.2, 0.3))
    monkeypatch.setattr(download, "time", type("Clock", (), {"sleep": pauses.append}))
    cut_off = (200, {"Content-Length": 99}, b"part")
    server.routes["/f"] = in_turn((503, {}, b""), (429, {"Retry-After": 7}, b""), cut_off, (200, {}, b"whole"))
    assert download.fetch(f"{server.url}/f", None, hint="").read_bytes() == b"whole"
    assert pauses == [0.1, 7, 0.3]


@pytest.mark.parametrize(("status", "tries"), [(404, 1), (503, 4)])
def test_a_lasting_failure_ends_in_one_message(server, status, tries):
    server.routes["/f"] = lambda _: (status, {}, b"")
    with pytest.raises(DownloadError, match=f"{status}.*Use a copy"):
        download.fetch(f"{server.url}/f", None, hint="Use a copy.")
    assert len(server.requests) == tries


def test_a_slow_download_shows_its_progress(server, capsys, monkeypatch):
    def slowly(reply, size):
        for chunk in (b"a" * 1000, b"b" * 1000):
            time.sleep(0.6)
            yield chunk

    server.routes["/big.zip"] = b"x" * 2000
    monkeypatch.setattr("requests.Response.iter_content", slowly)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    download.fetch(f"{server.url}/big.zip", None, hint="")
    shown = capsys.readouterr()
    assert "big.zip: 100%" in shown.err and not shown.out
