"""Each result of "Truth, Beauty, and BCM Oscillations", and the verdict on them."""

import numpy as np
import oracle
import pytest
from scipy.optimize import curve_fit
from support import bcm, row

import neurosc


def compare(**settings):
    return row(neurosc.compare_theory(bcm(**settings)))


def test_the_simple_oscillation_has_omega_one_over_tau():
    trace = neurosc.simulate(bcm(eta=1 / 200, tau=50, d=2, m0=0.5001, theta0=1, t_end=2000)).traces
    phase = trace["t"] / 50
    np.testing.assert_allclose(trace["m"] - 0.5, 1e-4 * (np.cos(phase) + np.sin(phase)), atol=1e-7)


@pytest.mark.parametrize("alpha", [0.2, 0.5, 0.9])
def test_a_small_swing_is_the_damped_sine_of_the_formulas(alpha):
    found = compare(
        alpha=alpha, tau=20, d=1.5, m0=1.00001 / 1.5, theta0=1, t_end=200, tolerance=1e-14
    )
    assert found["omega_linear"] == pytest.approx(np.sqrt(6 * alpha - 1 - alpha**2) / 40)
    assert found["g_linear"] == pytest.approx((1 - alpha) / 40)
    if alpha > 0.2:
        assert (found["omega_fit"], found["g_fit"]) == pytest.approx(
            (found["omega_linear"], found["g_linear"]), rel=1e-4
        )
    assert found["verdict"] == "agrees"


def test_regions_are_those_of_the_eigenvalues():
    alphas = [0.01, 0.17, 0.172, 0.999, 1.001, 5.8, 5.9]
    found = neurosc.sweep(bcm({"alpha": alphas}, tau=1, t_end=1)).summary
    for alpha, region in zip(alphas, found["region"], strict=True):
        rate = oracle.bcm_rate(alpha, 1)
        roots = np.linalg.eigvals(oracle.jacobian(lambda y, rate=rate: rate(0, y), np.ones(2)))
        assert region == ("C" if roots.real.max() > 0 else "B" if roots.imag.any() else "A")


def test_theta_0_is_an_initial_value_and_moves_no_fixed_point():
    final = neurosc.sweep(bcm({"theta0": [0, 1.1, 3]}, alpha=0.3, tau=1)).final
    np.testing.assert_allclose([final["m"], final["theta"]], 1, rtol=1e-6)


def test_the_amplitude_comes_from_the_start_and_not_from_m_1():
    config = bcm({"m0": [1.0001, 1.0002]}, alpha=0.8, tau=1, theta0=1, t_end=20, traces=True)
    small, double = np.abs(neurosc.sweep(config).traces["m"] - 1).max(axis=1)
    assert double / small == pytest.approx(2, rel=1e-3)


def test_in_region_a_the_neuron_converges_at_the_slower_rate():
    result = neurosc.compare_theory(bcm(alpha=0.05, tau=1, t_end=200, traces=True, samples=3))
    found, distance = row(result), np.abs(result.traces["m"] - 1)
    assert np.log(distance[1] / distance[2]) / 100 == pytest.approx(found["slow_rate"], rel=0.01)
    assert (found["g_linear"], found["verdict"]) == (pytest.approx(0.475), "outside_validity")
    assert np.isnan(found["omega_fit"])
    assert "overdamped" in found["reason"]


@pytest.mark.parametrize(("alpha", "miss"), [(0.3, -0.22), (0.5, -0.14), (0.9, -0.015)])
def test_the_recipe_misses_omega_as_a_plain_fit_does(alpha, miss):
    config = bcm(alpha=alpha, tau=1000, rule="simultaneous", t_end=5e6, traces=True, samples=50_001)
    result = neurosc.compare_theory(config)
    found, t = row(result), result.traces["t"] / 1000

    def damped_sine(t, omega, g, a, b, offset):
        return offset + np.exp(-g * t) * (a * np.cos(omega * t) + b * np.sin(omega * t))

    guess = (1000 * found["omega"], 1000 * found["g"], -0.1, -0.1, 1)
    omega, g = curve_fit(damped_sine, t, result.traces["m"], guess)[0][:2] / 1000
    assert (found["omega_fit"], found["g_fit"]) == pytest.approx((omega, g), rel=0.01)
    assert found["omega_fit"] / found["omega_linear"] - 1 == pytest.approx(miss, abs=0.01)


def test_the_gap_has_three_parts():
    ode, coarse = (compare(alpha=0.5, tau=10, rule=rule) for rule in ("ode", "simultaneous"))
    for found in (ode, coarse):
        parts = [found[f"omega_gap_{part}"] for part in ("start", "iteration", "measurement")]
        modulus = np.sqrt(0.5) / 10
        assert sum(parts) == pytest.approx((found["omega_fit"] - found["omega_linear"]) / modulus)
        assert abs(parts[0]) > 0.05
        assert abs(parts[2]) < 1e-8
    assert (ode["omega_gap_iteration"], ode["verdict"]) == (0, "agrees")
    assert coarse["omega_gap_iteration"] > 0.01
    assert coarse["verdict"] == "outside_validity"


@pytest.mark.parametrize("rule", ["simultaneous", "theta_first", "weight_first"])
def test_each_iterated_rule_oscillates_from_its_own_hopf_point(rule):
    hopf = compare(alpha=0.5, tau=20, rule=rule)["alpha_hopf"]
    found = neurosc.sweep(bcm({"alpha": [0.99 * hopf, 1.01 * hopf]}, tau=20, rule=rule)).summary
    assert list(found["outcome"]) == ["fixed_point", "cycle"]


def test_the_normal_form_holds_to_its_order():
    near, nearer = (compare(alpha=1 + excess, tau=1) for excess in (0.01, 0.001))
    assert abs(near["period_hopf_error"]) < 1e-3
    assert near["period_hopf_error"] / nearer["period_hopf_error"] == pytest.approx(100, rel=0.1)
    assert nearer["c_max"] - nearer["c_min"] == pytest.approx(4 * np.sqrt(0.001), rel=2e-3)
    assert nearer["verdict"] == "outside_validity"


def test_a_thousand_random_settings():
    rng = np.random.default_rng(1)
    members = {
        "alpha": 10 ** rng.uniform(-2, 0.8, 1000),
        "tau": 10 ** rng.uniform(0.5, 3.5, 1000),
        "d": rng.uniform(0.3, 2, 1000),
        "rule": rng.choice(["ode", "simultaneous", "theta_first", "weight_first"], 1000),
        "decay": rng.choice(["euler", "exp"], 1000),
    }
    found = neurosc.compare_theory(bcm({"draw": {"zip": members}})).summary
    assert (found["verdict"] == "disagrees").mean() <= 0.01
    assert (found["verdict"] == "agrees").mean() > 0.15
    assert np.nanmax(np.abs(found["period_exact_error"][found["outcome"] == "cycle"])) < 1e-6
