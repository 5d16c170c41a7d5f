import numpy as np
import pytest

from morph_squad import paired_test, score
from morph_squad.resampling import interval, sign_flip_p_value


def simulated_scores(rng, articles):
    """Articles of uneven size and difficulty, whose true mean is 60."""
    units = np.repeat(np.arange(articles), rng.integers(10, 50, articles))
    return (100.0 * (rng.random(len(units)) < rng.beta(6, 4, articles)[units])).tolist(), units.tolist()


def coverage(articles, runs, by_article=True):
    rng = np.random.default_rng(0)
    hits = 0
    for seed in range(runs):
        values, units = simulated_scores(rng, articles)
        low, high = interval(values, units if by_article else range(len(values)), seed)
        hits += low <= 60 <= high
    return hits / runs


@pytest.mark.parametrize("articles", [8, 35])
def test_intervals_cover_the_truth_95_times_in_100(articles):
    assert coverage(articles, 400) == pytest.approx(0.95, abs=0.025)


def test_resampling_questions_would_not():
    assert coverage(35, 150, by_article=False) < 0.85


def test_independent_questions_give_the_textbook_interval():
    assert interval([100.0] * 600 + [0.0] * 400, range(1000), 0) == pytest.approx([56.96, 63.04], abs=0.25)


def gold(count, per_article=None):
    return [{"id": i, "answers": ["ano"], "title": per_article and f"A{i // per_article}"} for i in range(count)]


def right_on(ids, count):
    return {i: "ano" if i in ids else "ne" for i in range(count)}


def test_titles_make_articles_the_unit():
    predictions = right_on(range(100), 200)
    articles, questions, single = (score(predictions, gold(200, size), "surface") for size in (20, None, 200))
    assert "ci:article" in articles["signature"]
    assert articles["ci"]["f1"][0] < 25 < 40 < questions["ci"]["f1"][0]
    assert single == questions


def test_the_seed_decides_the_interval():
    first, again, other = (score(right_on(range(333), 999), gold(999), "surface", seed=seed) for seed in (1, 1, 2))
    assert first == again
    assert first["ci"] != other["ci"]


def test_one_question_has_no_interval():
    assert score(right_on({0}, 1), gold(1), "surface")["ci"] == {}


def test_the_paired_test_is_the_sign_test_on_independent_questions():
    result = paired_test(right_on(range(12), 40), right_on(range(2, 20), 40), gold(40), "surface")["exact"]
    assert (result["a"], result["b"], result["difference"]) == (30, 45, 15)
    assert result["p_value"] == pytest.approx(2 * (1 + 10 + 45) / 2**10, abs=0.01)  # 8 wins and 2 losses
    assert result["ci"][0] < 15 < result["ci"][1]


def test_wins_within_one_article_are_one_observation():
    worse, better = right_on((), 100), right_on(range(20), 100)
    assert paired_test(worse, better, gold(100), "surface")["f1"]["p_value"] < 0.001
    assert paired_test(worse, better, gold(100, 20), "surface")["f1"]["p_value"] == 1


def test_equal_systems_are_rarely_told_apart():
    rng = np.random.default_rng(1)
    units = np.repeat(np.arange(12), 5)
    differences = [(rng.normal(size=12)[units] + rng.normal(size=60)).tolist() for _ in range(200)]
    assert 0.02 <= np.mean([sign_flip_p_value(each, units.tolist(), 0) < 0.05 for each in differences]) <= 0.08
