import json
from urllib.parse import urlencode

import pytest

import czest
from support.browser import browser, visit  # noqa: F401

SCRIPT = "</script><img src=x onerror=\"document.title='ran'\"><!--"
PHONE = {"width": 360, "height": 700}


@pytest.fixture
def opened(visit, tmp_path, monkeypatch):  # noqa: F811
    def open_report(*runs, title="Report", **context):
        if not context:  # figures are slow to draw, and only the tests of dark mode and phones look at them
            monkeypatch.setattr("czest.analysis.figures.draw", lambda *_, **__: None)
        czest.report(runs, tmp_path / "report.html", title=title)
        return visit(tmp_path / "report.html", **context)

    return open_report


@pytest.fixture
def three(made):
    """Three systems on four questions, and one on two COPA items."""
    data = made.questions(["Praze", "Brně", "Labe", ""])
    return [
        made.evaluation("a", data, ["Praha", "Brně", "Odra", "Most"], model="owner/ant"),
        made.evaluation("b", data, ["Praze", "Plzeň", "Ohře", ""], model="owner/bee"),
        made.evaluation("c", data, ["Cheb", "Brně", "Labe", "Most"], model="owner/cat"),
        made.evaluation("d", made.items([0, 1]), [0, 0]),
    ]


def shown(page, name=None):
    if name:
        page.click(f"[data-filter={name}]")
    return page.locator("article > small a").all_inner_texts()


def choose(page, menu, part):
    (name,) = [each for each in page.locator(f"#{menu} option").all_text_contents() if part in each]
    page.select_option(f"#{menu}", name)


def view(page):
    """The controls, and the list."""
    menus = [page.input_value(f"#{name}") for name in ("data", "system", "against", "search")]
    pressed = page.locator("[aria-pressed=true]").all_inner_texts()
    return menus, pressed, page.inner_text("#position"), page.inner_text("#examples")


def marks(page):
    return page.locator(".paragraph mark").evaluate_all("all => all.map(each => [each.className, each.textContent])")


def questions(made, *examples):
    """Data from each example's context, gold answer and other columns."""
    data = made.questions(["x"] * len(examples))
    for row, (context, gold, columns) in zip(data.rows, examples, strict=True):
        row |= {"context": context, "answers": {"text": [gold], "answer_start": [context.index(gold)]}, **columns}
    return data


def saved(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_filters_and_any_two_systems(three, opened):
    page = opened(*three)
    choose(page, "system", "ant")
    assert shown(page) == ["q2", "q3"]
    assert shown(page, "morphology") == ["q0"]
    assert "praha = praze, both read as praha" in page.inner_text("article").lower()
    assert shown(page, "disagree") == ["q0", "q1", "q2", "q3"]
    choose(page, "against", "bee")
    assert shown(page) == ["q1", "q3"]
    choose(page, "against", "cat")
    assert shown(page) == ["q0", "q2"]
    choose(page, "system", "bee")
    assert shown(page) == ["q0", "q1", "q2", "q3"]
    assert shown(page, "morphology") == []
    assert shown(page, "wrong") == ["q1", "q2"]
    choose(page, "data", "items")
    assert shown(page) == ["1"]
    assert page.inner_text("article mark.gold") == "Päike paistis."
    assert page.inner_text("article mark.predicted") == "Külmetas."
    assert page.locator("#filters button:visible").all_inner_texts() == ["All 2", "Wrong 1"]


def test_a_view_survives_reload_back_and_sharing(three, opened):
    page = opened(*three)
    steps = [
        lambda: choose(page, "system", "bee"),
        lambda: choose(page, "against", "cat"),
        lambda: page.locator("#search").press_sequentially("plzen"),
        lambda: choose(page, "data", "items"),
    ]
    views = [view(page)]
    for step in steps:
        step()
        views.append(view(page))
        assert views[-1] != views[-2]
    page.click("nav a >> nth=0")
    page.reload()
    assert view(page) == views.pop()
    address = page.url
    page.goto("about:blank")
    page.go_back()
    assert page.url == address
    for earlier in reversed(views):
        page.go_back()
        page.wait_for_function("text => document.getElementById('examples').innerText === text", arg=earlier[-1])
        assert view(page) == earlier
        other = page.context.new_page()
        other.goto(page.url)
        assert view(other) == earlier
        other.close()


def test_a_link_to_an_example_outlives_a_new_report(three, opened):
    page = opened(*three[1:3])
    choose(page, "system", "cat")
    link = page.get_attribute("article a >> text=q3", "href")
    page.click("article a >> text=q3")
    page.click("#list")
    assert shown(page) == ["q0", "q3"]

    page = opened(*reversed(three)).context.new_page()
    page.goto(link)
    assert shown(page) == ["q3"]
    assert "cat" in page.inner_text(".chosen")
    assert 0 < page.locator("article").bounding_box()["y"] < page.viewport_size["height"]
    page.goto(f"{link.partition('#')[0]}#{urlencode({'system': SCRIPT, 'filter': 'constructor', 'page': 'x'})}")
    page.wait_for_selector("#lacking:not(:empty)")
    assert SCRIPT in page.inner_text("#lacking")
    assert shown(page) == ["1"]


def test_data_of_one_name_is_told_apart_and_headings_name_the_task(made, opened):
    runs = [
        made.evaluation(kind, made.items([0], f"/data/{kind}/test.jsonl", premise), [1])
        for kind, premise in (("human", "Tee oli libe."), ("machine", "Tee oli märg."))
    ]
    page = opened(*runs, made.evaluation("qa", made.questions(["Labe"]), ["Odra"]))
    for place in ("#scores h3", "#data option"):
        texts = page.locator(place).all_text_contents()
        for name, task in (("human/test", "copa"), ("machine/test", "copa"), ("questions", "reading comprehension")):
            assert [task in text.lower() for text in texts if name in text] == [True]
    assert "1 example" in page.inner_text("body")
    assert "1 examples" not in page.inner_text("body")


def test_search(made, opened):
    data = questions(
        made,
        (
            "Žil ve Wittenbergu, což bylo město.",
            "Wittenbergu",
            {"title": "Martin_Luther", "question": "Kde žil reformátor?"},
        ),
        ("Město Łódź má 670\xa0000 obyvatel.", "Łódź", {"question": "Které město leží v\xa0Polsku?"}),
        ("Tam, kde žil Luther, je Straße.", "Straße", {"question": "Co je u Wittenbergu?"}),
    )
    page = opened(made.evaluation("a", data, ["Cheb", "Plzeň", "Aš"]))
    for query, found in {
        "Martin Luther": ["q0"],
        "luther_martin": ["q0"],
        "lodz": ["q1"],
        "STRASSE": ["q2"],
        "PLZEN": ["q1"],
        '"v Polsku"': ["q1"],
        '"670 000"': ["q1"],
        "leží\xa0město": ["q1"],
        "reformátor kde": ["q0"],
        '"reformátor kde"': [],
        "obyvatel": ["q1"],
        "luther je": ["q2"],
        "žil": ["q0", "q2"],
        "město": ["q1", "q0"],
        "q1": ["q1"],
        ".*": [],
        " ": ["q0", "q1", "q2"],
    }.items():
        page.fill("#search", query)
        assert shown(page) == found, query


def test_the_papers_match_shows_the_shared_root(made, opened, shared):
    tagger = shared / "morphology/cs-morfflex2-ud.tagger"
    page = opened(made.evaluation("a", made.questions(["lesem"]), ["lesy"], match="paper", tagger=str(tagger)))
    assert shown(page, "morphology") == ["q0"]
    assert "both read as les\n" in page.inner_text("article")


def test_word_order_is_explained(made, opened):
    page = opened(made.evaluation("a", made.questions(["Karel Čapek"] * 2), ["Čapek Karel", "Karel"]))
    swapped, partial = page.locator("article").all_inner_texts()
    assert "F1 100" in swapped
    assert "another order" in swapped
    assert "another order" not in partial


def test_an_answer_is_marked_only_as_whole_words(made, opened):
    cases = [  # the context, gold and prediction, and the text before the mark
        ("Ostrava má most a Most.", "Ostrava", "most", "Ostrava má "),
        ("Mostecko a Most.", "Mostecko", "Most", "Mostecko a "),
        ("Přeloučský les.", "les", "louč", None),
        ("Roku 1918 to bylo 3,5 či 5,2 a 18 z 5 %.", "1918", "5", "Roku 1918 to bylo 3,5 či 5,2 a 18 z "),
        ("Kos\N{COMBINING CARON} a Kos.", "a", "Kos", "Kos\N{COMBINING CARON} a "),
        ("他住在北京市。", "他", "北京", "他住在"),
    ]
    data = questions(made, *((context, gold, {}) for context, gold, _, _ in cases))
    page = opened(made.evaluation("a", data, [case[2] for case in cases], match="surface"))
    before = """all => all.map(paragraph => {
        const nodes = [...paragraph.childNodes], at = nodes.indexOf(paragraph.querySelector(".predicted"));
        return at < 0 ? null : nodes.slice(0, at).map(node => node.textContent).join("");
    })"""
    assert page.locator(".paragraph").evaluate_all(before) == [case[3] for case in cases]


def test_spans_are_marked_where_they_stand_and_markup_stays_text(made, opened):
    context = f"🙂 u řeky {SCRIPT} most u řeky Otavy"
    answers = {"text": ["řeky Otavy"], "answer_start": [context.index("řeky Otavy")]}
    data = made.questions(["x"], "<i>name", context=context, question=SCRIPT, answers=answers, title=SCRIPT)
    files = {
        "nbest.json": {"q0": [{"text": "u řeky", "start": context.rindex("u řeky")}]},
        "outputs.jsonl": [{"id": "q0", "output": SCRIPT}],
    }
    run = made.evaluation("a", data, ["u řeky"], files=files, model="<i>model", notes=[SCRIPT])
    page = opened(run, title=SCRIPT)
    assert marks(page) == [["predicted", "u "], ["gold predicted", "řeky"], ["gold", " Otavy"]]
    assert page.inner_text(".paragraph") == context
    assert page.title() == page.inner_text("article h3") == page.text_content(".reply pre") == SCRIPT
    assert page.locator("img[src=x], h3 i, td i").count() == 0


def test_replies_that_contain_the_answer(made, opened, tmp_path):
    gold = saved(tmp_path / "gold.jsonl", made.questions(["Praha", "Brno", "Labe"]).rows)
    said = ["Hlavním městem Česka je Praha.", "Odpověď: Ostrava", f"<think>{'Hm. ' * 5_000}</think>Labe"]
    replies = saved(tmp_path / "replies.jsonl", [{"id": f"q{at}", "output": text} for at, text in enumerate(said)])
    czest.score(replies, gold, replies=True, lang="cs", out=tmp_path / "run")
    page = opened(tmp_path / "run")
    assert shown(page) == ["q0", "q1"]
    assert page.locator(".reply pre").all_text_contents() == said[1:2]
    assert shown(page, "contains") == ["q0"]
    page.click("[data-filter=all]")
    page.click("article a >> text=q2")
    long = page.inner_text(".reply pre:has-text('</think>Labe')")
    assert len(long) < 2_000


def test_copa_replies_in_two_orders(made, opened, tmp_path):
    gold = saved(tmp_path / "gold.jsonl", made.items([0, 0, 0, 0]).rows)
    said = [("A", "B"), ("A", "A"), ("Ei tea.", "Ei tea."), ("B", "A")]
    rows = [{"idx": idx, "order": order, "output": said[idx][order]} for idx in range(4) for order in (0, 1)]
    czest.score(saved(tmp_path / "replies.jsonl", rows), gold, replies=True, lang="et", out=tmp_path / "run")
    page = opened(tmp_path / "run")
    assert shown(page) == ["1", "2", "3"]
    verdicts = page.locator(".answer:has(.chosen)").all_inner_texts()
    assert [("Half" in text, "no consistent choice" in text) for text in verdicts] == [
        (True, True),
        (False, True),
        (False, False),
    ]
    assert page.locator("article mark.predicted").all_inner_texts() == ["Päike paistis."]
    texts = page.locator("article >> nth=2").locator(".reply > :not(summary)").all_text_contents()
    assert texts == ["With “Külmetas.” as A", "B", "With “Päike paistis.” as A", "A"]


def test_ten_thousand_questions_are_paged_by_keyboard(made, opened):
    page = opened(made.evaluation("a", made.questions(["b"] * 10_000), ["b", "c"] * 5_000, match="squad"))
    assert page.inner_text("#position") == "1–20 of 5,000"
    page.locator("[data-step='1']").last.press("Enter")
    assert shown(page) == [f"q{number}" for number in range(41, 80, 2)]
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    assert page.inner_text(":focus") == "q41"
    assert 0 < page.locator(":focus").bounding_box()["y"] < 200
    page.locator("[data-step='1']").first.press("Enter")
    page.keyboard.press("Enter")
    page.reload()
    assert page.inner_text("#position") == "61–80 of 5,000"
    page.click("article a >> text=q151")
    assert shown(page) == ["q151"]
    page.go_back()
    page.wait_for_function(
        "Math.abs(document.querySelectorAll('article')[15]?.getBoundingClientRect().y) < innerHeight"
    )
    assert page.evaluate("document.querySelectorAll('*').length") < 1_000


CONTRASTS = """all => all.filter(node => node.checkVisibility()).map(node => {
    const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
    const luminance = (colour) => [0.2126, 0.7152, 0.0722].reduce(
        (sum, weight, at) => sum + weight * ((channels(colour)[at] / 255 + 0.055) / 1.055) ** 2.4, 0.05);
    let behind = node;
    while (channels(getComputedStyle(behind).backgroundColor)[3] === 0) behind = behind.parentElement;
    const ink = luminance(getComputedStyle(node).color), paper = luminance(getComputedStyle(behind).backgroundColor);
    return ink / paper;
})"""


def test_dark_mode_is_readable(three, opened):
    page = opened(*three, color_scheme="dark")
    texts = page.locator("h1, h3, td, th, small, a, mark, select, .verdict, .paragraph, [aria-pressed=false]")
    assert min(texts.evaluate_all(CONTRASTS)) > 4.5
    assert "invert" in page.locator("figure img").first.evaluate("image => getComputedStyle(image).filter")
    page.emulate_media(color_scheme="light")
    assert max(texts.evaluate_all(CONTRASTS)) < 1 / 4.5


def test_a_phone_shows_whole_figures_and_short_notes(made, trained, opened):
    ids = ", ".join(f"{number:024x}" for number in range(5))
    notes = [f"9 replies were cut: {ids} and 4 more. Raise the limit.", "Seeds 1, 2, 3 stayed at chance."]
    run = made.evaluation("a", made.questions(["Labe"]), ["Odra"], model="owner/" + "long-name" * 9, notes=notes)
    page = opened(run, trained / "qa", trained / "copa", viewport=PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    sizes = page.locator("figure img").evaluate_all("all => all.map(each => [each.width, each.naturalWidth])")
    assert len(sizes) == 3
    for width, natural in sizes:
        assert 0.7 * natural < width < PHONE["width"]
    note = page.locator(".note", has_text="9 replies")
    assert note.inner_text() == "9 replies were cut: show 5 and 4 more. Raise the limit."
    note.locator("button").click()
    assert note.inner_text() == notes[0]
    assert page.locator(".note", has_text="Seeds").inner_text() == notes[1]
