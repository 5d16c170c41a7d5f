from functools import cache

import numpy as np
import pytest
from scipy import stats

from czest.analysis.significance import Points, holm, system_test
from czest.tasks.table import SCORED_TASKS
from morph_squad.intervals import difference_interval


@cache
def mcnemar_test(gains, losses, total):
    differences = [100.0] * gains + [-100.0] * losses + [0.0] * (total - gains - losses)
    return SCORED_TASKS["copa"].paired_test(differences, [{}] * total)


def permutation_test(differences, titles):
    return SCORED_TASKS["qa"].paired_test(differences, [{"title": title, "context": title} for title in titles])


@pytest.mark.parametrize(("gains", "losses"), [(1, 0), (6, 0), (5, 5), (12, 3), (59, 121), (700, 800), (0, 2_000)])
def test_mcnemar_agrees_with_scipy(gains, losses):
    expected = stats.binomtest(gains, gains + losses).pvalue
    assert mcnemar_test(gains, losses, 2_000).p_value == pytest.approx(expected, rel=1e-9)


def test_identical_choices_still_leave_an_interval():
    result = mcnemar_test(0, 0, 20)
    assert result.p_value == 1
    assert result.ci == pytest.approx([-12.6, 12.6], abs=0.01)  # 1.96 * sqrt(2) / 22


@pytest.mark.parametrize("seed", range(4))
def test_the_permutation_test_agrees_with_scipys_exact_one_on_article_sums(seed):
    differences = np.random.default_rng(seed).normal(4, 30, (11, 6))
    expected = stats.permutation_test((differences.sum(axis=1),), np.sum, permutation_type="samples").pvalue
    result = permutation_test(differences.ravel().tolist(), [f"article {n // 6}" for n in range(66)])
    assert result.p_value == pytest.approx(expected, abs=0.015)
    assert result.name == "permutation by article"


def test_holm_on_a_known_table():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]


def test_mcnemar_keeps_its_error_rate_and_coverage():
    rng = np.random.default_rng(0)
    equal = [mcnemar_test(int(b), int(c), 500) for b, c, _ in rng.multinomial(500, [0.15, 0.15, 0.7], 4_000)]
    assert 0.03 < np.mean([each.p_value < 0.05 for each in equal]) <= 0.05
    better = [mcnemar_test(int(b), int(c), 100) for b, c, _ in rng.multinomial(100, [0.15, 0.05, 0.8], 4_000)]
    assert 0.94 < np.mean([each.ci[0] <= 10 <= each.ci[1] for each in better]) < 0.975


def test_articles_keep_the_error_rate_that_questions_lose():
    rng, trials = np.random.default_rng(1), 300
    titles = [f"article {n // 20}" for n in range(240)]
    by_article = by_question = 0
    for _ in range(trials):
        # Neither system is better, but each suits some articles.
        differences = (rng.normal(0, 15, (12, 1)) + rng.normal(0, 30, (12, 20))).ravel()
        by_article += permutation_test(differences.tolist(), titles).p_value < 0.05
        by_question += stats.ttest_1samp(differences, 0).pvalue < 0.05
    low, high = stats.binom.interval(0.95, trials, 0.05)
    assert low <= by_article <= high < by_question


def test_holm_keeps_the_error_rate_of_a_family():
    families = np.random.default_rng(2).uniform(size=(4_000, 6))
    assert np.mean([min(holm(family.tolist())) < 0.05 for family in families]) == pytest.approx(0.05, abs=0.01)


def rejected(seeds, seed_sds, lead=0.0, trials=300, articles=24, size=20, article_sd=3):
    """The share of trials in which two systems are told apart, and in which a test of the examples alone does so.

    Questions are right or wrong, about 65% right, and as hard for both systems. Each system suits some articles, and
    each seed shifts its run. `lead` and the standard deviations are in points.
    """
    rng, task, found = np.random.default_rng(3), SCORED_TASKS["qa"], []
    rows = [{"title": f"article {n // size}"} for n in range(articles * size)]
    for _ in range(trials):
        ease, sides = rng.uniform(35, 95, len(rows)), []
        for count, seed_sd, shift in zip(seeds, seed_sds, (0, lead), strict=True):
            suits = np.repeat(rng.normal(0, article_sd, articles), size)
            chance = ease + suits + shift + rng.normal(0, seed_sd, (count, 1))
            right = 100.0 * (rng.uniform(0, 100, chance.shape) < chance)
            sides.append(Points.of_table(right.tolist()))
        test = system_test(task, *sides, rows)
        assert (test.p_value < 0.05) == (not test.ci[0] <= 0 <= test.ci[1])
        low, high = difference_interval(np.subtract(*(each.by_example for each in sides)).tolist(), task.units(rows)[1])
        found.append((test.p_value < 0.05, not low <= 0 <= high))
    return np.mean(found, axis=0)


@pytest.mark.parametrize("seeds", [(2, 2), (3, 3), (5, 5), (2, 5), (1, 3)])
def test_the_test_of_systems_keeps_the_error_rate_that_seeds_would_break(seeds):
    with_seeds, without = rejected(seeds, (5, 5), trials=200)
    assert with_seeds <= 0.05 < 0.25 < without


def test_the_test_of_systems_allows_for_articles_and_finds_a_lead():
    assert rejected((5, 5), (0, 0), article_sd=10, trials=200)[0] <= 0.06
    assert rejected((3, 3), (1, 1), lead=10, trials=100)[0] > 0.8


def test_with_examples_beyond_doubt_the_test_of_systems_is_welchs():
    a, b, size = [60.0, 62.5, 61.0], [64.0, 69.0, 65.5], 20_000
    sides = [Points.of_table([[score] * size for score in scores]) for scores in (a, b)]
    found, welch = system_test(SCORED_TASKS["copa"], *sides, [{}] * size), stats.ttest_ind(b, a, equal_var=False)
    assert found.p_value == pytest.approx(welch.pvalue, rel=0.01)
    assert found.ci == pytest.approx(welch.confidence_interval(), abs=0.01)
