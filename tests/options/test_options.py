"""One record gives a command its flags, its keywords and its checks."""

import inspect
import math
from pathlib import Path

import numpy as np
import pytest

import czest
from czest.tasks.qa.options import ExtractiveOptions, QaEvalOptions, QaTrainOptions


@pytest.mark.parametrize(
    ("keyword", "value", "message"),
    [
        ("limit", 0, "--limit cannot be 0: it should be greater than or equal to 1"),
        ("limit", True, "--limit cannot be True"),
        ("limit", 2.5, "--limit cannot be 2.5"),
        ("match", "stem", "--match cannot be 'stem': it should be 'squad', 'surface', 'lemma', 'root' or 'paper'"),
        ("null_threshold", math.nan, "--null-threshold cannot be nan"),
        ("null_threshold", math.inf, "--null-threshold cannot be inf"),
    ],
)
def test_a_wrong_value_is_refused_before_any_work(keyword, value, message):
    with pytest.raises(czest.InputError, match=message):
        czest.evaluate_qa("no/model", "no/data", **{keyword: value})


def test_the_command_line_has_the_same_checks(cli):
    refused = cli("eval", "qa", "no/model", "no/data", "--limit", "0")
    assert (refused.code, refused.err) == (2, "Error: --limit cannot be 0: it should be greater than or equal to 1.\n")


def test_none_means_the_default_and_numpy_numbers_count():
    options = QaEvalOptions("m", "d", max_length=None, stride=np.int64(64))
    assert options.settings("max_length", "stride") == {"max_length": 384, "stride": 64}
    assert type(options.stride) is int
    assert options.changed(ExtractiveOptions) == ["stride"]


def test_every_path_has_its_home_expanded(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    options = QaTrainOptions("./model", ["~/a.json", Path("~/b.json")], out=Path("~/run"), tagger="~/t")
    assert (options.model, options.out, options.tagger) == ("./model", f"{tmp_path}/run", f"{tmp_path}/t")
    assert list(options.train) == [f"{tmp_path}/a.json", f"{tmp_path}/b.json"]


def test_a_function_shows_its_options_and_their_help():
    parameters = inspect.signature(czest.evaluate_copa).parameters
    assert list(parameters)[:2] == ["model", "data"]
    assert (parameters["norm"].default, parameters["norm"].kind) == ("token", inspect.Parameter.KEYWORD_ONLY)
    assert "premise_free: A baseline that sees only the choices." in czest.evaluate_copa.__doc__
    with pytest.raises(TypeError, match="sohts"):
        czest.evaluate_copa("m", "d", sohts=2)
