"""The manual's commands and code run as they are written, page by page."""

import shutil

import pytest

from docs import pages
from docs.running import run_steps
from docs.stand_ins import BEFORE, NEEDS_TAGGER, NOT_RUN, SHORTENED

STEPS = {page: steps for page in pages.PAGES if (steps := list(pages.steps(pages.read(page))))}
CODE = [code for steps in STEPS.values() for _, code in steps]

pytestmark = pytest.mark.filterwarnings("ignore:.*not the .*release")


@pytest.mark.parametrize("page", STEPS)
def test_a_page_runs(page, reader):
    run_steps(pages.steps(BEFORE.get(page, "")))
    run_steps(step for step in STEPS[page] if NEEDS_TAGGER not in step[1])


def test_the_block_that_needs_a_tagger_runs(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(shared / "morphology/cs-morfflex2-ud.tagger", "czech.tagger")
    run_steps(("python", f"import morph_squad\n{code}") for code in CODE if NEEDS_TAGGER in code)


def test_every_exception_is_still_needed():
    assert [text for text in (*NOT_RUN, *SHORTENED, NEEDS_TAGGER) if not any(text in code for code in CODE)] == []


@pytest.mark.parametrize(
    ("page", "right", "wrong", "message"),
    [
        ("docs/publishing.md", "czest export czech_squad", "czest export --sorce x czech_squad", "exits with 2"),
        ("docs/publishing.md", "czest export czech_squad", "czest export czech_sqad", "exits with 2"),
        ("docs/publishing.md", "czest export", "curl", "cannot be run"),
        ("docs/publishing.md", "```sh", "```console", "cannot be run"),
        ("docs/metric.md", "# 50.0", "# 100.0", None),
    ],
)
def test_a_mistake_in_a_page_fails(page, right, wrong, message, reader):
    with pytest.raises(AssertionError, match=message):
        run_steps(step for step in pages.steps(pages.read(page).replace(right, wrong)) if NEEDS_TAGGER not in step[1])


def test_a_misspelt_option_of_a_script_fails():
    with pytest.raises(SystemExit, match="2"):
        run_steps([("sh", "python benchmark/speed/run.py --cpoa xcopa")])
