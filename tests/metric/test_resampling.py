import json

import numpy as np
import pytest
from scipy import stats

from morph_squad import paired_test, score
from morph_squad.intervals import difference_interval, score_interval
from morph_squad.resampling import paired_p_value, sign_flip_p_value


def simulated(rng, articles, rate):
    """Articles of uneven size, and whether each question has an outcome whose correlation within them is 0.1."""
    units = np.repeat(np.arange(articles), rng.integers(5, 60, articles))
    return rng.random(len(units)) < rng.beta(9 * rate, 9 * (1 - rate), articles)[units], units.tolist()


@pytest.mark.parametrize("articles", [2, 3, 8, 35])
@pytest.mark.parametrize("truth", [1, 50, 90, 99])
def test_intervals_cover_scores_and_differences(articles, truth):
    rng, scores, differences = np.random.default_rng(0), [], []
    for _ in range(300):
        outcomes, units = simulated(rng, articles, truth / 100)
        low, high = score_interval((100.0 * outcomes).tolist(), units)
        scores.append(low <= truth <= high)
        wins = rng.random(len(units)) < rng.beta(6.3, 2.7, articles)[units]  # 70% of the changed questions
        low, high = difference_interval((outcomes * np.where(wins, 100.0, -100.0)).tolist(), units)
        differences.append(low <= 0.4 * truth <= high)
    assert min(np.mean(scores), np.mean(differences)) >= 0.93


@pytest.mark.parametrize("count", [2, 7, 20, 100])
def test_independent_questions_are_covered_at_every_score(count):
    rights = np.arange(count + 1)
    low, high = np.transpose([score_interval([100.0] * n + [0.0] * (count - n), range(count)) for n in rights])
    for truth in range(1, 100):
        assert stats.binom.pmf(rights, count, truth / 100) @ ((low <= truth) & (truth <= high)) >= 0.93


def test_partial_credit_is_covered():
    rng = np.random.default_rng(0)
    samples = rng.choice([0.0, 80.0, 100.0], (1_000, 20), p=[0.05, 0.45, 0.5])
    assert np.mean([low <= 86 <= high for low, high in (score_interval(row, range(20)) for row in samples)]) >= 0.93


@pytest.mark.parametrize(("right", "count"), [(0, 20), (10, 20), (20, 20), (317, 500), (600, 1_000)])
@pytest.mark.parametrize("articles", [1, 2, 10])
def test_no_interval_is_narrower_than_wilsons(right, count, articles):
    rows = [{"id": i, "answers": ["ano"], "title": f"A{i % articles}"} for i in range(count)]
    low, high = score(right_on(range(right), count), rows, "surface")["ci"]["exact"]
    wilson = 100 * np.array(stats.binomtest(right, count).proportion_ci(method="wilson"))
    assert low <= wilson[0] + 1e-9 and high >= wilson[1] - 1e-9
    if articles == 1 or (count, articles) == (20, 2):
        assert [low, high] == pytest.approx(wilson, abs=70 / count)


def test_a_whole_dev_set_is_as_narrow_as_by_bootstrap_and_two_articles_are_not(shared):
    articles = json.loads((shared / "squad_en/dev-v2.0.json").read_bytes())["data"]
    rows = [{**qa, "title": each["title"]} for each in articles for p in each["paragraphs"] for qa in p["qas"]]
    given = json.loads((shared / "squad_en/predictions/v2.0/bidaf_self_attention_elmo.json").read_bytes())
    whole = score(given, rows, "squad", per_question=True)
    exact, sizes = {}, {}
    for row, scores in zip(rows, whole["per_question"], strict=True):
        exact[row["title"]] = exact.get(row["title"], 0) + scores["exact"]
        sizes[row["title"]] = sizes.get(row["title"], 0) + 1
    columns = (list(exact.values()), list(sizes.values()))
    bootstrap = stats.bootstrap(columns, lambda a, b: a.sum() / b.sum(), paired=True, n_resamples=2_000, rng=0)
    assert 1 <= np.ptp(whole["ci"]["exact"]) / np.ptp(bootstrap.confidence_interval) <= 1.15
    low, high = score({row["id"]: given[row["id"]] for row in rows[:500]}, rows[:500], "squad")["ci"]["exact"]
    assert low < 63.4 - 4.2 and high > 63.4 + 4.2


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


@pytest.mark.parametrize("title", [None, "One", float("nan")])
def test_paragraphs_stand_in_for_titles_and_the_result_names_its_unit(title):
    predictions, rows = right_on(range(100), 200), [{**row, "title": title} for row in gold(200)]
    paragraphs = score(predictions, [{**row, "context": f"P{row['id'] // 20}"} for row in rows], "surface")
    assert paragraphs["ci"] == score(predictions, gold(200, 20), "surface")["ci"]
    assert (paragraphs["ci_unit"], score(predictions, rows, "surface")["ci_unit"]) == ("paragraph", "question")


def test_three_wins_leave_no_difference_possible():
    result = paired_test(right_on((), 3), right_on(range(3), 3), gold(3), "surface")["exact"]
    assert result["ci"][0] < 0 and result["p_value"] == 0.25


@pytest.mark.parametrize(("wins", "losses"), [(60, 0), (70, 10), (600, 300), (11, 10), (0, 900)])
def test_small_p_values_are_the_exact_sign_tests(wins, losses):
    differences = [100.0] * wins + [-100.0] * losses + [0.0] * 5
    expected = stats.binomtest(wins, wins + losses).pvalue
    assert sign_flip_p_value(differences, range(len(differences)), 0) == pytest.approx(expected, rel=0.08, abs=0)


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
    assert paired_test(worse, better, gold(100, 20), "surface")["f1"]["p_value"] > 0.5


@pytest.mark.parametrize("articles", [2, 3, 4, 5])
def test_with_too_few_articles_to_swap_p_agrees_with_the_interval_and_keeps_its_level(articles):
    rng, alarms = np.random.default_rng(2), []
    for lead in [0.5] * 400 + [0.8] * 50:
        changed, units = simulated(rng, articles, 0.5)
        wins = rng.random(len(units)) < rng.beta(9 * lead, 9 * (1 - lead), articles)[units]
        differences = (changed * np.where(wins, 100.0, -100.0)).tolist()
        low, high = difference_interval(differences, units)
        alarms.append(paired_p_value(differences, units, 0) < 0.05)
        assert alarms[-1] == (not low <= 0 <= high)
    assert np.mean(alarms[:400]) <= 0.05
    whole = paired_test(right_on((), 500), right_on(range(500), 500), gold(500, 500 // articles + 1), "surface")
    assert whole["exact"]["p_value"] < 0.01


def test_equal_systems_are_rarely_told_apart():
    rng = np.random.default_rng(1)
    units = np.repeat(np.arange(12), 5)
    differences = [(rng.normal(size=12)[units] + rng.normal(size=60)).tolist() for _ in range(200)]
    assert 0.02 <= np.mean([sign_flip_p_value(each, units.tolist(), 0) < 0.05 for each in differences]) <= 0.08
