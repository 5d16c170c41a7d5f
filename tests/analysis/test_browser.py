import shutil

import pytest

import czest

SCRIPT = "</script><img src=x onerror=\"document.title='ran'\"><!--"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def opened(browser, tmp_path):
    """Open the runs' report. It must raise no error and load nothing else."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url.endswith("report.html") or faults.append(request.url))

    def open_report(*runs, **options):
        czest.report(runs, tmp_path / "report.html", **options)
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield open_report
    page.close()
    assert faults == []


def shown(page, name=None):
    if name:
        page.click(f"[data-filter={name}]")
    return [text.rpartition(" ")[2] for text in page.locator("article > small").all_inner_texts()]


def test_filters_search_and_systems(made, opened):
    data = made.questions(["Praze", "Brně", "Labe", ""])
    page = opened(
        made.evaluation("a", data, ["Praha", "Brně", "Odra", "Most"], model="owner/a"),
        made.evaluation("b", data, ["Praze", "Plzeň", "Ohře", ""], model="owner/b"),
        made.evaluation("c", made.items([0, 1]), [0, 0]),
    )
    assert shown(page) == ["q2", "q3"]
    assert shown(page, "morphology") == ["q0"]
    assert "Praha = Praze" in page.inner_text("article")
    assert shown(page, "disagree") == ["q1", "q3"]
    page.select_option("#system", index=1)
    assert shown(page, "morphology") == []
    assert shown(page, "wrong") == ["q1", "q2"]
    page.fill("#search", "PLZEN")
    assert shown(page) == ["q1"]
    page.fill("#search", "")
    page.select_option("#data", index=1)
    assert shown(page) == ["1"]
    assert page.inner_text("article mark.gold") == "Päike paistis."
    assert page.inner_text("article mark.predicted") == "Külmetas."
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_spans_are_marked_where_they_stand_and_markup_stays_text(made, opened):
    context = f"🙂 u řeky {SCRIPT} most u řeky Otavy"
    answers = {"text": ["řeky Otavy"], "answer_start": [context.index("řeky Otavy")]}
    data = made.questions(["x"], "<i>name", context=context, question=SCRIPT, answers=answers, title=SCRIPT)
    nbest = {"q0": [{"text": "u řeky", "start": context.rindex("u řeky")}]}
    page = opened(made.evaluation("a", data, ["u řeky"], files={"nbest.json": nbest}, model="<i>model"), title=SCRIPT)
    marks = page.locator(".paragraph mark").evaluate_all("all => all.map(each => [each.className, each.textContent])")
    assert marks == [["predicted", "u "], ["gold predicted", "řeky"], ["gold", " Otavy"]]
    assert page.inner_text(".paragraph") == context
    assert page.title() == page.inner_text("article h3") == SCRIPT
    assert page.locator("img[src=x], h3 i, td i").count() == 0


def test_ten_thousand_questions_are_paged(made, opened):
    page = opened(made.evaluation("a", made.questions(["b"] * 10_000), ["b", "c"] * 5_000, match="squad"))
    assert page.inner_text("#position") == "1–20 of 5,000"
    page.click("[data-step='1']")
    assert shown(page) == [f"q{number}" for number in range(41, 80, 2)]
    assert page.evaluate("document.querySelectorAll('*').length") < 1_000
