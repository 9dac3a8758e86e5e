"""A batch may lose all its rows, at any stage and on any path."""

import numpy as np
import pytest
from support import bcm, row

import neurosc

PATTERNS = {"patterns": [[1, 0], [0, 1]]}
DRAWN = PATTERNS | {"rule": "simultaneous", "presentation": "random"}
NEURONS = {
    "ode": {},
    "iterated": {"rule": "theta_first"},
    "patterns": PATTERNS,
    "iterated patterns": PATTERNS | {"rule": "weight_first"},
    "drawn": DRAWN,
}


def test_a_run_with_drawn_patterns_diverges(command):
    found = row(neurosc.simulate(bcm(tau=100, eta=0.1, **DRAWN), output="run.h5"))
    assert found["outcome"] == "diverged"
    assert "diverged" in command("show", "run.h5").stdout


@pytest.mark.parametrize("name", NEURONS)
@pytest.mark.parametrize("run", [{}, {"t_end": 5000, "m0": 1e6}], ids=["auto", "at once"])
def test_every_row_diverges(name, run):
    settings = {"tau": 100, "m0": 3, "traces": True, "lyapunov": name != "drawn"} | run
    result = neurosc.compare_theory(bcm({"eta": [0.1, 0.2]}, **settings, **NEURONS[name]))
    assert (result.summary["outcome"] == "diverged").all()
    assert np.isnan(result.summary["period"]).all()
    result.plot()


def test_a_run_that_diverges_late_keeps_no_earlier_averages():
    """It is still in its trough when it is first averaged, at 4000 τ."""
    found = row(neurosc.sweep(bcm(tau=100, eta=0.1, m0=[3e-5, 0], theta0=0, **DRAWN)))
    assert found["outcome"] == "diverged" and found["t_final"] > 4e5
    assert np.isnan([found[name] for name in ("response", "theta_mean", "theta_sd")]).all()
