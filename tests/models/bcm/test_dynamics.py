import numpy as np
import oracle
import pytest
from support import BCM, bcm, bcm_settings, row

import neurosc


@pytest.mark.parametrize("case", BCM["trajectory"]["cases"])
def test_reference_trajectories(case):
    start = {
        "m0": case["m0"],
        "theta0": case["theta0"],
        "t_end": case.get("t") or case["iterations"],
    }
    final = neurosc.sweep(bcm(**bcm_settings(case), **start, tolerance=1e-13)).final
    assert final["m"] == pytest.approx(case["m"], rel=1e-8, abs=0)
    assert final["theta"] == pytest.approx(case["theta"], rel=1e-8, abs=0)


@pytest.mark.parametrize("decay", ["euler", "exp"])
@pytest.mark.parametrize("rule", ["simultaneous", "theta_first", "weight_first"])
def test_every_iterate_against_a_plain_loop(rule, decay):
    config = bcm(eta=0.02, tau=10, d=1.5, rule=rule, decay=decay, t_end=200)
    b, states = 0.1 if decay == "euler" else 1 - np.exp(-0.1), [(1 / 1.8, 1.1)]
    for _ in range(200):
        states.append(oracle.bcm_iterate(*states[-1], 0.02, b, 1.5, rule))
    traces = neurosc.simulate(config).traces
    assert traces["t"].tolist() == list(range(201))
    np.testing.assert_allclose(np.column_stack([traces["m"], traces["theta"]]), states, rtol=1e-12)


def test_only_alpha_matters_and_negative_input_mirrors():
    plain = neurosc.sweep(bcm(alpha=0.7, tau=1, t_end=5)).final
    scaled = neurosc.sweep(bcm(eta=0.7 / 400, tau=100, d=-2, t_end=500)).final
    assert -2 * scaled["m"] == pytest.approx(plain["m"])
    assert scaled["theta"] == pytest.approx(plain["theta"])


@pytest.mark.parametrize("tolerance", ["auto", 1e-2])
def test_c_never_changes_sign(tolerance):
    config = bcm({"alpha": [2, 2.5, 3]}, tau=1, t_end=300, tolerance=tolerance, traces=True)
    m = neurosc.sweep(config).traces["m"]
    assert 0 < m.min() < 1e-30


@pytest.mark.parametrize(("alpha", "time", "within"), [(4, 8.458, 5e-4), (5, 20.05, 5e-3)])
def test_blow_up_and_its_time(alpha, time, within):
    found = row(neurosc.sweep(bcm(alpha=alpha, tau=10)))
    assert found["outcome"] == "diverged"
    assert found["t_final"] / 10 == pytest.approx(time, abs=within)


def test_an_iterated_rule_overflows_at_the_right_iteration():
    state, count = (1 / 1.2, 1.1), 0
    while np.isfinite(state := oracle.bcm_iterate(*state, 3.0, 0.5, 1, "simultaneous")).all():
        count += 1
    found = row(neurosc.sweep(bcm(eta=3, tau=2, rule="simultaneous")))
    assert (found["outcome"], found["t_final"]) == ("diverged", count)
