"""What `translate` and `locate` assume and write of a file's language."""

import pytest

import czest
from support.files import jsonl, read_jsonl

ENGLISH = (
    "The old ferry crossed the river twice a day, carrying farmers and their animals to the market. When the bridge "
    "was finally opened, nobody needed it any longer, and its owner moved away to live with his daughter."
)
GERMAN = (
    "Die alte Fähre überquerte den Fluss zweimal täglich und brachte die Bauern mit ihren Tieren zum Markt. Als die "
    "Brücke endlich eröffnet wurde, brauchte sie niemand mehr, und ihr Besitzer zog fort, um bei seiner Tochter zu "
    "wohnen, obwohl er sehr gern noch länger geblieben wäre."
)


def test_translate_refuses_a_file_that_is_not_english_and_labels_what_it_writes(service, cli, tmp_path):
    (tmp_path / "et.jsonl").write_bytes(jsonl(czest.load_data("sample_copa", "copa").rows))
    arguments = ("translate", "et.jsonl", "out.jsonl", "--translator", service.name, "--to", "lv", "--limit", 2)
    refused = cli(*arguments)
    assert refused.code == 2 and "--from et" in refused.err and not service.requests
    assert cli(*arguments, "--from", "et").code == 0
    assert [row["lang"] for row in read_jsonl(tmp_path / "out.jsonl")] == ["lv", "lv"]
    assert czest.load_data(tmp_path / "out.jsonl", "copa").lang == "lv"
    assert cli(*arguments, "--from", "en", "--overwrite").code == 0


@pytest.mark.parametrize(("first", "second", "cure"), [(ENGLISH, GERMAN, "--lang de"), (GERMAN, ENGLISH, "a.json@de")])
def test_locate_checks_both_default_languages(cli, squad_file, tiny, first, second, cure):
    qas = [{"id": "q", "question": "?", "answers": [{"text": first[:3], "answer_start": 0}]}]
    files = squad_file("a.json", {first: qas}), squad_file("b.json", {second: qas})
    refused = cli("locate", *files, "out.json", "--encoder", tiny("bert", "base"))
    assert refused.code == 2 and cure in refused.err
