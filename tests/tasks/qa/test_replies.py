import gzip
import json
import random

import pytest

from czest.models.thinking import after_thinking
from czest.tasks.qa.prompts import load_prompt

ROW = {"context": "Brnem teče Svratka. Hráli The Answer: A Story a zpívali an unanswerable riddle o __init__ > 50 %."}
PROMPT = load_prompt("cs", True)
REQUEST = PROMPT.request({"id": "a", "question": "Co tu teče?", **ROW})


def is_answered(reply):
    return REQUEST.is_answered(after_thinking(reply) or "")


def answer_of(reply, row):
    return PROMPT.answer(after_thinking(reply) or "", row)


STYLES = [
    "{}",
    "\n\n {}\nOtázka: Kde?",
    "Odpověď: {}",
    "Odpověď:\r\n\r\n{}\r\n",
    "ODPOVĚĎ - {}",
    "**Odpověď:** {}",
    "**Odpověď**: **{}**",
    "*Answer:* `{}`",
    "### Odpověď\n---\n> {}",
    "Správná odpověď je:\n\n- {}",
    "Odpověď na otázku „Co tu teče?“ zní: {}",
    "Odpověď je {}",
    "Podle textu: {}",
    "Podle textu je to {}",
    "Jistě! Zde je nejkratší úryvek z textu:\n```text\n{}\n```",
    "Řeka, která tu teče, se jmenuje:\n{}",
    "Řeka, která tu teče, je: {}",
    "Sure, the answer is {}",
    "Based on the provided text, the final answer is: $\\boxed{{{}}}$",
    "Otázka: Co tu teče?\nOdpověď: {}",
    "Otázka: Co tu teče? Odpověď: {}",
    "Text: Brnem teče Svratka.\nOtázka: Co tu teče?\nOdpověď: {}\n\nText: Teče Labe.\nOdpověď: Labe",
    "Co tu teče?\n{}",
    "Jasně!\n{}",
    "### Řeka v Brně\n{}",
    "Úvaha: text zmiňuje řeku.\nOdpověď: {}",
    "Let me think step by step.\nThe text names it.\nFinal answer: {}",
    "✅ **Přesná odpověď (úryvek z textu)\u00a0:** {}",
    "Výsledek\uff1a{}",
    "Podle textu je odpověď {}",
    '```json\n{{"answer": "{}"}}\n```',
    "The final answer is $\\boxed{{{}}}$. I hope it is correct.",
    "<THINK>Labe?\n</THINK>{}",
    "Odpověď = {}",
    "Citace: „Brnem teče Svratka.“\nOdpověď: {}",
    "Citace z textu: teče Svratka\nOdpověď: {}",
    "{}\n\nÚryvek z textu:\n> Brnem teče Svratka.",
    "Vastus: {}",
    "Muidugi! Õige vastus on {}",
    "Teksti põhjal on vastus {}",
    "<answer>{}</answer>",
    "<think>\nOdpověď: Labe\nnelze odpovědět\n</think>\n\n**Odpověď:** {}",
    "<think></think><think>Labe?</think>{}",
    "Labe?</think>\n{}",
    "[THINK]Labe?\n[/THINK]{}",
    "<|channel|>analysis<|message|>Labe?\n<|end|><|start|>assistant<|channel|>final<|message|>{}<|return|>",
    "analysisLabe?\nassistantfinal{}",
]


@pytest.mark.parametrize("style", STYLES)
def test_style_changes_neither_an_answer_nor_an_abstention(style):
    for said, answer in (("Svratka", "Svratka"), ("1. ledna v 10:30", "1. ledna v 10:30"), ("nelze odpovědět", "")):
        reply = style.format(said)
        assert answer_of(reply, ROW) == answer
        stop = next((end for end in range(len(reply)) if is_answered(reply[:end])), None)
        assert answer_of(reply[:stop], ROW) == answer


@pytest.mark.parametrize(
    "reply",
    [
        "Star Trek: Nová generace",
        "3:1",
        "Poměr: 3 ku 1",
        "The Answer: A Story",
        "Answer Me: 1997",
        "odpověď imunitního systému",
        "an unanswerable riddle",
        "analysis of blood",
        "__init__",
        "2*3*4 a 2**3",
        "snake_case_name",
        "-5 °C",
        "> 50 %",
        "C#",
        "tyto:",
        "1. Máje",
        "Svratka, ale text neuvádí kudy",
        "Labe. Text neuvádí nic dalšího.",
        "protože nemohl odpovědět",
        "V Brně, přesnější místo text neuvádí.",
        "It is Labe, though the text does not say why.",
        "protože nelze určit jeho polohu",
        "because they cannot determine its position",
        "Není možné najít lék",
        "Tartus, täpsemat kohta tekst ei maini.",
        "sest raha ei ole",
        "Svratka: řeka",
    ],
)
def test_an_answer_that_only_looks_like_something_else_stays(reply):
    assert answer_of(reply, ROW) == reply


@pytest.mark.parametrize(
    "reply",
    [
        "Na tuto otázku nelze odpovědět.",
        "„Nelze odpovědět“",
        "Nelze odpovědět, text to neuvádí.",
        "Omlouvám se, ale z textu to nemohu určit.",
        "Text bohužel odpověď neobsahuje.",
        "V textu není uvedeno, kdo město založil.",
        "Tato informace není v textu.",
        "Na otázku odpovědět nelze.",
        "Nevím.",
        "This question is unanswerable.",
        "The text doesn't mention the founder.",
        "It cannot be determined from the passage.",
        "The answer is not in the text.",
        "The answer is not provided.",
        "There is no mention of Norway.",
        "N/A",
        "Informace není uvedena.",
        "Na tuto otázku text nedává odpověď.",
        "Kdo město založil, článek neuvádí.",
        "Není známo.",
        "Nelze odpovedet",
        "Brnem teče Svratka. Na otázku nelze odpovědět.",
        "Sellele küsimusele ei saa teksti põhjal vastata.",
        "Tekstis pole seda mainitud.",
        "Kahjuks tekst ei sisalda seda teavet.",
        "Vastus puudub.",
        "Ma ei tea.",
    ],
)
def test_an_abstention_may_be_a_sentence(reply):
    assert answer_of(reply, ROW) == ""
    assert load_prompt("cs", False).answer(reply, ROW)


@pytest.mark.parametrize("reply", ["", " \n \n", "Odpověď:\n", "**", "...", "<think>\nSvratka\n", "<think>a</think>\n"])
def test_a_reply_that_says_nothing_has_no_answer(reply):
    assert answer_of(reply, ROW) is None


@pytest.mark.parametrize("label", ["A:", "Závěr:", "1)", "Z textu vyplývá, že odpověď je", "Úryvek, který to říká:"])
def test_any_label_goes_before_a_quote(label):
    assert answer_of(f"{label} Svratka", ROW) == "Svratka"


def test_a_list_or_an_explanation_does_not_hide_the_answer():
    assert answer_of("Řeky jsou tyto:\n1. **Svratka**\n2. Svitava", ROW) == "Svratka"
    assert answer_of("Svratka. Důvody:\n- teče tam", ROW) == "Svratka. Důvody:"


def test_a_quoted_answer_is_settled_unless_it_is_a_whole_sentence():
    assert answer_of("Svratka.\nText to uvádí. Odpověď: viz výše", ROW) == "Svratka."
    assert answer_of("Brnem teče Svratka.\nOdpověď: Svratka", ROW) == "Svratka"


def test_a_prompt_file_has_its_own_label_and_phrase(tmp_path):
    (tmp_path / "et.txt").write_text("{context}\n{question}\nVastus:", encoding="utf-8")
    prompt = load_prompt(str(tmp_path / "et.txt"), True, "pole")
    replies = ["**Vastus:**\nTartu", "Vastus: Pole.", "North Pole"]
    assert [prompt.answer(reply, ROW) for reply in replies] == ["Tartu", "", "North Pole"]


def test_an_answer_is_one_line_and_never_comes_from_the_thinking():
    draw = random.Random(0)
    parts = ["Odpověď", ":", "**", "\n", " ", "Svratka", "je", "- ", "`", "nelze odpovědět", "."]
    for _ in range(500):
        thought, said = ("".join(draw.choices(parts, k=draw.randrange(8))) for _ in range(2))
        answer = answer_of(said, ROW)
        assert answer_of(f"<think>{thought}</think>{said}", ROW) == answer
        assert "\n" not in (answer or "")


def test_real_replies_that_were_graded_right_seldom_pass_for_abstaining(shared):
    with gzip.open(shared / "czech_replies/replies.jsonl.gz") as lines:
        right = [row["reply"] for row in map(json.loads, lines) if row["grade"] == "correct"]
    assert sum(not answer_of(reply, {"context": ""}) for reply in right) < 0.01 * len(right)
