"""One model from a folder, from memory and as an adapter; and what the caller gets back."""

import copy
import json
import shutil
from pathlib import Path

import peft
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import czest
from czest.recipes.tiny_models import HEADS
from support.files import read_jsonl

KINDS = [("bert", "qa"), ("bert", "choice"), ("llama", "causal"), ("gpt2", "causal")]
TASK_TYPES = {"qa": "QUESTION_ANS", "choice": "SEQ_CLS", "causal": "CAUSAL_LM"}
pytestmark = pytest.mark.filterwarnings("ignore:fan_in_fan_out")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def opened(folder, head):
    return HEADS[head].from_pretrained(folder), transformers.AutoTokenizer.from_pretrained(folder)


def with_lora(model, head="causal", **changes):
    targets = [name for name in ("query", "q_proj", "c_attn") if name in str(model)]
    settings = {"task_type": TASK_TYPES[head], "target_modules": targets, "lora_dropout": 0.5, **changes}
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        return peft.get_peft_model(model, peft.LoraConfig(r=4, lora_alpha=32, init_lora_weights=False, **settings))


def predictions(model, head, **options):
    """The answers, and COPA's scores, of each task that this head serves."""
    options |= {"out": "run", "overwrite": True, "limit": 6}
    answers, scores = None, None
    if head != "choice":
        short = {"max_new_tokens": 4} if head == "causal" else {}
        czest.evaluate_qa(model, "sample_qa", match="squad", **options, **short)
        answers = read_jsonl(Path("run/outputs.jsonl")) if short else Path("run/predictions.json").read_bytes()
    if head != "qa":
        czest.evaluate_copa(model, "sample_copa", **options)
        scores = [score for row in read_jsonl(Path("run/predictions.jsonl")) for score in row["scores"]]
    return [answers, scores]


def close_to(expected):
    return [expected[0], expected[1] and pytest.approx(expected[1], abs=2e-4)]


def recorded(model, **options):
    czest.evaluate_copa(model, "sample_copa", limit=1, out="run", overwrite=True, **options)
    return json.loads(Path("run/result.json").read_bytes())


def state(model, tokenizer):
    tensors = [*model.named_parameters(), *model.named_buffers()]
    return (
        [
            {key: dict.fromkeys(value) if isinstance(value, dict) else id(value) for key, value in vars(part).items()}
            for part in model.modules()
        ],
        [(name, id(t), t.data_ptr(), t.dtype, t.stride(), t.requires_grad, t.tolist()) for name, t in tensors],
        [None if each.grad is None else each.grad.tolist() for each in model.parameters()],
        (model.config.to_dict(), repr(getattr(model, "generation_config", None))),
        (type(tokenizer), tokenizer.backend_tokenizer.to_str(), tokenizer.padding_side),
        torch.get_rng_state().tolist(),
    )


@pytest.mark.parametrize(("kind", "head"), KINDS)
def test_a_folder_memory_and_an_adapter_give_the_same_predictions(tiny, kind, head):
    model, tokenizer = opened(tiny(kind, head), head)
    tuned = with_lora(model, head).train()
    tuned.save_pretrained("adapter")
    tuned.save_pretrained(shutil.copytree(tiny(kind, head), "both"))
    merged = copy.deepcopy(tuned).merge_and_unload()
    for part in (merged, tokenizer):
        part.save_pretrained("merged")
    expected = close_to(predictions("merged", head, fast=False))
    assert predictions(tiny(kind, head), head) != expected
    for folder in ("adapter", "both"):
        assert predictions(folder, head) == expected, folder
    for held in (tuned, merged):
        assert predictions(held, head, tokenizer=tokenizer) == expected


@pytest.mark.parametrize(("kind", "head"), KINDS)
def test_the_callers_model_is_left_as_it_was(tiny, kind, head, monkeypatch):
    monkeypatch.setattr("czest.models.fast.kernels.mkl_is_slow", lambda: True)
    model, tokenizer = opened(tiny(kind, head), head)
    tokenizer.backend_tokenizer.enable_truncation(7)
    model.train().get_input_embeddings().eval().requires_grad_(False)
    halved = copy.deepcopy(model).bfloat16()
    for held, precision in ((model, "auto"), (model, "auto" if head == "choice" else "bf16"), (halved, "float32")):
        before = state(held, tokenizer)
        predictions(held, head, tokenizer=tokenizer, precision=precision)
        assert state(held, tokenizer) == before


@pytest.mark.parametrize("error", [KeyboardInterrupt, RuntimeError])
def test_it_is_left_so_after_an_error_too(tiny, error):
    model, tokenizer = opened(tiny("gpt2", "causal"), "causal")

    def fail(*_):
        raise error

    model.train().lm_head.register_forward_hook(fail)
    before = state(model, tokenizer)
    with pytest.raises(error):
        predictions(model, "causal", tokenizer=tokenizer, precision="bf16")
    assert state(model, tokenizer) == before


def test_the_callers_hooks_take_part(tiny):
    model, tokenizer = opened(tiny("bert", "choice"), "choice")
    model.bert.encoder.register_forward_hook(lambda _, __, output: type(output)(output[0] * 0))
    assert set(predictions(model, "choice", tokenizer=tokenizer)[1]) == {0.5}


@pytest.mark.parametrize("wrap", [torch.nn.DataParallel, lambda model: torch.compile(model, backend="eager")])
def test_wrappers_are_seen_through(tiny, wrap):
    model, tokenizer = opened(tiny("bert", "choice"), "choice")
    expected = predictions(tiny("bert", "choice"), "choice")
    assert predictions(wrap(model.train()), "choice", tokenizer=tokenizer) == close_to(expected)


@pytest.mark.parametrize("lora", [False, True])
def test_evaluating_in_the_middle_of_a_trainer_run_changes_nothing(tiny, lora, monkeypatch):
    from accelerate.state import AcceleratorState

    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "no")  # Trainer sets it, and this puts it back
    revisions = []

    class Evaluating(transformers.TrainerCallback):
        def on_step_end(self, args, progress, control, model, processing_class, **_):
            before = state(model, processing_class)
            found = predictions(model, "causal", tokenizer=processing_class)
            revisions.append(json.loads(Path("run/result.json").read_bytes())["model"]["revision"])
            assert state(model, processing_class) == before
            for part in (model, processing_class):
                part.save_pretrained("saved")
            assert found == close_to(predictions("saved", "causal"))

    def train(*callbacks):
        model, tokenizer = opened(tiny("gpt2", "causal"), "causal")
        model = with_lora(model) if lora else model
        settings = {"max_steps": 2, "learning_rate": 1e-2, "save_strategy": "no", "disable_tqdm": True}
        settings |= {"use_cpu": True, "bf16": True, "activation_checkpointing": True}
        rows = [{"input_ids": [5, 6, 7, 8], "labels": [5, 6, 7, 8]}]
        arguments = transformers.TrainingArguments("trainer", **settings)
        try:
            transformers.Trainer(model, arguments, None, rows, None, tokenizer, callbacks=list(callbacks)).train()
        finally:
            AcceleratorState._reset_state(reset_partial_state=True)
        return model.state_dict()

    torch.testing.assert_close(train(Evaluating()), train(), atol=0, rtol=0)
    assert len(set(revisions)) == 2


def test_the_identity_follows_the_weights_and_the_adapters_switch(tiny):
    model, tokenizer = opened(tiny("llama", "causal"), "causal")
    tuned = with_lora(model)
    first = recorded(tuned, tokenizer=tokenizer)["model"]
    assert first == recorded(tuned, tokenizer=tokenizer)["model"]
    assert (first["origin"], first["name"]) == ("memory", f"{tiny('llama', 'causal').name} (in memory)")
    with tuned.disable_adapter():
        off = recorded(tuned, tokenizer=tokenizer)["model"]
    model.model.norm.weight.data[-1] += 1e-3
    assert len({each["revision"] for each in (first, off, recorded(tuned, tokenizer=tokenizer)["model"])}) == 3


def test_what_cannot_be_run_is_refused(tiny):
    base, tokenizer = opened(tiny("bert", "base"), "base")
    causal = opened(tiny("llama", "causal"), "causal")[0]
    prompted = peft.get_peft_model(causal, peft.PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2))
    prompted.save_pretrained("prompted")
    for model, given, words in (
        (base, None, "tokenizer="),
        (base, tokenizer, "AutoModelForMultipleChoice"),
        (tiny("bert", "choice"), tokenizer, "tokenizer="),
        (prompted, tokenizer, "kind of adapter"),
        ("prompted", None, "kind of adapter"),
        (copy.deepcopy(causal).to("meta"), tokenizer, "offloaded"),
    ):
        with pytest.raises(czest.InputError, match=words):
            recorded(model, tokenizer=given)


def test_a_quantised_model_is_never_recorded_in_a_precision_that_it_lacks(tiny):
    model, tokenizer = opened(tiny("llama", "causal"), "causal")
    model.bfloat16().config.quantization_config = {"quant_method": "awq"}
    assert recorded(model, tokenizer=tokenizer)["settings"]["precision"] == "bf16"
    with pytest.raises(czest.InputError, match="cannot change its precision"):
        recorded(model, tokenizer=tokenizer, precision="float32")


def test_a_head_comes_from_the_adapter_or_the_model_is_refused(tiny):
    model, tokenizer = opened(tiny("bert", "base"), "qa")
    with_lora(copy.deepcopy(model), "qa", task_type=None).save_pretrained(shutil.copytree(tiny("bert", "base"), "bare"))
    with pytest.raises(czest.InputError, match=r"qa_outputs\.bias would be random"):
        predictions("bare", "qa")
    tuned = with_lora(model, "qa")
    tuned.save_pretrained("adapter")
    assert predictions("adapter", "qa") == predictions(tuned, "qa", tokenizer=tokenizer)


@pytest.fixture
def adapter(tiny):
    with_lora(opened(shutil.copytree(tiny("llama", "causal"), "base"), "causal")[0]).save_pretrained("adapter")
    return Path("adapter")


def edit_config(adapter, **changes):
    path = adapter / "adapter_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_an_adapters_identity_covers_its_settings_and_its_base(adapter):
    revisions = [recorded(adapter)["model"]["revision"]]
    edit_config(adapter, lora_alpha=1)
    revisions.append(recorded(adapter)["model"]["revision"])
    for path in (adapter / "adapter_model.safetensors", Path("base/model.safetensors")):
        save_file({name: 2 * weight for name, weight in load_file(path).items()}, path, {"format": "pt"})
        revisions.append(recorded(adapter)["model"]["revision"])
    assert len(set(revisions)) == 4


def test_a_hub_adapter_loads_with_its_hub_base_also_offline(adapter, web):
    expected = close_to(predictions(adapter, "causal"))
    edit_config(adapter, base_model_name_or_path="ann/base")
    for name in ("base", "adapter"):
        web.put(f"models/ann/{name}", {path.name: path.read_bytes() for path in Path(name).iterdir()})
    assert predictions("ann/adapter", "causal") == expected
    revision = recorded("ann/adapter")["model"]["revision"]
    assert revision.partition("+")[2] == recorded("ann/base")["model"]["revision"]
    web.stop()
    assert predictions(f"ann/adapter@{revision}", "causal") == expected


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"r": 2}, "does not fit"),
        ({"target_modules": ["k_proj"]}, "does not fit"),
        ({"base_model_name_or_path": "./gone"}, "names the base ./gone"),
        ({"base_model_name_or_path": "adapter"}, "an adapter too"),
        ({"base_model_name_or_path": None}, "names no base"),
        ({"peft_type": "NEW"}, "newer peft"),
    ],
)
def test_an_adapter_is_never_taken_for_its_base_model(cli, adapter, changes, words):
    edit_config(adapter, **changes)
    result = cli("eval", "copa", adapter, "sample_copa")
    assert (result.code, words in result.err) == (2, True), result.err


def test_without_peft_the_package_is_named(cli, adapter, monkeypatch):
    monkeypatch.setattr("czest.models.adapters.find_spec", lambda name: None)
    assert "pip install 'czest[peft]'" in cli("eval", "copa", adapter, "sample_copa").err
