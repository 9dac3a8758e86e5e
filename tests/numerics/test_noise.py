import numpy as np
from scipy import stats

from neurosc.numerics.noise import normal_pair


def test_numbers_are_normal_and_independent_across_counts_and_seeds(quiet):
    draws = np.array([[normal_pair(seed, count) for count in range(3000)] for seed in (0, 1)])
    assert stats.kstest(draws.ravel(), "norm").pvalue > 0.01
    series = np.stack([draws[0, :-1, 0], draws[0, :-1, 1], draws[0, 1:, 0], draws[1, :-1, 0]])
    assert np.abs(np.corrcoef(series) - np.eye(4)).max() < 4 / np.sqrt(3000)
