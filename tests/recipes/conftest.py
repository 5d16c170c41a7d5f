import pytest

from czest.recipes import running
from support.hub import loopback_only  # noqa: F401

REPORTS = running._REPORTS


@pytest.fixture(autouse=True)
def one_report_in_the_tests_folder(monkeypatch, tmp_path):
    """Drawing the page's figures takes longer than a tiny run."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(running, "_REPORTS", ("report.md",))


@pytest.fixture
def every_report(one_report_in_the_tests_folder, monkeypatch):
    monkeypatch.setattr(running, "_REPORTS", REPORTS)
