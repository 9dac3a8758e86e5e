"""Numbers without a closed form are from scipy, by benchmarks/attractors_reference.py."""

import numpy as np
import pytest
from support import bcm, custom, row

import neurosc

MAP = {"rule": "simultaneous"}
CIRCLE = "dx/dt = k*((1 - x**2 - y**2)*x - y); dy/dt = k*((1 - x**2 - y**2)*y + x)"
BAUTIN = (
    "s = x**2 + y**2; growth = gain + s - s**2; "
    "dx/dt = growth*x - (1 + s)*y; dy/dt = growth*y + (1 + s)*x"
)
CUSP = "dx/dt = r + x - x**3"
LOGISTIC = "dx/dt = r*x*(1 - x) - x"
POL = "dx/dt = v; dv/dt = damping*(1 - x**2)*v - x + A*sin(w*t)"


def reach(lines, params, **initial):
    config = custom(lines.replace("; ", "\n"), params=params, initial=initial)
    return row(neurosc.sweep(config))


def check(found, attractor, **numbers):
    assert found["attractor"] == attractor, found["reason"]
    assert {name: found[name] for name in numbers} == pytest.approx(numbers, rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("k", [1e-7, 1, 1e6])
def test_the_unit_of_time_needs_no_setting(k):
    found = reach(CIRCLE, {"k": k}, x=0.1)
    check(found, "periodic", x_min=-1, x_max=1, x_mean=0, floquet=np.exp(-4 * np.pi))
    assert found["period"] * k == pytest.approx(2 * np.pi, rel=1e-8)


def test_spikes_in_milliseconds():
    lines = (
        "20*dV/dt = I - 2*(V + 60) - 8*w*(V + 84) - 2*(1 + tanh((V + 1.2)/18))*(V - 120); "
        "dw/dt = ((1 + tanh((V - 12)/17.4))/2 - w)*cosh((V - 12)/34.8)/15"
    )
    check(
        reach(lines, {"I": 39.97}, V=-50, w=0),
        "periodic",
        period=2157.03527,
        V_max=30.1340094,
        V_mean=-29.2452601,
    )


def test_a_clock_in_hours():
    lines = "dx/dt = 1/(1 + z**12) - k*x; dy/dt = x - k*y; dz/dt = y - k*z"
    check(
        reach(lines, {"k": 0.15}, x=0.1, y=0.2, z=2),
        "periodic",
        period=28.373325,
        z_max=2.64868915,
        z_mean=2.02201334,
    )


def test_the_period_of_a_burst_spans_all_its_spikes():
    lines = "dx/dt = y - x**3 + 3*x**2 - z + 3; dy/dt = 1 - 5*x**2 - y; dz/dt = r*(4*(x + 1.6) - z)"
    check(
        reach(lines, {"r": 5e-4}, x=-1, y=-5, z=2),
        "periodic",
        period=886.6995,
        x_max=1.7966282,
        x_mean=-0.865847811,
    )


def test_three_switches_in_a_loop():
    lines = (
        "off(u) = 1 if u < 0.5 else 0; dx/dt = off(z) - x; dy/dt = off(x) - y; dz/dt = off(y) - z"
    )
    golden = (1 + 5**0.5) / 2
    numbers = {"period": 6 * np.log(golden), "x_max": golden / 2, "x_mean": 0.5}
    check(reach(lines, {}, x=0.9, y=0.1, z=0.3), "periodic", **numbers)


def test_a_map_at_rest_and_taking_turns():
    check(reach(LOGISTIC, MAP | {"r": 2.9}, x=0.3), "fixed_point", x_mean=1 - 1 / 2.9)
    r = 3.4
    high = (r + 1 + ((r - 3) * (r + 1)) ** 0.5) / (2 * r)
    found = reach(LOGISTIC, MAP | {"r": r}, x=0.3)
    check(found, "periodic", period=2, x_max=high, floquet=abs(4 + 2 * r - r * r))


def test_the_tent_map_stretches_by_its_slope():
    found = reach("dx/dt = 1.9*min(x, 1 - x) - x", MAP, x=0.3)
    check(found, "chaos", lyapunov_exponent=np.log(1.9))


def test_a_forced_spring_follows_its_forcing():
    found = reach("dx/dt = v; dv/dt = -x - 0.2*v + sin(2*t)", {}, x=1)
    numbers = {"period": np.pi, "x_max": 1 / np.hypot(3, 0.4), "lyapunov_exponent": -0.1}
    check(found, "periodic", rotation=1, **numbers)


def test_an_oscillator_locks_to_every_third_push():
    found = reach(POL, {"damping": 1, "A": 2, "w": 2.8}, x=1)
    check(found, "periodic", rotation=1 / 3, period=6.73198426, x_max=2.01639433)


def test_two_clocks_with_no_common_period_are_a_torus():
    second = CIRCLE.replace("x", "u").replace("y", "v").replace("k", "sqrt(2)")
    found = reach(f"{CIRCLE}; {second}", {"k": 1}, x=0.5, u=0.3)
    check(found, "torus", x_max=1, u_min=-1)
    assert abs(found["lyapunov_second"]) <= found["lyapunov_second_uncertainty"] < 1e-4


def test_a_torus_that_attracts_strongly():
    params = {"damping": 2.657048532158698, "A": 0.6634593844565427, "w": 1.744657201045897}
    check(reach(POL, params, x=1), "torus")


def test_a_torus_with_a_slow_beat():
    params = {"N": 13, "L": 2, "alpha": 1.4846318333969686, "beta": 1.3295700592878594}
    start = [0.71, 0.47, 2.5, -0.11, -0.61, -0.09, -2.44, 0.78, -1.25, -0.59, -2.07, -1.8, 0.45]
    config = {"model": "ring", "params": params, "initial": {"u0": start}}
    check(row(neurosc.sweep(config)), "torus")


@pytest.mark.parametrize(
    ("r", "x"), [(3.8284108455929258, 0.8441846009038433), (3.8283592755149485, 0.8693395764208566)]
)
def test_chaos_that_all_but_repeats_for_most_of_the_time(r, x):
    """Just before the cycle of three is born, at r = 1 + √8."""
    check(reach(LOGISTIC, MAP | {"r": r}, x=x), "chaos")


@pytest.mark.parametrize(
    ("eta", "tau", "m0", "theta0", "period"),
    [
        (0.06745186254357981, 30.70588636052929, 0.7344317137, 1.2712084252, 6819107.4),
        (0.34939589409341015, 5.994935127441131, 1.3461162565, 0.7593917559, 2561983.9),
    ],
)
def test_a_cycle_with_so_long_a_trough_that_few_fit_in_a_run(eta, tau, m0, theta0, period):
    found = row(neurosc.sweep(bcm(eta=eta, tau=tau, m0=m0, theta0=theta0)))
    check(found, "periodic", period=period)


@pytest.mark.parametrize("gain", [-0.1, -0.2499])
def test_either_side_of_an_unstable_cycle(gain):
    inner, outer = 0.5 + np.array([-1, 1]) * (0.25 + gain) ** 0.5
    inside, outside = (reach(BAUTIN, {"gain": gain}, x=inner**0.5 + d) for d in (-1e-7, 1e-7))
    check(inside, "fixed_point", x_max=0)
    check(outside, "periodic", x_max=outer**0.5, period=2 * np.pi / (1 + outer))


def test_the_ghost_of_a_cycle_is_passed():
    check(reach(BAUTIN, {"gain": -0.25 - 1e-6}, x=1), "fixed_point", x_max=0)


@pytest.mark.parametrize(("beyond", "aside"), [(1e-9, -0.4), (-1e-8, 1e-4), (-1e-8, 5e-5)])
def test_a_fold_holds_only_the_runs_that_it_attracts(beyond, aside):
    """Before it, the two fixed points are 7.6e-5 to either side of where they will meet."""
    r = 2 / 27**0.5 + beyond
    low, _, high = np.sort(np.roots([-1, 0, 1, r]).real)
    found = reach(CUSP, {"r": r}, x=aside - 3**-0.5)
    check(found, "fixed_point", x_mean=low if aside == 5e-5 else high)


@pytest.mark.parametrize(("rare", "x", "y"), [(1e-40, 0, 1), (0, 1, 0)])
def test_a_rare_invader_takes_over_unless_it_is_absent(rare, x, y):
    found = reach("dx/dt = x*(1 - x - 2*y); dy/dt = y*(1 - y - x/2)", {}, x=0.5, y=rare)
    check(found, "fixed_point", x_mean=x, y_mean=y)


def test_a_rare_invader_takes_over_from_a_cycle():
    found = reach(f"{CIRCLE}; du/dt = u*(1 - u)/10", {"k": 1}, x=0.5, u=1e-40)
    check(found, "periodic", u_mean=1, period=2 * np.pi)


def test_a_heteroclinic_cycle_ends_on_none_of_its_saddles():
    """May and Leonard's three species take turns, ever more slowly."""
    lines = (
        "f(a, b, c) = a*(1 - a - 0.8*b - 1.3*c); "
        "dx/dt = f(x, y, z); dy/dt = f(y, z, x); dz/dt = f(z, x, y)"
    )
    found = reach(lines, {}, x=0.5, y=0.2, z=0.1)
    assert (found["outcome"], found["uncertainty"]) == ("unsettled", 1)
    assert "heteroclinic" in found["reason"]


def test_the_error_of_the_steps_makes_no_cycle_of_a_heteroclinic_one():
    """In an array, an element far below the others is not followed accurately."""
    lines = "du[i]/dt = u[i]*(1 - u[i] - 0.8*u[i + 1] - 1.3*u[i + 2])"
    assert reach(lines, {"N": 3}, u=[0.5, 0.2, 0.1])["outcome"] == "unsettled"
