import copy
from dataclasses import replace

import pytest
import torch
import transformers

import czest
from czest import InputError
from czest.models.backend import Tokens
from czest.tasks.copa.sweep import ChoiceObjective
from czest.tasks.qa.options import WindowOptions
from czest.tasks.qa.train import SpanObjective, paper_schedule
from czest.tasks.qa.windows import Windower, label
from czest.training.loop import Trainer
from czest.training.schedule import Schedule
from support.files import read_jsonl
from support.models import CPU, tiny_network, tiny_tokenizer

SCHEDULE = Schedule(1e-3, batch_size=4, epochs=2, warmup=0.25, weight_decay=5.0, seed=3, precision="float32")
NO_DROPOUT = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}


def span_task():
    rows, windower = (
        czest.load_data("sample_qa", "qa").rows[:7],
        Windower(tiny_tokenizer("wordpiece"), 512, WindowOptions(max_length=80, stride=16)),
    )
    windows = windower.windows(rows)

    def stock_loss(network, example):
        window = windows[example]
        ids, types = (torch.tensor(values).long()[None] for values in window.tokens)
        first, last = torch.tensor(label(window, rows[window.example]))[:, None]
        return network(input_ids=ids, token_type_ids=types, start_positions=first, end_positions=last).loss

    return SpanObjective(rows, windower), stock_loss


def choice_task():
    generator = torch.Generator().manual_seed(0)
    items = [
        [
            Tokens(torch.randint(4, 60, (5 + (item + choice) % 4,), generator=generator).numpy())
            for choice in range(2 + item % 2)
        ]
        for item in range(10)
    ]
    labels = [item % 3 % 2 for item in range(10)]

    def stock_loss(network, example):
        rows = [torch.tensor(choice.ids) for choice in items[example]]
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=1)[None]
        return network(input_ids=ids, attention_mask=ids != 1, labels=torch.tensor([labels[example]])).loss

    return ChoiceObjective(items, labels), stock_loss


def plain_loop(network, examples, stock_loss):
    named = dict(network.named_parameters())
    undecayed = {name for name in named if "bias" in name or "LayerNorm" in name}
    groups = [
        {"params": [named[name] for name in named if name not in undecayed], "weight_decay": SCHEDULE.weight_decay},
        {"params": [named[name] for name in undecayed], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, lr=SCHEDULE.learning_rate)
    batches = list(SCHEDULE.batches(examples))
    scheduler = transformers.get_linear_schedule_with_warmup(optimizer, -(-len(batches) // 4), len(batches))
    for batch in batches:
        optimizer.zero_grad()
        torch.stack([stock_loss(network, example) for example in batch]).mean().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        scheduler.step()
    return network


def trained(network, objective, folder, fast=True):
    trainer = Trainer(network, objective, SCHEDULE, folder, replace(CPU, fast=fast))
    assert list(trainer.epochs()) == [1, 2]
    return trainer.finished_model()


def assert_same_weights(actual, expected):
    assert actual.state_dict().keys() == expected.state_dict().keys()
    # These cancel in a softmax: their gradients are rounding noise, which Adam scales up to full steps.
    noise = ("key.bias", "qa_outputs.bias", "classifier.bias", "layer.1.output.LayerNorm.bias")
    for name, weight in expected.state_dict().items():
        if not name.endswith(noise):
            torch.testing.assert_close(actual.state_dict()[name], weight, atol=3e-5, rtol=0, msg=name)


@pytest.mark.parametrize(
    ("model_type", "fast"), [("bert", True), ("xlm-roberta", True), ("electra", True), ("bert", False)]
)
@pytest.mark.parametrize(("head", "task"), [("qa", span_task), ("choice", choice_task)])
def test_training_gives_a_plain_adamw_loops_weights(tmp_path, model_type, fast, head, task):
    changes = {"summary_last_dropout": 0.0} if model_type == "electra" else {}
    start = tiny_network(model_type, head, **NO_DROPOUT, **changes)
    objective, stock_loss = task()
    ours = trained(copy.deepcopy(start), objective, tmp_path, fast)
    assert_same_weights(ours, plain_loop(copy.deepcopy(start), len(objective), stock_loss))
    untouched = [network.get_input_embeddings().weight[511].norm().item() for network in (ours, start)]
    assert untouched[0] < 0.995 * untouched[1]


def test_running_out_of_memory_lowers_the_micro_batch_and_keeps_the_result(tmp_path, monkeypatch):
    start, (objective, _) = tiny_network("bert", "qa", **NO_DROPOUT), span_task()
    expected = trained(copy.deepcopy(start), objective, tmp_path)
    loss, sizes = objective.loss, []

    def in_little_memory(network, examples, fast):
        sizes.append(len(examples))
        if len(examples) > 1:
            loss(network, examples, fast).backward()  # gradients of the failed attempt must not count
            raise torch.OutOfMemoryError("CUDA out of memory")
        return loss(network, examples, fast)

    monkeypatch.setattr(objective, "loss", in_little_memory)
    assert_same_weights(trained(copy.deepcopy(start), objective, tmp_path), expected)
    assert (sizes[0], sizes[-1]) == (4, 1)


def test_a_nan_loss_stops_with_a_message(tmp_path):
    network = tiny_network("bert", "qa")
    network.qa_outputs.weight.data[0, 0] = torch.nan
    with pytest.raises(InputError, match=r"step 1: .* NaN"):
        trained(network, span_task()[0], tmp_path)


def test_each_epoch_has_every_example_once_in_a_new_order():
    batches = list(SCHEDULE.batches(10))
    first, second = ([example for batch in part for example in batch] for part in (batches[:3], batches[3:]))
    assert sorted(first) == sorted(second) == list(range(10))
    assert first != second
    assert list(SCHEDULE.batches(10, first_step=4)) == batches[4:]


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        (transformers.BertConfig(), (2, 2e-5, 256, 16)),
        (transformers.XLMRobertaConfig(), (2, 2e-5, 256, 32)),
        (transformers.XLMRobertaConfig(hidden_size=1024, num_attention_heads=16), (2, 1.5e-5, 500, 32)),
    ],
)
def test_qa_defaults_are_the_papers(config, expected):
    plan = paper_schedule(config)
    assert (plan.epochs, plan.learning_rate, plan.warmup, plan.batch_size) == expected


def test_fp16_repeats_a_step_that_overflows_and_keeps_small_gradients(tmp_path):
    start, (objective, _) = tiny_network("bert", "qa", **NO_DROPOUT), span_task()
    loss = objective.loss

    def curve(precision, factor):
        objective.loss = lambda *arguments: factor * loss(*arguments)
        schedule = replace(SCHEDULE, precision=precision, max_steps=3)
        list(Trainer(copy.deepcopy(start), objective, schedule, tmp_path, CPU).epochs())
        return [row[key] for row in read_jsonl(tmp_path / "losses.jsonl") for key in ("loss", "grad_norm")]

    for factor in (1e3, 1e-6):
        expected, found = curve("float32", factor), curve("fp16", factor)
        assert expected != found == pytest.approx(expected, rel=0.02)
