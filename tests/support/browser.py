"""Fixtures for tests in a real browser. A test module imports both."""

import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    # Not for the session: playwright keeps an event loop running, in which other tests cannot start theirs.
    playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser):
    """`visit(path, **context_options)` opens a file in a new profile. It must raise no error and load nothing else."""
    contexts, faults = [], []

    def open_file(path, **options):
        context = browser.new_context(**options)
        contexts.append(context)
        context.set_default_timeout(20_000)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("console", lambda message: message.type == "error" and faults.append(message.text))
        context.on("request", lambda request: request.url.startswith(path.as_uri()) or faults.append(request.url))
        page = context.new_page()
        page.goto(path.as_uri())
        return page

    yield open_file
    for context in contexts:
        context.close()
    assert faults == []
