"""The default start, jitter, and starts that are carried over."""

import numpy as np
import pytest
from support import bcm, row

import neurosc

ONE_RADIAN = [[1, 0], [np.cos(1), np.sin(1)]]  # its Hopf point is at τη = 1/sin²1 = 1.412
ORTHOGONAL = [[1, 0], [0, 1]]
DRAWN = {"patterns": ORTHOGONAL, "rule": "simultaneous", "presentation": "random"}


def fan(*angles):
    return [[np.cos(angle), np.sin(angle)] for angle in angles]


@pytest.mark.parametrize(
    "patterns",
    [
        (np.array([[2, 1], [2, -1]]) / np.sqrt(5)).tolist(),
        ONE_RADIAN,
        [[1, 0], [-1, 0]],
        [[-1, 0], [0, -1]],
        fan(0, 2 * np.pi / 3, 4 * np.pi / 3),
    ],
)
def test_the_default_start_favours_none_of_patterns_that_are_alike(patterns):
    seeds, share = 200, 1 / len(patterns)
    found = neurosc.sweep(bcm({"seed": range(seeds)}, tau=1, eta=0.3, patterns=patterns)).summary
    wins = np.array([(found["selected"] == k).sum() for k in range(len(patterns))])
    assert wins.sum() == seeds
    assert np.abs(wins - seeds * share).max() < 4 * np.sqrt(seeds * share * (1 - share))


def first_weights(sweep=None, **settings):
    return neurosc.sweep(bcm(sweep, tau=1, t_end=1e-3, traces=True, **settings)).traces["m"]


def test_the_default_responses_are_small_whatever_the_patterns_lengths():
    patterns = np.array([[100, 30, 0], [0, -0.01, 0.02]])
    m = first_weights({"seed": range(50)}, eta=1e-4, patterns=patterns.tolist())[:, 0]
    np.testing.assert_allclose((m @ patterns.T).mean(axis=0), 0.1, atol=0.02)


def test_patterns_that_are_all_but_equal_get_no_huge_weights():
    assert np.abs(first_weights(eta=0.1, patterns=fan(0, 1e-7))).max() < 0.2


@pytest.mark.parametrize("inputs", [{"d": 3}, {"patterns": ORTHOGONAL}])
def test_jitter_is_the_standard_deviation_of_the_first_weights(inputs):
    m = first_weights({"seed": range(400)}, eta=0.1, m0=0.5, jitter=0.01, **inputs)[:, 0]
    assert m.mean() == pytest.approx(0.5, abs=2e-3)
    assert m.std() == pytest.approx(0.01, rel=0.15)


@pytest.mark.parametrize("jitter", [0, 1e-12, 1e-3])
def test_carry_leaves_the_selective_state_at_its_hopf_point(jitter):
    eta = [1.3, 1.4, 1.42, 1.44, 1.5, 1.7, 1.4]
    settings = {"tau": 1, "patterns": ONE_RADIAN} | ({"jitter": jitter} if jitter else {})
    found = neurosc.sweep(bcm({"eta": eta}, carry="eta", **settings)).summary
    assert found["outcome"].tolist() == ["fixed_point"] * 2 + ["cycle"] * 4 + ["fixed_point"]
    assert (found["stability"] == "stable").all()
    afresh = neurosc.sweep(bcm({"eta": eta[2:6]}, **settings)).summary
    np.testing.assert_allclose(found["period"][2:6], afresh["period"], rtol=2e-6)


@pytest.mark.parametrize(
    ("sweep", "settings"),
    [
        ({"alpha": [0.5, 1.1]}, {"tau": 1, "t_end": 2000}),
        ({"alpha": [0.5, 1.1]}, {"tau": 50, "t_end": 1e5, "rule": "simultaneous"}),
        ({"eta": [1, 1.5]}, {"tau": 1, "t_end": 4000, "patterns": ONE_RADIAN}),
    ],
)
def test_carry_leaves_a_fixed_point_that_was_reached_to_the_last_digit(sweep, settings):
    found = neurosc.sweep(bcm(sweep, carry=next(iter(sweep)), **settings)).summary
    assert found["outcome"].tolist() == ["fixed_point", "cycle"]


def test_only_a_symmetric_start_stays_at_the_saddle():
    neuron = {"tau": 1, "eta": 0.3, "patterns": ORTHOGONAL, "theta0": 1}
    symmetric, near = (row(neurosc.sweep(bcm(m0=m0, **neuron))) for m0 in (0.1, [1, 1 + 1e-10]))
    assert (symmetric["outcome"], symmetric["stability"]) == ("fixed_point", "unstable")
    assert (near["stability"], near["selected"]) == ("stable", 1)


def test_each_carried_leg_gets_fresh_jitter():
    sweep = {"eta": [0.1, 0.2, 0.1, 0.2]}
    result = neurosc.sweep(bcm(sweep, tau=1, carry="eta", jitter=0.01, t_end=1, traces=True))
    added = result.traces["m"][1:, 0] - result.final["m"][:-1]
    assert np.abs(added).min() > 1e-6 and np.diff(np.sort(added)).min() > 1e-6


def test_each_carried_leg_draws_its_own_patterns():
    """Of orthogonal patterns, an iteration changes the weight of the one that was drawn."""
    config = bcm({"eta": [1e-3, 2e-3, 1e-3]}, tau=10, carry="eta", t_end=200, traces=True, **DRAWN)
    first_drawn = np.diff(neurosc.sweep(config).traces["m"][..., 0]) != 0
    for one, other in ((0, 1), (1, 2), (0, 2)):
        assert 0.3 < (first_drawn[one] == first_drawn[other]).mean() < 0.7
