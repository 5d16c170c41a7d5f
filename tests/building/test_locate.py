import json
import re
import unicodedata
import zlib
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

import czech_squad
import czest
from czech_squad.construction.aligning_locator import locate_by_alignment
from czech_squad.construction.locator import Passage, Query
from czech_squad.construction.paper_locator import locate_by_roots, matching_windows
from czech_squad.construction.tokens import Paragraph
from czest.building.word_vectors import WordVectors
from czest.options.shared import RuntimeOptions
from morph_squad import RootToken, load_analyzer
from support.squad import squad_file

FLOAT32 = RuntimeOptions(precision="float32")
ENGLISH = "Anna left Prague in 1990 . Then Petr saw the old bridge , and Eva loved Prague ."
CZECH = "Anna opustila Prahu v 1990 . Potom Petr viděl ten starý most , a Eva milovala Prahu ."
DICTIONARY = dict(zip(CZECH.split(), ENGLISH.split(), strict=True))


def by_dictionary(texts, words):
    """Random vectors, the same for a word and its translation."""

    def vector(word):
        return np.random.default_rng(zlib.crc32(DICTIONARY.get(word, word).encode())).normal(size=128)

    return [np.array([vector(text[a:b]) for a, b in spans]) for text, spans in zip(texts, words, strict=True)]


def aligned(english, czech, query):
    ((found,),) = locate_by_alignment([Passage(english, czech, [query])], by_dictionary, load_analyzer("lemma", "cs"))
    return found


def by_roots(czech, answer, place, roots=None):
    def analyse(text):
        words = re.finditer(r"\w+|\S", text)
        return [RootToken(*word.span(), word[0], (roots or {}).get((text, word[0]), word[0][:3])) for word in words]

    ((found,),) = locate_by_roots([Passage("x" * 100, czech, [Query("x", place, answer)])], analyse)
    return found and (found.start, czech[found.start : found.end], found.confidence)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text("abcd", max_size=15), st.text("abc", max_size=4))
def test_windows_are_those_that_sorting_finds(keys, wanted):
    starts = range(len(keys)) if wanted else ()
    expected = [start for start in starts if sorted(keys[start : start + len(wanted)]) == sorted(wanted)]
    assert list(matching_windows(keys, wanted)) == expected


def test_the_papers_rules():
    assert by_roots("U Karlova mostu.", "most Karlův", 0) == (2, "Karlova mostu", 1)
    assert by_roots("U Karlova, mostu.", "most Karlův", 0) is None
    assert by_roots("Praha je Praha", "praha", 60) == (9, "Praha", 0.5)
    assert by_roots("Praha", "", 0) is None
    # The first word matches only by its form. It wins when nearer, and loses a tie to the root match.
    odd = {("Brno a Brně 12", "Brno"): "other"}
    assert by_roots("Brno a Brně 12", "Brno", 24, odd) == (0, "Brno", 0.5)
    assert by_roots("Brno a Brně 12", "Brno", 25, odd) == (7, "Brně", 0.5)


def test_the_papers_method_on_the_stand_in(shared, tmp_path):
    folder = shared / "czech_standin"
    files = (folder / "english.json", folder / "translated.json", tmp_path / "out.json")
    tagger = shared / "morphology" / "cs-morfflex2-ud.tagger"
    result = czest.locate(*files, "paper", tagger=tagger, gold=folder / "gold.json")
    assert (round(result["kept_percent"], 1), round(result["exact_of_all"], 1)) == (64.1, 60.9)
    assert result["min_confidence"] == 0 and str(tagger.parent) not in files[2].read_text(encoding="utf-8")


def test_the_default_on_articles_it_was_not_fitted_to(shared, tmp_path):
    from huggingface_hub import try_to_load_from_cache

    from czest.building.locating import ENCODER

    if not isinstance(try_to_load_from_cache(ENCODER, "model.safetensors"), str):
        pytest.skip("needs mBERT in the Hugging Face cache")
    english, translated, gold = (
        czest.load_data(shared / "czech_standin" / f"{name}.json", "qa", lang)
        for name, lang in (("english", "en"), ("translated", "cs"), ("gold", "cs"))
    )
    for data in (english, translated):
        data.rows[:] = [row for row in data.rows if row["title"] in ("Normans", "Martin_Luther")]
    result = czest.locate(english, translated, tmp_path / "out.json", gold=gold)
    assert result["kept"] == result["total"] > 30 and result["exact_of_all"] >= 90


@pytest.mark.parametrize(("translated", "method"), [("", "alignment"), ("Praha", "alignment+lemmas")])
def test_alignment_picks_the_right_one_of_two_mentions(translated, method):
    for find in (str.index, str.rindex):
        found = aligned(ENGLISH, CZECH, Query("Prague", find(ENGLISH, "Prague"), translated))
        assert found[:3] == (find(CZECH, "Prahu"), find(CZECH, "Prahu") + 5, method)


def test_alignment_survives_reordering_and_a_wrong_translated_answer():
    czech = "Potom Petr most starý viděl , a Eva milovala Prahu . Anna opustila Prahu v 1990 ."
    found = aligned(ENGLISH, czech, Query("old bridge", ENGLISH.index("old"), "dávná karetní hra"))
    assert czech[found.start : found.end] == "most starý"


def test_an_answer_that_the_translation_left_out_has_low_confidence():
    query = Query("old bridge", ENGLISH.index("old"), "")
    shortened = "Anna opustila Prahu v 1990 . Eva milovala Prahu ."
    assert aligned(ENGLISH, shortened, query).confidence < 0.3 < 0.8 < aligned(ENGLISH, CZECH, query).confidence


@settings(max_examples=100, derandomize=True, deadline=None)
@given(*[st.text("aČ1.,(„- \n\u0301\ufeff犬😀½", max_size=25)] * 3)
def test_any_text_gives_a_real_span_or_none(english, czech, answer):
    found = aligned(english, czech, Query(english[:3], 0, answer))
    if found is None:
        assert not Paragraph(czech).tokens or not Paragraph(english[:3]).tokens
    else:
        assert czech[found.start : found.end].strip() == czech[found.start : found.end] != ""
        assert 0 <= found.confidence <= 1


def test_a_paragraph_too_long_to_align_is_refused_before_any_work():
    passages = [Passage(ENGLISH * times, CZECH * times, [Query("Anna", 0, "")]) for times in [1] * 100 + [600]]
    with pytest.raises(czest.InputError, match="Split it"):
        next(locate_by_alignment(passages, by_dictionary, load_analyzer("lemma", "cs")))


def test_tokens_keep_their_accents_in_either_unicode_form():
    assert len(Paragraph(unicodedata.normalize("NFD", "Příliš žluťoučký kůň, 1,5 kg")).tokens) == 6


@pytest.mark.parametrize("model_type", ["bert", "xlm-roberta"])
@pytest.mark.parametrize("fast", [True, False])
def test_word_vectors_are_the_stock_hidden_states_and_reach_past_the_encoders_length(tiny, model_type, fast):
    folder = tiny(model_type, "base", num_hidden_layers=3, max_position_embeddings=34)
    tokenizer, network = (
        transformers.AutoTokenizer.from_pretrained(folder),
        transformers.AutoModel.from_pretrained(folder),
    )
    texts = ["Praha je město", "a " * 200 + "Praha", "a " * 200 + "Brno"]
    short, long, other = WordVectors(folder, replace(FLOAT32, fast=fast))(
        texts, [Paragraph(text).spans for text in texts]
    )
    inputs = tokenizer(texts[0], return_tensors="pt")
    with torch.no_grad():
        layer = network(**inputs, output_hidden_states=True).hidden_states[2][0]
    pieces = sorted({inputs.char_to_token(character) for character in range(9, 14)})
    np.testing.assert_allclose(short[2], layer[pieces].mean(dim=0), atol=1e-5)
    assert len(long) == 201 and np.abs(long).sum(axis=1).all() and not np.allclose(long[-1], other[-1])


@pytest.fixture
def locate(cli, tmp_path, tiny, monkeypatch):
    """Run the command on three questions, with the dictionary for an encoder. `change(qas)` edits the Czech ones."""
    embedded = Counter()
    monkeypatch.setattr(WordVectors, "__call__", lambda _, *given: embedded.update(given[0]) or by_dictionary(*given))

    def run(*options, change=lambda _: None, **top):
        answers = {"a": {"old bridge": "starý most", "bridge": "most"}, "b": {"1990": "1990"}, "c": {}}
        english, czech = [], []
        for key, texts in answers.items():
            spans = [{"text": text, "answer_start": ENGLISH.index(text)} for text in texts]
            english.append({"id": key, "question": "What?", "answers": spans, "is_impossible": not texts})
            czech.append(english[-1] | {"question": "<script>Co?", "answers": [{"text": t} for t in texts.values()]})
        change(czech)
        files = (
            squad_file(tmp_path / "en.json", {ENGLISH: english}),
            squad_file(tmp_path / "cs.json", {CZECH: czech[::-1]}, **top),
        )
        return cli("locate", *files, "out.json", "--encoder", tiny("bert", "base"), *options)

    run.embedded = embedded
    return run


def test_the_output_loads_in_the_builder(locate, tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "datasets")
    assert re.search(r"SQuAD 2\.0 +3 +3 +100\.0%", locate().out)
    assert locate.embedded == {ENGLISH: 1, CZECH: 1}
    with pytest.warns(UserWarning, match="not the release"):
        rows = czech_squad.load("v2.0", tmp_path / "out.json")["validation"]
    assert [row["answers"]["text"] for row in rows] == [["starý most", "most"], ["1990"], []]
    assert "--overwrite" in locate().err


def test_min_confidence_never_drops_an_unanswerable_question(locate, tmp_path):
    result = locate("--min-confidence", 1, "--json", change=lambda qas: [qa.pop("answers") for qa in qas]).json
    assert (result["kept"], result["total"], result["by_confidence"][0]["kept"]) == (1, 3, 3)
    assert [row["id"] for row in czest.load_data(tmp_path / "out.json", "qa").rows] == ["c"]


@pytest.mark.parametrize("answers", [[], [{"text": ""}], None])
def test_translated_answers_may_be_left_out(locate, answers):
    result = locate("--json", change=lambda qas: qas[1].update(answers=answers), lang="vi").json
    assert (result["answers"], result["lang"]) == ({"alignment+lemmas": 2, "alignment": 1}, "vi")
    assert "no lemmas for 'vi'" in result["notes"][0]


def test_a_limit_takes_the_same_questions_in_any_order(locate, tmp_path):
    assert locate("--limit", 1, "--json").json["total"] == 1
    assert [row["id"] for row in czest.load_data(tmp_path / "out.json", "qa").rows] == ["a"]


def test_measuring_with_the_gold_answers_as_hints_is_pointed_out(locate, tmp_path):
    locate()
    (tmp_path / "out.json").rename(tmp_path / "gold.json")
    options = ("--gold", "gold.json", "--overwrite", "--json")
    result = locate(*options).json
    assert (result["exact_of_all"], result["ignore_answers"]) == (100, False)
    assert "are the gold answers" in result["notes"][0]
    ignoring = locate(*options, "--ignore-answers").json
    inflected = locate(*options, change=lambda qas: qas[0]["answers"][1].update(text="mostu")).json
    assert ignoring["ignore_answers"] and "gold answers" not in str(ignoring["notes"] + inflected["notes"])


@pytest.fixture
def spans(cli, tiny, monkeypatch, tmp_path):
    """`spans(english, czech, {English answer: translation})` runs the command, and gives the spans that it kept."""
    monkeypatch.setattr(WordVectors, "__call__", lambda _, *given: by_dictionary(*given))

    def run(english, czech, answers, *options):
        asked = [{"id": text, "question": "?", "answers": [{"text": text}]} for text in answers]
        before = [qa | {"answers": [{"text": qa["id"], "answer_start": english.index(qa["id"])}]} for qa in asked]
        after = [qa | {"answers": [{"text": answers[qa["id"]]}]} for qa in asked]
        files = squad_file(tmp_path / "en.json", {english: before}), squad_file(tmp_path / "cs.json", {czech: after})
        result = cli("locate", *files, "out.json", "--encoder", tiny("bert", "base"), "--overwrite", *options)
        assert result.code == 0, result.err
        return [row["answers"]["text"][0] for row in czest.load_data(tmp_path / "out.json", "qa").rows]

    return run


def test_answers_that_the_translation_lost_are_dropped_by_default(spans):
    given = ENGLISH, "Anna opustila Prahu v 1990 . Eva milovala Prahu .", {"Anna": "Anna", "old bridge": "starý most"}
    assert spans(*given) == ["Anna"]
    assert len(spans(*given, "--min-confidence", 0)) == 2


@pytest.mark.parametrize("after", ["", " Eva milovala Prahu."])
@pytest.mark.parametrize(
    ("answer", "alone", "in_text", "expected"),
    [
        ("old bridge.", "Starý most.", "starý most.", "starý most"),
        ("42.", "42.", "42.", "42"),
        ("vitamin C.", "vitamin C.", "vitamin C.", "vitamin C"),
        ("Max.", "Max", "Max.", "Max"),
        ("500 words", "500 slov", "500 slov.", "500 slov"),
        ("Tesla Inc.", "Tesla Inc.", "Tesla Inc.", "Tesla Inc."),
        ("Karel IV", "Karel IV", "Karel IV.", "Karel IV."),
        ("139th", "139.", "139.", "139."),
        ("Tesla s.r.o", "Tesla s.r.o", "Tesla s.r.o.", "Tesla s.r.o."),
    ],
)
def test_a_span_ends_in_a_dot_only_if_it_is_its_own(spans, answer, alone, in_text, expected, after):
    english = f"Then Petr saw {answer.removesuffix('.')}.{after and ' Eva loved Prague.'}"
    assert spans(english, f"Potom Petr viděl {in_text}{after}", {answer: alone}, "--min-confidence", 0) == [expected]


def test_the_dataset_names_an_encoders_folder_without_its_path(locate, tiny, tmp_path):
    locate()
    text = (tmp_path / "out.json").read_text(encoding="utf-8")
    assert json.loads(text)["locator"]["encoder"]["name"] == tiny("bert", "base").name
    assert str(tmp_path.parent) not in text


@pytest.mark.parametrize(
    ("options", "change", "message"),
    [
        ((), lambda qas: qas.pop(), "cs.json lacks the English question c"),
        ((), lambda qas: qas.append(qas[0] | {"id": "z"}), "has the question z"),
        ((), lambda qas: qas[0]["answers"].pop(), "question a: 1 answers for 2"),
        ((), lambda qas: qas[1].update(question=" "), "question b: `question` is empty"),
        ((), lambda qas: qas[1].update(question="Co \ud83d?"), "half of a surrogate pair"),
        (("--lang", "de"), len, "in the language 'cs', not 'de'"),
        (("--min-confidence", 50), len, "less than or equal to 1"),
        (("--gold", "en.json"), len, "lacks the translated paragraph"),
        (("--method", "paper"), len, "uses no encoder"),
        (("--device", "abacus"), len, "abacus"),
    ],
)
def test_bad_input_is_named(locate, tmp_path, options, change, message):
    result = locate(*options, change=change, lang="cs")
    assert result.code == 2 and message in result.err
    assert not (tmp_path / "out.json").exists()


def test_a_texts_vectors_do_not_depend_on_the_texts_beside_it(tiny):
    vectors = WordVectors(str(tiny("fnet", "base")), FLOAT32)  # FNet mixes padding into every token
    alone, beside = (
        vectors(texts, [[(0, 4)]] * len(texts))[0] for texts in (["Most"], ["Most", "Most stojí v Praze."])
    )
    assert alone == pytest.approx(beside, abs=1e-5)


FERRY_EN = (
    "The old ferry crossed the river twice a day, carrying farmers and their animals to the market. When the bridge "
    "was finally opened, nobody needed it any longer, and its owner moved away to live with his daughter."
)
FERRY_DE = (
    "Die alte Fähre überquerte den Fluss zweimal täglich und brachte die Bauern mit ihren Tieren zum Markt. Als die "
    "Brücke endlich eröffnet wurde, brauchte sie niemand mehr, und ihr Besitzer zog fort, um bei seiner Tochter zu "
    "wohnen, obwohl er sehr gern noch länger geblieben wäre."
)


@pytest.mark.parametrize(
    ("first", "second", "cure"), [(FERRY_EN, FERRY_DE, "--lang de"), (FERRY_DE, FERRY_EN, "a.json@de")]
)
def test_locate_checks_both_default_languages(cli, tmp_path, tiny, first, second, cure):
    qas = [{"id": "q", "question": "?", "answers": [{"text": first[:3], "answer_start": 0}]}]
    files = squad_file(tmp_path / "a.json", {first: qas}), squad_file(tmp_path / "b.json", {second: qas})
    refused = cli("locate", *files, "out.json", "--encoder", tiny("bert", "base"))
    assert refused.code == 2 and cure in refused.err
