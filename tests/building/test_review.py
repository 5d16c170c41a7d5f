import json
from pathlib import Path
from types import SimpleNamespace

import pytest

import czest
from support.browser import browser, visit  # noqa: F401
from support.squad import squad_file

# ruff: noqa: F811

TAGGER = next((Path(__file__).parents[1] / "metric" / "tagger").glob("*.tagger"))
MARKUP = "</script><img src=x onerror=\"document.title='ran'\"><!-- $data"
ENGLISH = "🙂 Anna left Prague in 1990. Then 𝕏 Petr saw the old bridge. Eva loved Prague."
CZECH = f"🙂🙂 Anna opustila Prahu v roce 1990.\r\nPotom 𝕏 Petr viděl starý most. Eva milovala Prahu. {MARKUP}"
# By question: the English answers with their translations. The first is not found, and the second stands twice.
ANSWERS = {
    "lost": [("old bridge", "dávná lávka")],
    "twice": [("Prague", "Prahu")],
    "year": [("1990", "1990"), ("1990", "1990")],
    "who": [("Petr", "Petr")],
    "none": [],
}


@pytest.fixture
def work(cli, tmp_path):
    """`locate(*options)` writes out.json and spans.html; `answers()` reads the dataset's."""

    def locate(*options, czech=CZECH, answers=ANSWERS, question=f"Co? {MARKUP}"):
        before, after = [], []
        for key, pairs in answers.items():
            spans = [{"text": text, "answer_start": ENGLISH.index(text)} for text, _ in pairs]
            before.append({"id": key, "question": f"What is {key}?", "answers": spans})
            after.append({"id": key, "question": question, "answers": [{"text": text} for _, text in pairs]})
        files = squad_file(tmp_path / "en.json", {ENGLISH: before}), squad_file(tmp_path / "cs.json", {czech: after})
        fixed = ("--method", "paper", "--tagger", TAGGER, "--min-confidence", 0.6, "--review", "spans.html")
        return cli("locate", *files, "out.json", *fixed, "--overwrite", *options)

    def answers():
        rows = czest.load_data(tmp_path / "out.json", "qa").rows
        return {
            row["id"]: list(zip(row["answers"]["answer_start"], row["answers"]["text"], strict=True)) for row in rows
        }

    def save(page, name="saved.json"):
        with page.expect_download() as download:
            page.click("#save")
        assert download.value.suggested_filename == "spans.corrections.json"
        download.value.save_as(tmp_path / name)
        return tmp_path / name

    return SimpleNamespace(locate=locate, answers=answers, save=save, page=tmp_path / "spans.html")


def at(text, find=str.index):
    return find(CZECH, text), text


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def states(page):
    return page.locator(".state").all_inner_texts()


def drag_over(page, card, text):
    """Select the words with the mouse."""
    paragraph = page.locator(".paragraph").nth(card)
    paragraph.scroll_into_view_if_needed()
    left, right = paragraph.evaluate(
        """(element, text) => {
            const node = [...element.childNodes].find(each => each.data?.includes(text)), range = new Range();
            range.setStart(node, node.data.indexOf(text));
            range.setEnd(node, node.data.indexOf(text) + text.length);
            const boxes = [...range.getClientRects()], [first, last] = [boxes[0], boxes.at(-1)];
            return [[first.left + 1, first.top + 5], [last.right - 1, last.top + 5]];
        }""",
        text,
    )
    page.mouse.move(*left)
    page.mouse.down()
    page.mouse.move(*right, steps=3)
    page.mouse.up()


def test_a_review_by_mouse_reaches_the_dataset(work, visit, tmp_path):
    assert work.locate().code == 0
    assert list(work.answers()) == ["year", "who", "none"]
    page = visit(work.page)
    assert states(page) == ["No span: left out", "Unsure: left out", "Not reviewed", "Not reviewed"]
    assert page.inner_text(".source h2") == "What is lost?"
    assert page.inner_text(".sentence").strip() == "Then 𝕏 Petr saw the old bridge."
    assert page.locator(".sentence mark").all_inner_texts() == ["old bridge", "Prague", "1990", "Petr"]
    assert page.locator(".paragraph mark").all_inner_texts() == ["Prahu", "1990", "Petr"]
    assert (page.text_content(".paragraph"), page.text_content(".target h2")) == (CZECH, f"Co? {MARKUP}")
    assert page.locator("img").count() == 0 and page.title() != "ran"

    drag_over(page, 0, " starý most")
    for card, action in ((1, "accept"), (2, "accept"), (3, "drop")):
        page.locator(f"[data-action={action}]").nth(card).click()
    page.reload()
    assert states(page) == ["Re-marked", "Accepted", "Accepted", "Dropped"]
    assert "4 not saved" in page.inner_text("#unsaved")
    result = work.locate("--corrections", work.save(page))
    assert page.inner_text("#unsaved") == ""
    assert work.answers() == {"lost": [at("starý most")], "twice": [at("Prahu")], "year": [at("1990")] * 2, "none": []}
    document = json.loads((tmp_path / "out.json").read_text(encoding="utf-8"))
    assert document["corrections"] == {"accepted": 2, "remarked": 1, "dropped": 1, "changed": 3}
    sentence = "A review changed 3 of the spans (2 accepted, 1 re-marked, 1 dropped)."
    assert sentence in result.out and sentence in document["czest_provenance"]["steps"][-1]
    firsts = [qa["answers"][0] for qa in document["data"][0]["paragraphs"][0]["qas"][:2]]
    assert [(each["method"], each["confidence"]) for each in firsts] == [
        ("reviewer-marked", 1),
        ("reviewer-accepted", 1),
    ]


def test_a_review_by_keyboard(work, visit):
    work.locate()
    page = visit(work.page)
    press(page, "a")
    assert "Mark a span first" in page.inner_text("#message")
    press(page, "ArrowRight ArrowRight ArrowRight Shift+ArrowRight a m")
    page.keyboard.type("prahu")
    press(page, "Enter Escape a Shift+ArrowLeft Shift+ArrowLeft Shift+ArrowRight j Shift+ArrowLeft d z")
    work.locate("--corrections", work.save(page))
    assert work.answers() == {
        "lost": [(1, "🙂 Anna")],
        "twice": [at("Prahu", str.rindex)],
        "year": [at("roce 1990")] * 2,
        "who": [at("𝕏 Petr")],
        "none": [],
    }


def test_a_finger_marks_with_the_button_and_a_phone_shows_all(work, visit):
    work.locate()
    page = visit(work.page, has_touch=True, viewport={"width": 340, "height": 700})
    page.locator(".paragraph").first.tap()
    page.evaluate(
        "node = document.querySelector('.paragraph').firstChild; getSelection().setBaseAndExtent(node, 5, node, 9)"
    )
    page.locator("[data-action=mark]").first.tap()
    assert page.inner_text(".paragraph mark") == "Anna"
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_no_decision_is_lost_between_tabs_reviewers_and_rounds(work, visit, tmp_path):
    work.locate()
    page, colleague = visit(work.page), visit(work.page)
    tab = page.context.new_page()
    tab.goto(page.url)
    press(page, "d d")
    press(tab, "j j d")
    page.wait_for_selector("#done:has-text('3 of 4')")
    press(colleague, "j a j d")
    page.set_input_files("#file", work.save(colleague, "theirs.json"))
    page.wait_for_selector("#message:has-text('Loaded 2 of 2')")
    merged = ["Dropped", "Accepted", "Dropped", "Dropped"]
    assert states(page) == merged
    saved = work.save(page)
    page.locator("[data-action=accept]").nth(3).click()  # after saving

    work.locate("--corrections", saved)
    assert states(visit(work.page)) == merged
    page.reload()
    assert states(page) == [*merged[:3], "Accepted"]

    work.locate(czech=f"Ano. {CZECH}")
    page.reload()
    assert page.inner_text("#done") == "0 of 4 reviewed"
    for file, message in ((saved, "made for other text"), (tmp_path / "out.json", "not a file that this page saved")):
        page.set_input_files("#file", file)
        page.wait_for_selector(f"#message:has-text('{message}')")
    assert page.inner_text("#done") == "0 of 4 reviewed"


def test_a_browser_without_storage_warns_and_still_saves(work, visit):
    work.locate()
    page = visit(work.page)
    page.add_init_script("Object.defineProperty(window, 'localStorage', { get() { throw new Error('denied'); } })")
    page.reload()
    press(page, "j a")
    assert page.is_visible("#warning")
    assert work.locate("--corrections", work.save(page), "--json").json["corrections"]["accepted"] == 1


def test_thousands_of_spans_are_paged_and_the_place_is_kept(work, visit):
    work.locate(answers={f"q{number}": [("Petr", "Petr")] for number in range(6_000)})
    page = visit(work.page)
    assert page.evaluate("document.querySelectorAll('*').length") < 500
    page.fill("#page", "599")
    press(page, "Enter" + " d" * 11)
    page.reload()
    assert (page.inner_text("#done"), page.input_value("#page")) == ("11 of 6,000 reviewed", "600")
    assert page.inner_text("article:focus .facts").endswith("q5991")
    page.evaluate("scrollTo(0, 1e6)")
    press(page, "d")  # only brings the span back into view
    assert page.inner_text("#done") == "11 of 6,000 reviewed"
    page.select_option("#filter", "reviewed")
    assert page.inner_text("#pages") == "of 2"
    assert work.save(page).stat().st_size < 1_200


@pytest.fixture
def corrected(work, tmp_path):
    """Write a file that re-marks the answer to `who`, with these fields changed."""

    def write(name="saved.json", times=1, **changes):
        work.locate()
        data = work.page.read_text(encoding="utf-8").partition('type="application/json">')[2].partition("</script>")[0]
        entry = {"key": json.loads(data)["spans"][-1]["key"], "id": "who", "text": "Anna", "answer_start": 3}
        (tmp_path / name).write_text(
            json.dumps({"format": 1, "spans": [entry | changes] * times}), encoding="utf-8-sig"
        )
        return name

    return write


@pytest.mark.parametrize(
    ("changes", "options", "inputs", "message"),
    [
        ({}, (), {"czech": CZECH.replace("Eva", "Iva")}, "made for other text: question who"),
        ({}, (), {"question": "Kdo?"}, "made for other text"),
        ({}, (), {"answers": {"who": [("Eva", "Eva")]}}, "made for other text"),
        ({}, ("--limit", 2), {}, "--limit"),
        ({"answer_start": 5}, (), {}, "does not point at the answer's text in question who"),  # as UTF-16 counts
        ({"text": " ", "answer_start": 2}, (), {}, "does not point"),
        ({"text": 7}, (), {}, "see spans.0.text"),
        ({"times": 2}, (), {}, "duplicate"),
        ({"name": "out.json"}, (), {}, "even --overwrite leaves alone"),
    ],
)
def test_corrections_that_do_not_fit_are_refused(work, corrected, tmp_path, changes, options, inputs, message):
    file = corrected(**changes)
    before = (tmp_path / "out.json").read_bytes()
    result = work.locate("--corrections", file, *options, **inputs)
    assert result.code == 2 and message in result.err
    assert (tmp_path / "out.json").read_bytes() == before


def test_corrections_hold_with_other_settings_and_more_questions(work, corrected):
    more = {"new": [("Eva", "Eva")], "who": [("Petr", "nikdo")]}
    assert work.locate("--corrections", corrected(), "--min-confidence", 1, answers=more).code == 0
    assert work.answers() == {"new": [at("Eva")], "who": [at("Anna")]}
    assert "not a file that the review page saved" in work.locate("--corrections", "en.json").err
