import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from huggingface_hub import DatasetCard, ModelCard

import czest
from czest import InputError
from czest.data.catalogue import DATASETS
from support.files import copa, write_tree

STORED = Path(__file__).parents[1] / "stored/format-1/release-0.2.0"


@pytest.fixture
def mine(hub, tmp_path):
    """An export of two items, with ways to edit its card here and on the Hub."""
    local = tmp_path / "out/README.md"

    def export(count=2):
        source = write_tree(tmp_path, {"test.jsonl": copa(count)}) / "test.jsonl"
        return czest.export(source, tmp_path / "out", name="mine", license="mit")

    def on_hub(edit=str):
        files = hub.repos["datasets/you/mine"].files
        files["README.md"] = edit(files["README.md"].decode()).encode()
        return files["README.md"].decode()

    export()
    return SimpleNamespace(
        export=export,
        push=lambda **options: czest.push(tmp_path / "out", "you/mine", **options),
        here=lambda edit: local.write_bytes(edit(local.read_text("utf-8")).encode()),
        on_hub=on_hub,
    )


def test_edits_here_and_on_the_hub_outlive_new_data(mine):
    mine.here(lambda text: "\ufeff" + f"{text}\n## Contact\n\nOld address.\n".replace("\n", "\r\n"))
    mine.push()
    mine.on_hub(lambda text: text.replace("license: mit", "license: unlicense\ntags: [causal]"))
    mine.on_hub(lambda text: text.replace("<!-- czest's text begins", "Our preface.\n<!-- czest's text begins"))
    mine.here(lambda text: text.replace("Old address", "New address"))
    mine.export(count=4)
    assert any("keeps the edits" in note for note in mine.push()["notes"])
    card = DatasetCard(mine.on_hub())
    assert (card.data.license, card.data.tags) == ("unlicense", ["causal"])
    assert [card.text.count(text) for text in ("Our preface", "New address", "Old", "| test | 4 |")] == [1, 1, 0, 1]
    assert not mine.push()["changed"]


@pytest.mark.parametrize("place", ["here", "on_hub"])
def test_an_edit_of_czests_text_stays_until_that_text_must_change(mine, tmp_path, place):
    mine.push()
    getattr(mine, place)(lambda text: text.replace("# mine", "# My items"))
    for _ in range(2):
        mine.push()
        assert "# My items" in mine.on_hub()
    before = mine.on_hub()
    with pytest.raises(InputError, match="has edits in czest's text"):
        mine.export(count=4)
        mine.push()
    assert mine.on_hub() == before
    (tmp_path / "out/README.md").unlink()
    mine.export(count=4)
    mine.push(replace_card=True)
    assert "# My items" not in mine.on_hub() and "| test | 4 |" in mine.on_hub()


def test_a_pushed_edit_outlives_a_push_from_a_folder_without_it(mine, tmp_path):
    mine.here(lambda text: f"{text}Mine.\n")
    mine.push()
    (tmp_path / "out/README.md").unlink()
    mine.push()
    assert mine.on_hub().endswith("Mine.\n")


def test_different_edits_of_the_same_part_are_refused(mine):
    mine.push()
    mine.here(lambda text: f"{text}Mine.\n")
    mine.on_hub(lambda text: f"{text}Theirs.\n")
    with pytest.raises(InputError, match="text below"):
        mine.push()


@pytest.mark.parametrize("card", ["Ours.", "---\nlicense: wtfpl\n---\nOurs."])
def test_a_card_that_czest_never_wrote_goes_above_its_text(hub, mine, card):
    hub.put("datasets/you/mine", {"README.md": card.encode()}, private=True)
    for count in (2, 4):
        mine.export(count)
        mine.push()
    merged = DatasetCard(mine.on_hub())
    assert merged.text.strip().startswith("Ours.") and "| test | 4 |" in merged.text
    assert (merged.data.license, merged.data.language) == ("wtfpl" if "wtfpl" in card else "mit", ["et"])


def test_a_card_without_marks_from_an_earlier_czest_is_replaced_with_a_note(hub):
    card = (STORED / "export/README.md").read_bytes().replace(b"pretty_name", b"tags: [ours]\npretty_name")
    hub.put("datasets/you/old", {"README.md": card}, private=True)
    result = czest.push(STORED / "export", "you/old")
    assert any("you/old, by an earlier czest" in note for note in result["notes"])
    assert DatasetCard(result["card"]).data.tags == ["ours"] and result["card"].count("| Config |") == 1


@pytest.mark.parametrize("broken", ["license: [", "configs: [3]"])
def test_broken_metadata_is_one_message(mine, broken):
    mine.here(lambda text: f"---\n{broken}\n---\n")
    with pytest.raises(InputError, match="cannot be read"):
        mine.push()


def test_a_dry_run_shows_the_card_that_goes_up(mine, cli):
    mine.here(lambda text: f"{text}Mine.\n")
    shown = cli("push", "out", "you/mine", "--dry-run").out
    mine.push()
    assert "Mine." in shown and mine.on_hub() in shown


def test_a_models_licence_and_readme_outlive_later_pushes(hub, trained, tmp_path):
    run = shutil.copytree(trained / "qa", tmp_path / "qa")
    (run / "README.md").write_text("For Czech only.")
    for given, declared in ((None, "mit"), ("apache-2.0", "apache-2.0"), (None, "apache-2.0"), ("gpl-3.0", "gpl-3.0")):
        czest.push(run, "you/qa", license=given)
        card = ModelCard(hub.repos["models/you/qa"].files["README.md"].decode())
        assert (card.data.license, card.text.count("For Czech only.")) == (declared, 1)
    with pytest.raises(InputError, match="only for a model"):
        czest.push("metric", "you/morph_squad", license="mit")


def test_any_licence_in_the_catalogue_reaches_a_card(hub, made, monkeypatch):
    monkeypatch.setitem(DATASETS, "copa", replace(DATASETS["copa"], licence="odbl"))
    for name, declared in (("copa:en:test", "odbl"), ("xcopa:et:test", ["cc-by-4.0", "odbl"])):
        run = made.evaluation(name[:4], made.items([0], name, name), [0])
        assert DatasetCard(czest.push(run, "you/results")["card"]).data.license == declared
