"""Bounds are 4.5 standard errors, or a chance of 1e-4, and the seeds are fixed."""

import math

import numpy as np
import pytest
from integration.bare import start, stepper_of
from scipy import stats

from neurosc.compiler.random import alias_table

SIGMAS, CHANCE = 4.5, 1e-4


def draws(size, seeds, iterations=100):
    """By run, iteration, line and element."""
    stepper = stepper_of("u[i]' = noise() - u[i]\nv[i]' = noise() - v[i]", iterated=True, N=size)
    runs = start(stepper, np.zeros((len(seeds), 2 * size)), iterations)
    runs.add_noise(np.array(seeds))
    samples = runs.keep_samples(np.tile(np.arange(1.0, iterations + 1), (len(seeds), 1)))
    runs.advance()
    return samples.reshape(len(seeds), iterations, 2, size)


@pytest.fixture(scope="module", params=[(10, 1000), (101, 100)], ids=["runs", "elements"])
def numbers(request):
    """With runs in the lanes, and with elements."""
    return draws(request.param[0], range(request.param[1]))


def test_moments(numbers):
    for order, mean, variance in ((1, 0, 1), (2, 1, 2), (3, 0, 15), (4, 3, 96)):
        assert abs(np.mean(numbers**order) - mean) < SIGMAS * math.sqrt(variance / numbers.size)
    assert stats.kstest(numbers.ravel(), "norm").pvalue > CHANCE


def test_tails(numbers):
    for level in (2, 3, 4):
        for side in (numbers, -numbers):
            count = int((side > level).sum())
            assert stats.binomtest(count, numbers.size, stats.norm.sf(level)).pvalue > CHANCE


@pytest.mark.parametrize("axis", range(4), ids=["runs", "iterations", "lines", "elements"])
def test_independence(numbers, axis):
    x = np.moveaxis(numbers, axis, 0)
    for lag in range(1, min(len(x), 9)):
        for y in (x, (x * x - 1) / math.sqrt(2)):
            products = y[lag:] * y[:-lag]
            assert abs(products.mean()) < SIGMAS / math.sqrt(products.size)


def test_no_sequence_repeats_another(numbers):
    """Each draw is added to a rounded difference, so a repeat would agree to about 1e-16."""
    close = np.diff(np.sort(numbers.ravel())) < 1e-15
    assert close.sum() < 3  # chance gives 0.001 of them


def test_a_run_draws_the_same_in_any_company():
    np.testing.assert_array_equal(draws(10, [7])[0], draws(10, range(20))[7])
    np.testing.assert_allclose(draws(10, [7])[0], draws(101, [7])[0, ..., :10], atol=1e-14)


@pytest.mark.parametrize(("tau", "sigma"), [(1, 1), (0.01, 3)])
def test_variance_and_memory_of_an_ornstein_uhlenbeck_process(tau, sigma):
    count, stepper = 40_000, stepper_of("dx/dt = -x/tau + sigma*noise()")
    runs = start(stepper, np.zeros((count, 1)), 8 * tau, tau=tau, sigma=sigma)
    runs.add_noise(np.arange(count), 0.1 * tau)
    times = np.array([0.5, 7, 8])
    samples = runs.keep_samples(np.tile(times * tau, (count, 1)))
    runs.advance()
    x = samples[..., 0] / (sigma * math.sqrt(tau / 2))
    error = SIGMAS * math.sqrt(2 / count)
    np.testing.assert_allclose(np.mean(x * x, axis=0), -np.expm1(-2 * times), rtol=error)
    assert np.mean(x[:, 1] * x[:, 2]) == pytest.approx(1 / math.e, abs=error)


@pytest.mark.parametrize("count", [1, 2, 7, 100])
def test_an_alias_table_gives_each_row_its_probability(count):
    weights = np.random.default_rng(count).exponential(size=count) * (np.arange(count) != 3)
    kept, other = alias_table(weights).T
    chances = (kept + np.bincount(other.astype(int), 1 - kept, count)) / count
    np.testing.assert_allclose(chances, weights / weights.sum(), atol=1e-14)
