import numpy as np
import pytest
from support import custom, ring, row

import neurosc

LORENZ = """
dx/dt = 10*(y - x)
dy/dt = x*(28 - z) - y
dz/dt = x*y - 8/3*z
"""
LORENZ_EXPONENT = 0.9056


def lorenz(**run):
    return row(neurosc.sweep(custom(LORENZ, initial={"x": 1, "y": 1, "z": 1}, run=run)))


def test_chaos_gets_its_exponent_unasked():
    found = lorenz()
    assert found["attractor"] == "chaos"
    assert abs(found["lyapunov_exponent"] - LORENZ_EXPONENT) <= found["lyapunov_uncertainty"] < 0.14
    assert found["lyapunov_second"] == 0


def test_a_longer_estimate_narrows_the_uncertainty():
    usual, longer = lorenz(lyapunov=True), lorenz(lyapunov=True, lyapunov_time=30_000)
    for found, bound in ((usual, 0.03), (longer, 0.005)):
        miss = abs(found["lyapunov_exponent"] - LORENZ_EXPONENT)
        assert miss <= found["lyapunov_uncertainty"] < bound
    assert longer["lyapunov_uncertainty"] < usual["lyapunov_uncertainty"] / 2


def test_both_exponents_of_the_henon_map():
    """They add up to the log of the map's determinant."""
    lines = "dx/dt = 1 - 1.4*x**2 + y - x\ndy/dt = 0.3*x - y"
    config = custom(lines, params={"rule": "simultaneous"}, run={"lyapunov": True})
    found = row(neurosc.sweep(config))
    assert abs(found["lyapunov_exponent"] - 0.41922) <= found["lyapunov_uncertainty"] < 0.013
    assert found["lyapunov_exponent"] + found["lyapunov_second"] == pytest.approx(-1.2039728)


def test_a_ring_can_be_chaotic():
    """Two nearby Runge-Kutta runs move apart at the rate 0.0099 ± 0.0007."""
    found = row(neurosc.sweep(ring(N=12, L=3, alpha=0.4, beta=8.9, u0="sin(i**2 + 1)")))
    assert (found["outcome"], found["attractor"]) == ("mixed", "chaos")
    assert abs(found["lyapunov_exponent"] - 0.0099) <= found["lyapunov_uncertainty"] < 0.005


def test_a_spiral_into_rest_gets_no_exponent_of_zero():
    config = custom("dx/dt = v\ndv/dt = -x - v/100", initial={"x": 1}, run={"t_end": 900})
    found = row(neurosc.sweep(config))
    assert found["outcome"] == "unsettled"
    assert np.isnan(found["lyapunov_exponent"])
