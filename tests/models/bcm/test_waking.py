"""Neurons that fall silent: for a while, or for ever."""

import numpy as np
import oracle
import pytest
from scipy.integrate import solve_ivp
from support import bcm, row

import neurosc

ORTHOGONAL = [[1, 0], [0, 1]]
ITERATED = {"tau": 10, "eta": 0.01, "rule": "simultaneous", "t_max": 1e7}


@pytest.mark.parametrize(
    "settings",
    [
        {"tau": 1, "eta": 0.5, "patterns": ORTHOGONAL, "m0": [-0.1, -0.1]},
        {"tau": 1, "eta": 0.5, "patterns": ORTHOGONAL, "m0": [-0.1, 0]},
        ITERATED | {"patterns": ORTHOGONAL, "m0": -0.1},
        ITERATED | {"patterns": ORTHOGONAL, "m0": -0.1, "presentation": "random"},
        {"tau": 1, "eta": 0.9, "m0": -0.1, "theta0": 1000},  # c underflows to 0
        ITERATED | {"m0": -0.1, "t_end": 100},
    ],
)
def test_a_neuron_that_never_wakes_says_so(settings):
    found = row(neurosc.sweep(bcm(**settings)))
    assert found["outcome"] == "unsettled"
    assert "never wakes" in found["reason"] and "trough" not in found["reason"]


@pytest.mark.parametrize(
    ("angle", "c0", "wakes"),
    [
        (1.0, [-5e-4, -1e-4], True),
        (1.4, [-5e-4, -4e-4], False),
        (1.4, [-5e-4, -2e-5], True),
        (2.0, [-5e-4, 2e-5], False),
        (2.0, [-5e-4, 4e-4], True),
    ],
)
def test_the_signs_of_the_responses_do_not_decide_who_wakes(angle, c0, wakes):
    patterns = [[1, 0], [np.cos(angle), np.sin(angle)]]
    m0 = np.linalg.solve(patterns, c0).tolist()
    rate = oracle.bcm_rate(0.5, 1, patterns, [0.5, 0.5])

    def awake(t, y):
        return y[-1] - 1

    awake.terminal = True
    exact = solve_ivp(rate, (0, 1e6), [*m0, 0], "LSODA", rtol=1e-8, atol=1e-14, events=awake)
    assert bool(exact.t_events[0].size) == wakes
    found = row(neurosc.sweep(bcm(tau=1, eta=0.5, patterns=patterns, m0=m0, theta0=0)))
    assert found["outcome"] == ("fixed_point" if wakes else "unsettled")
    assert ("never wakes" in found["reason"]) != wakes


def test_a_tiny_positive_response_is_a_trough():
    neuron = bcm(tau=1, eta=0.5, patterns=ORTHOGONAL, m0=[-1e-9, 1e-20])
    assert "trough" in row(neurosc.sweep(neuron))["reason"]


def test_an_iteration_that_lands_on_zero_promises_no_waking():
    found = row(neurosc.sweep(bcm(tau=4, eta=0.5, m0=0.5, theta0=2.5, rule="simultaneous")))
    assert "never leaves" in found["reason"]


def test_a_silent_neuron_stays_silent_under_drawn_patterns():
    found = row(neurosc.sweep(bcm(patterns=ORTHOGONAL, m0=0, presentation="random", **ITERATED)))
    assert (found["outcome"], found["stability"]) == ("fixed_point", "unstable")
