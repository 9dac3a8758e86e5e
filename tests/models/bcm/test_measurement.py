import re

import numpy as np
import oracle
import pytest
from support import BCM, bcm, bcm_settings, row

import neurosc

RATES = ("omega", "g", "slow_rate")


def run(**settings):
    return row(neurosc.sweep(bcm(**settings)))


@pytest.mark.parametrize("case", BCM["linear"]["cases"] + BCM["map"]["cases"])
def test_reference_rates_measured_and_predicted(case):
    found = row(neurosc.compare_theory(bcm(**bcm_settings(case))))
    modulus, theory = (
        np.hypot(case["omega"], case["slow_rate"]),
        "map" if "order" in case else "linear",
    )
    for rate in RATES:
        assert found[rate] == pytest.approx(case[rate], abs=1e-5 * modulus)
        assert found[f"{rate}_{theory}"] == pytest.approx(case[rate], abs=1e-9 * modulus)
    assert found["alpha_hopf"] == pytest.approx(case.get("a_hopf", 1))
    if "region" in case:
        assert found["region"] == case["region"].replace("hopf", "C")[0]


@pytest.mark.parametrize("case", [case for case in BCM["cycle"]["cases"] if case["a"] <= 2])
def test_reference_cycles_by_simulation(case):
    found = run(alpha=case["a"], tau=7, d=0.5)
    assert (found["outcome"], found["stability"]) == ("cycle", "stable")
    assert found["period"] / 7 == pytest.approx(case["period_over_tau"], rel=1e-6)
    assert found["c_min"] == pytest.approx(case["c_min"], rel=1e-6)
    assert found["c_max"] == pytest.approx(case["c_max"], rel=1e-6)


@pytest.mark.parametrize(("rule", "tau"), [("simultaneous", 500), ("theta_first", 8)])
def test_the_cycle_of_an_iterated_rule(rule, tau):
    found, state = run(alpha=1.25, tau=tau, rule=rule), (1 / 1.2, 1.1)
    c = [
        (state := oracle.bcm_iterate(*state, 1.25 / tau, 1 / tau, 1, rule))[0]
        for _ in range(400_000)
    ]
    c = np.array(c[100_000:])
    up = np.flatnonzero((c[:-1] < 1) & (c[1:] >= 1))
    times = up + (1 - c[up]) / (c[up + 1] - c[up])
    assert found["outcome"] == "cycle"
    assert found["period"] == pytest.approx(np.polyfit(range(len(up)), times, 1)[0], rel=1e-6)
    assert (found["c_min"], found["c_max"]) == pytest.approx((c.min(), c.max()), rel=1e-6)


@pytest.mark.parametrize("rule", ["simultaneous", "theta_first"])
def test_a_cycle_that_attracts_is_stable_however_coarse_or_long(rule):
    found = neurosc.sweep(bcm({"alpha": np.linspace(1.2, 1.5, 101)}, tau=10, rule=rule)).summary
    assert set(found["stability"][found["outcome"] == "cycle"]) == {"stable"}


@pytest.mark.parametrize(
    ("rule", "alpha"), [("simultaneous", 0.85), ("theta_first", 1.27), ("weight_first", 1.27)]
)
def test_the_multiplier_of_a_coarse_cycle_is_its_second_lyapunov_exponent(rule, alpha):
    result = neurosc.sweep(bcm(alpha=alpha, tau=5, rule=rule))
    state, frame, growth = np.array([result.final["m"], result.final["theta"]]), np.eye(2), []

    def step(state):
        return np.array(oracle.bcm_iterate(*state, alpha / 5, 1 / 5, 1, rule))

    for _ in range(4000):
        frame, stretch = np.linalg.qr(oracle.jacobian(step, state) @ frame)
        state = step(state)
        growth.append(np.log(abs(stretch[1, 1])))
    exponent = np.average(growth[2000:], weights=np.hanning(2000) ** 2)
    assert row(result)["floquet"] == pytest.approx(
        np.exp(exponent * row(result)["period"]), rel=1e-4
    )


def test_a_fine_iterated_cycle_has_the_multiplier_of_the_ode():
    ode, iterated = (run(alpha=1.1, tau=1e4, rule=rule) for rule in ("ode", "simultaneous"))
    assert iterated["floquet"] == pytest.approx(ode["floquet"], rel=2e-3)


@pytest.mark.parametrize("alpha", [1e-3, 0.1, 0.5, 0.99])
def test_a_fixed_point_is_reached_to_the_promise(alpha):
    result = neurosc.sweep(bcm(alpha=alpha, tau=3, d=2))
    assert (row(result)["outcome"], row(result)["stability"]) == ("fixed_point", "stable")
    assert (result.final["m"], result.final["theta"]) == pytest.approx((0.5, 1), rel=1e-6)


def test_a_trough_is_no_fixed_point_and_the_neuron_wakes_when_predicted():
    found = run(alpha=2, tau=1, t_end=3000)
    assert found["outcome"] == "unsettled"
    waking = float(re.search(r"wakes at about t = (\S+)", found["reason"])[1])
    trace = neurosc.simulate(bcm(alpha=2, tau=1, t_end=1.5 * waking, samples=30_000)).traces
    awake = trace["t"][(trace["t"] > 3000) & (trace["m"] > 0.1)]
    assert awake[0] == pytest.approx(waking, rel=0.01)


@pytest.mark.parametrize(
    ("settings", "outcome", "stability", "reason"),
    [
        ({"alpha": 2.5}, "unsettled", "", "trough"),
        ({"alpha": 3.9}, "unsettled", "", "trough"),
        ({"eta": 0.1, "tau": 10 / 0.49, "d": 0.7}, "unsettled", "marginal", "Hopf"),
        ({"alpha": 0.5, "m0": 0}, "fixed_point", "unstable", "stays 0"),
        ({"alpha": 0.5, "m0": -1}, "unsettled", "", "negative"),
        ({"alpha": 0.5, "theta0": 0}, "fixed_point", "stable", ""),
        ({"alpha": 1.5, "m0": 1, "theta0": 1}, "fixed_point", "unstable", ""),
    ],
)
def test_outcomes_at_the_edges(settings, outcome, stability, reason):
    found = run(**{"tau": 1} | settings)
    assert (found["outcome"], found["stability"]) == (outcome, stability)
    assert reason in found["reason"]
