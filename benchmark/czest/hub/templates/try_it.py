"""The Space's try-it page: one answer against one gold answer, word by word."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

import gradio  # type: ignore[import-not-found]

# The Space's top folder is the package itself, so it cannot be imported by name.
_spec: Any = spec_from_file_location("morph_squad", Path(__file__).with_name("__init__.py"))
morph_squad: Any = module_from_spec(_spec)
sys.modules["morph_squad"] = morph_squad
_spec.loader.exec_module(morph_squad)

MATCHES = ("squad", "surface", "lemma")  # the others need a non-commercial tagger


def try_it(prediction: str, gold: str, lang: str) -> tuple[list[list[Any]], list[list[str]]]:
    rows = [{"id": "1", "answers": [gold] if gold.strip() else []}]
    found = {match: morph_squad.explain({"1": prediction}, rows, match, lang)[0] for match in MATCHES}
    scores = [[match, each["exact"], round(each["f1"], 1), each["verdict"]] for match, each in found.items()]
    return scores, [[word["prediction"] or "", word["gold"] or "", word["reason"]] for word in found["lemma"]["words"]]


gradio.Interface(
    try_it,
    [
        gradio.Textbox("Karlova univerzita", label="Predicted answer", max_length=500),
        gradio.Textbox("Karlově univerzitě", label="Gold answer", max_length=500),
        gradio.Radio(["cs", "et", "en"], value="cs", label="Language"),
    ],
    [
        gradio.Dataframe(headers=["Match", "Exact", "F1", "Verdict"], label="Scores"),
        gradio.Dataframe(headers=["Predicted", "Gold", "Reason"], label="Words under the lemma match"),
    ],
    title="morph_squad",
    description="Exact match and F1 that forgive inflection.",
    flagging_mode="never",
    analytics_enabled=False,
).launch()
