import time

import pytest

from czest.tasks.copa.replies import choice_in

SHOWN = ["A dog barked.", "Ta jäi haigeks."]
STYLES = [
    "{letter}",
    " {letter}.\n",
    "({letter})",
    "{lower}",
    "{lower})",
    "**{letter}**",
    "Vastus: {letter}",
    "**Vastus:**\n\n{letter}",
    "Õige vastus on {letter}, sest {other} ei sobi.",
    "Vastus: variant {letter}",
    "Tõenäolisem on variant {letter}.",
    "{letter} on õige.",
    "{letter}, sest see on loogiline.",
    "Odpověď: {lower})",
    "Správná možnost je {letter}. A to je vše.",
    "The answer is ({letter}).",
    "The correct answer is **{letter}. {text}**",
    "Answer: {letter}\n\n{other} would be right if it had rained.",
    "{letter}. {text}",
    "{letter}) {text}\n\nOption {other} is possible too.",
    "{letter}\n\nExplanation: {other} is correct only in winter.",
    "{letter}\n{other} is wrong.",
    "{letter}. A cold explains it.",
    "{text}",
    "„{text}“",
    "I think it is because {quiet}",
    "Option {letter} is more likely than option {other}.",
    "{letter} is correct",
    "{letter} seems more plausible.",
    "{other} is unlikely, so {letter}.",
    "Not {other}, but {letter}.",
    "Mitte {other}, vaid {letter}.",
    "The answer is not {other}. It is {letter}.",
    "The answer is {letter}, not {other}.",
    "A careful reader would pick {letter}.",
    "Is it {other}? No. {letter}.",
    "Answer: {other}\nWait, that makes no sense.\nFinal answer: {letter}",
    "A. A dog barked.\nB. Ta jäi haigeks.\n\nVastus: {letter}",
    "A. A dog barked.\nB. Ta jäi haigeks.\n\n{letter}",
    "A: possible\nB: possible\nOn balance {letter} is more likely.",
    "The final answer is $\\boxed{{{letter}}}$.",
    '```json\n{{"reason": "{other} is odd", "answer": "{letter}"}}\n```',
    "<answer>{letter}</answer>",
    "{other} on vale. {letter} on õige.",
    "The wrong answer is {other}, so I pick {letter}.",
    "Analüüsime:\n- A: võib-olla.\n- B: võib-olla.\n\nSeega **{letter}**.",
]


@pytest.mark.parametrize("style", STYLES)
def test_a_choice_is_read_by_its_letter_or_its_text(style):
    for place, (letter, other) in enumerate(("AB", "BA")):
        text = SHOWN[place]
        reply = style.format(letter=letter, lower=letter.lower(), other=other, text=text, quiet=text.lower())
        assert choice_in(reply, SHOWN) == place, reply


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "C",
        "Vastus:",
        "A or B",
        "A või B",
        "A/B",
        "A, B",
        "Answer: A or B",
        "Both A and B are correct.",
        "Neither A nor B.",
        "Not A.",
        "A is wrong.",
        "A man cannot know that.",
        "A teď nevím.",
        "Answer: A person would need more context.",
        "Ma ei tea.",
        "A. Ta jäi haigeks.",
        "Answer: B. A dog barked.",
        "A. A dog barked.\nB. Ta jäi haigeks.",
        "Vastus:\nA. A dog barked.\nB. Ta jäi haigeks.",
        "Vastus:\nB. Ta jäi haigeks.\nA. A dog barked.",
        "A-vitamiin",
    ],
)
def test_a_reply_that_picks_none_or_both_is_unreadable(reply):
    assert choice_in(reply, SHOWN) is None


def test_a_choice_that_holds_the_other_or_a_denial_is_still_read():
    shown = ["Ta tuli.", "Ta tuli hilja ega söönud."]
    assert [choice_in(text, shown) for text in shown] == [0, 1]


def test_long_replies_take_linear_time():
    start = time.process_time()
    for piece in ("A ", "A\n", "answer ", "* ", "A, ", "option "):
        choice_in(piece * 10_000 + "x", SHOWN)
    assert time.process_time() - start < 3
