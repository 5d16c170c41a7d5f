import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest
import safetensors.torch
import transformers
from datasets import load_dataset
from huggingface_hub import DatasetCard, ModelCard
from markdown_it import MarkdownIt

import czest
from czest import InputError
from czest.data.catalogue import DATASETS, SAMPLE

USE_METRIC = """
import evaluate, importlib.util
assert not importlib.util.find_spec("czest") and not importlib.util.find_spec("morph_squad")
rows = {"predictions": [{"id": "1", "prediction_text": "Praha"}], "references": [{"id": "1", "answers": ["Praze"]}]}
metrics = evaluate.load("you/morph_squad", "lemma"), evaluate.load("you/my-em", "squad")
print([metric.compute(**rows)["exact"] for metric in metrics])
"""


@pytest.fixture
def release(tmp_path):
    """The sample, or its first articles, laid out as one config of the Czech release."""

    def write(config, articles=None):
        document = json.loads((SAMPLE / "czech_qa.json").read_text())
        folder = tmp_path / f"release-{config}"
        folder.mkdir(exist_ok=True)
        (folder / f"dev-{config}.json").write_text(json.dumps({**document, "data": document["data"][:articles]}))
        return folder

    return write


def test_the_stock_clients_read_back_a_dataset_models_and_results(web, release, trained):
    for config in ("v1.1", "v2.0"):
        czest.push("czech_squad", "you/czech", source=release(config))
    for task in ("qa", "copa"):
        czest.push(trained / task, f"you/{task}")
        czest.push(trained / task, "you/results", results=True)
    assert [len(load_dataset("you/czech", name)["validation"]) for name in ("v1.1", "v2.0")] == [30, 30]
    assert list(load_dataset("you/results")["train"]["total"]) == [20, 30]
    weights = transformers.AutoModelForQuestionAnswering.from_pretrained("you/qa").state_dict()
    saved = safetensors.torch.load_file(trained / "qa/model.safetensors")
    assert all(value.equal(saved[name]) for name, value in weights.items())
    assert len(transformers.AutoTokenizer.from_pretrained("you/qa")) > 100
    transformers.AutoModelForMultipleChoice.from_pretrained("you/copa", subfolder="members/seed-2")
    assert all(repo.private for repo in web.repos.values())


def test_evaluate_loads_the_metric_without_czest(hub, tmp_path):
    czest.push("metric", "you/morph_squad")
    czest.push("metric", "you/my-em", static=True, public=True)
    # -S leaves out the path hook of an editable install. Without a model library, evaluate also starts sooner.
    libraries = tmp_path / "libraries"
    libraries.mkdir()
    for entry in os.scandir(sysconfig.get_path("purelib")):
        if not entry.name.startswith(("czest", "morph_squad", "torch", "transformers")):
            (libraries / entry.name).symlink_to(entry.path)
    environment = {**os.environ, "PYTHONPATH": str(libraries)}
    printed = subprocess.check_output(
        [sys.executable, "-S", "-c", USE_METRIC], cwd=tmp_path, env=environment, text=True
    )
    assert printed == "[100.0, 0.0]\n"
    space = hub.repos["spaces/you/morph_squad"]
    assert (space.sdk, hub.repos["spaces/you/my-em"].sdk) == ("gradio", "static")
    assert {name for name in space.files if not name.endswith(".py")} == {"README.md", "requirements.txt"}


def test_pushing_again_replaces_what_changed_and_keeps_other_configs(hub, release):
    for config in ("v1.1", "v2.0"):
        czest.push("czech_squad", "you/czech", source=release(config))
    repo = hub.repos["datasets/you/czech"]
    assert not czest.push("czech_squad", "you/czech", source=release("v2.0"))["changed"]
    card = DatasetCard(repo.files["README.md"].decode())
    card.data["configs"].append({"config_name": "theirs", "data_files": "theirs/*"})
    repo.files |= {"README.md": str(card).encode(), "theirs/train.parquet": b"theirs"}
    before = set(repo.files)

    czest.push("czech_squad", "you/czech", source=release("v2.0", articles=1))
    assert len(repo.commits) == 3
    assert [name.split("/")[0] for name in before ^ set(repo.files)] == ["v2.0", "v2.0"]
    card = DatasetCard(repo.files["README.md"].decode())
    assert [config["config_name"] for config in card.data["configs"]] == ["v2.0", "v1.1", "theirs"]
    assert card.data.license == "cc-by-nc-sa-4.0"
    assert "mackova" not in card.text.lower()
    assert "This is not the release" in card.text


def test_only_intended_files_go_up_and_no_local_path(hub, trained, tmp_path):
    run = shutil.copytree(trained / "qa", tmp_path / "qa")
    for name in ("checkpoint.pt", "best.pt", ".env", "czech.tagger", "notes.json"):
        (run / name).write_text("private")
    config = json.loads((run / "tokenizer_config.json").read_text())
    (run / "tokenizer_config.json").write_text(json.dumps({**config, "name_or_path": str(trained / "base")}))
    czest.push(run, "you/qa")
    czest.push(trained, "you/results")
    model = {"config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"}
    assert set(hub.repos["models/you/qa"].files) == {*model, "README.md", "czest_results.json", "trained_on.json"}
    sent = b"".join(content for repo in hub.repos.values() for content in repo.files.values())
    for private in (trained.parent.name, "private home", "dummy"):
        assert private.encode() not in sent


def test_a_model_card_has_results_and_the_datas_licence(hub, made, release, tiny, tmp_path):
    data = f"czech_squad:v2.0:validation={release('v2.0')}"
    scores = czest.train_qa(tiny("bert", "base"), data, validation=data, out=tmp_path / "run", max_steps=1)
    made.evaluation("run/another-model", made.questions(["a"]), ["a"])
    czest.push(tmp_path / "run", "you/qa")
    card = ModelCard(hub.repos["models/you/qa"].files["README.md"].decode())
    expected = scores["evaluations"]["validation"]
    found = {each.metric_type: each.metric_value for each in card.data.eval_results}
    assert found == {"exact_match": round(expected["exact"], 2), "f1": round(expected["f1"], 2)}
    assert all(each.dataset_type.startswith("custom") for each in card.data.eval_results)  # it is not the release
    assert card.data.license == "cc-by-nc-sa-4.0"
    assert "Data in the format of Czech SQuAD, not its release" in card.text


def test_a_language_model_gets_a_card_too(hub, tiny, tmp_path):
    (tmp_path / "corpus.txt").write_text("Tee oli libe, sest öösel külmetas.\n" * 8)
    (tmp_path / "held-out.txt").write_text("Päike paistis, sest pilvi ei olnud.\n" * 8)
    corpus = {"train": tmp_path / "corpus.txt", "validation": tmp_path / "held-out.txt"}
    run = czest.train_lm(tiny("gpt2", "causal"), **corpus, out=tmp_path / "lm", context=16, max_steps=1)
    assert "no licence" in czest.push(tmp_path / "lm", "you/lm")["notes"][0]
    card = ModelCard(hub.repos["models/you/lm"].files["README.md"].decode())
    assert (card.data.pipeline_tag, card.data.license) == ("text-generation", None)
    assert f"{run['scores']['perplexity']:.2f}" in card.text


def test_an_ensemble_removes_the_single_model_before_it(hub, trained):
    czest.push(trained / "qa", "you/model")
    assert "model.safetensors" in czest.push(trained / "copa", "you/model")["deleted"]
    assert "config.json" not in hub.repos["models/you/model"].files


def test_the_model_index_has_only_the_whole_models_plain_scores(hub, trained, tmp_path):
    run = shutil.copytree(trained / "copa", tmp_path / "copa")
    czest.evaluate_copa(run, "sample_copa", premise_free=True, out=run / "premise-free")
    czest.evaluate_copa(run / "members/seed-1", "sample_copa", out=run / "member")
    czest.push(run, "you/copa")
    card = ModelCard(hub.repos["models/you/copa"].files["README.md"].decode())
    assert [each.metric_args["setting"] for each in card.data.eval_results] == [
        "trained on sample_copa:et:test, ensemble of 2"
    ]
    assert "premise-free" in card.text


def test_an_ensemble_that_lost_a_member_is_refused(trained, tmp_path):
    run = shutil.copytree(trained / "copa", tmp_path / "copa")
    shutil.rmtree(run / "members/seed-2")
    with pytest.raises(InputError, match="ensemble of 2 models, but holds 1"):
        czest.push(run, "you/copa", dry_run=True)


def test_other_data_of_the_same_name_gets_no_datasets_licence(hub, made):
    czest.push(made.evaluation("run", made.items([0], "/home/ann/copa:train"), [0]), "you/results")
    assert DatasetCard(hub.repos["datasets/you/results"].files["README.md"].decode()).data.license is None


def test_results_keep_other_configs_and_share_no_repository_with_a_dataset(hub, made, release):
    run = made.evaluation("run", made.items([0]), [0])
    czest.push(run, "you/results")
    repo = hub.repos["datasets/you/results"]
    card = DatasetCard(repo.files["README.md"].decode())
    card.data["configs"].append({"config_name": "theirs", "data_files": "theirs/*"})
    repo.files["README.md"] = str(card).encode()
    czest.push(run, "you/results")
    configs = DatasetCard(repo.files["README.md"].decode()).data["configs"]
    assert [config["config_name"] for config in configs] == ["default", "theirs"]
    with pytest.raises(InputError, match="holds results"):
        czest.push("czech_squad", "you/results", source=release("v2.0"))


def test_replacing_another_run_of_the_same_name_is_told(hub, made):
    first, second = (made.evaluation(f"{choice}/run", made.items([0]), [choice]) for choice in (0, 1))
    assert czest.push(first, "you/results")["notes"] == czest.push(first, "you/results")["notes"] == []
    assert "held another result" in czest.push(second, "you/results")["notes"][0]


def test_markup_stays_text_in_a_card(hub, made):
    name = "<img src=x> **b** | [c](d)\n---\nlicense: mit"
    czest.push(made.evaluation("run", made.items([0], name), [0], model=name, notes=[name]), "you/results")
    card = DatasetCard(hub.repos["datasets/you/results"].files["README.md"].decode())
    html = MarkdownIt("commonmark").enable("table").render(card.text)
    assert html.count("<td>&lt;img src=x&gt; **b** | [c](d) --- license: mit</td>") == 3
    assert card.data.license is None


def test_a_public_repository_needs_the_flag(hub):
    czest.push("metric", "you/morph_squad")
    czest.push("metric", "you/morph_squad", public=True)
    assert not hub.repos["spaces/you/morph_squad"].private
    with pytest.raises(InputError, match="is public"):
        czest.push("metric", "you/morph_squad")


def test_a_dry_run_lists_the_files_and_needs_no_token(hub, cli, trained, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    assert "model.safetensors" in cli("push", trained / "qa", "you/qa", "--dry-run").out
    missing = cli("push", trained / "qa", "you/qa")
    assert missing.code == 2
    assert "hf auth login" in missing.err
    assert hub.requests == []


@pytest.mark.parametrize(
    ("status", "advice"), [(401, "not valid"), (402, "--static"), (403, "write access"), (429, "later")]
)
def test_a_refusal_is_one_clear_message(hub, cli, status, advice):
    hub.refusal = status
    refused = cli("push", "metric", "you/morph_squad")
    assert (refused.code, refused.err.count("\n")) == (2, 1)
    assert advice in refused.err
    assert "No, says the Hub" in refused.err


def test_bad_arguments_and_a_token_in_a_record_stop_before_the_hub(hub, made):
    leaky = made.evaluation("run", made.items([0]), [0], notes=["hf_" + "a" * 34])
    for what, repo, message in (
        ("metric", "nobody", "OWNER/NAME"),
        ("nothing", "a/b", "not a folder"),
        ("metric", "a/scoring", "call it"),
        (leaky, "a/b", "token"),
    ):
        with pytest.raises(InputError, match=message):
            czest.push(what, repo)
    assert hub.requests == []


def test_files_that_the_repositorys_gitignore_would_drop_stop_the_push(hub, made, monkeypatch):
    def answer(method, path, headers, body, plain=hub.answer):
        status, headers, reply = plain(method, path, headers, body)
        for file in reply["files"] if "/preupload/" in path else ():
            file["shouldIgnore"] = file["path"].startswith(repo.files[".gitignore"].decode())
        return status, headers, reply

    czest.push(made.evaluation("first", made.items([0]), [0]), "you/results")
    repo, second = hub.repos["datasets/you/results"], made.evaluation("second", made.items([0]), [1])
    monkeypatch.setattr(hub, "answer", answer)
    repo.files[".gitignore"] = b"runs/"
    with pytest.raises(InputError, match=r"excludes runs/.*second/result\.json"):
        czest.push(second, "you/results")
    assert len(repo.commits) == 1
    repo.files[".gitignore"] = b"logs/"
    czest.push(second, "you/results")
    assert any(name.endswith("second/result.json") for name in repo.commits[1])


def test_a_large_files_failed_upload_is_one_message(hub, cli, monkeypatch):
    def answer(method, path, headers, body, plain=hub.answer):
        if path == "/storage":
            return 400, {}, {"error": "Storage says no"}
        if path.endswith("/info/lfs/objects/batch"):
            upload = {"actions": {"upload": {"href": f"{hub.url}/storage"}}}
            return 200, {}, {"objects": [each | upload for each in json.loads(body)["objects"]]}
        status, headers, reply = plain(method, path, headers, body)
        if "/preupload/" in path:
            reply["files"][0]["uploadMode"] = "lfs"
        return status, headers, reply

    monkeypatch.setattr(hub, "answer", answer)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_XET", True)
    failed = cli("push", "metric", "you/morph_squad")
    assert failed.code == 2
    assert "Storage says no" in failed.err
    assert hub.repos["spaces/you/morph_squad"].commits == []


def test_every_built_in_dataset_stays_credited_with_its_licence_after_later_pushes(hub, made):
    for number, (name, dataset) in enumerate(DATASETS.items()):
        config, sizes = next(iter(dataset.sizes.items()))
        data = made.items([0] * (number + 1), f"{name}:{config}:{next(iter(sizes))}")
        czest.push(made.evaluation(name, data, [0] * (number + 1)), "you/results")
    card = DatasetCard(hub.repos["datasets/you/results"].files["README.md"].decode())
    assert card.data.license == "cc-by-nc-sa-4.0"
    assert card.text.count("\n- ") == len(DATASETS)
    assert "mackova-straka-2020" in card.text
    assert "not known" not in card.text
