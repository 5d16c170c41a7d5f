from czest.tasks.copa.selection import best_epoch, best_seeds, best_setting

# Means by epoch: 55, 62, 61, 62. Seed 3 has the highest single value, in an epoch that is not the best.
CURVES = {1: [50, 66, 55, 60], 2: [60, 58, 52, 64], 3: [55, 58, 80, 62], 4: [55, 66, 57, 62]}


def test_the_epoch_has_the_best_mean_and_is_the_earliest_of_equals():
    assert best_epoch(CURVES) == 2


def test_seeds_are_ranked_in_that_epoch_not_by_their_own_best():
    assert best_seeds(CURVES, 2, 3) == [1, 4, 2]


def test_the_grid_point_with_the_highest_peak_wins():
    assert best_setting(CURVES) == 3
