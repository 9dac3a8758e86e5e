import numpy as np
import oracle
import pytest
from support import RING, ring, row, wave_settings

import neurosc


def run(**settings):
    return row(neurosc.sweep(ring(**settings)))


@pytest.mark.parametrize("wave", [wave for wave in RING["waves"] if wave["stable"]])
def test_stable_reference_waves_by_default(wave):
    found = run(**wave_settings(wave))
    assert (found["outcome"], found["stability"]) == ("wave", "stable")
    assert (found["wavenumber"], found["direction"]) == (wave["K"], wave["direction"])
    assert found["period"] == pytest.approx(wave["period"], rel=1e-6)
    assert found["peak"] == pytest.approx(wave["peak_u"], rel=1e-6)
    assert found["amplitude"] == pytest.approx(wave["first_harmonic_u"], rel=1e-6)
    assert found["floquet"] == pytest.approx(wave["floquet_max"], abs=1e-4)
    assert found["purity"] == pytest.approx(1, abs=1e-9)
    assert found["uncertainty"] <= 1e-6


@pytest.mark.parametrize("wave", [wave for wave in RING["waves"] if not wave["stable"]])
def test_an_unstable_wave_is_never_shown_as_stable(wave):
    result = neurosc.simulate(ring(**wave_settings(wave)))
    found = row(result)
    if found["outcome"] == "wave" and found["period"] == pytest.approx(wave["period"], rel=1e-5):
        assert found["stability"] == "unstable"
        assert "wave (unstable)" in str(result)
    else:
        assert found["wavenumber"] != wave["K"] or found["reason"]


def test_the_counterexample_gives_way_and_says_so():
    found = run(N=11, L=2, K=3, alpha=1, beta=1.01)
    assert (found["wavenumber"], found["reason"]) == (2, "the starting wave, K = 3, did not last")


def test_a_symmetric_start_stays_on_an_unstable_wave_and_says_so():
    result = neurosc.sweep(ring(N=10, K=2, alpha=5, beta=0.5))
    found = row(result)
    assert (found["outcome"], found["stability"]) == ("wave", "unstable")
    exact = oracle.ring_multipliers(result.final["u"], found["period"], 0.5, 1e-5, N=10, alpha=5)
    assert found["floquet"] == pytest.approx(abs(exact[0]), abs=1e-4)


def test_an_irregular_mixture_is_mixed():
    assert run(N=13, L=2, K=6, alpha=0.857781, beta=1.746366)["outcome"] == "mixed"


def test_k_and_n_minus_k_are_one_wave():
    first, second = (run(N=9, K=K, alpha=1.2, beta=1) for K in (2, 7))
    assert (second["wavenumber"], second["direction"]) == (2, 1)
    assert second["period"] == pytest.approx(first["period"], rel=1e-6)


@pytest.mark.parametrize(
    ("settings", "outcome", "reason"),
    [
        ({"N": 8, "alpha": 1, "beta": 0.9}, "fixed_point", "at rest"),
        ({"N": 8, "alpha": 1.5, "beta": 1, "K": 0}, "fixed_point", "uniform"),
        ({"N": 8, "alpha": 1.5, "beta": 1, "K": 4}, "fixed_point", "alternating"),
        ({"N": 9, "L": 2, "alpha": 1.2, "beta": 1, "K": 3}, "fixed_point", "no frequency"),
        ({"N": 10, "alpha": 4, "beta": 2}, "fixed_point", "pinned"),
        ({"N": 11, "L": 2, "K": 3, "alpha": 1.2, "beta": 1.1 / 1.2, "jitter": 1e-4}, "mixed", ""),
        ({"N": 60, "alpha": 1.5, "beta": 2, "jitter": 0.3, "t_max": 3000}, "unsettled", "drift"),
        ({"N": 8, "alpha": 1, "beta": 1, "t_max": 500}, "unsettled", "onset"),
        ({"N": 8, "alpha": 1, "beta": 1.01, "amplitude0": 1e-3, "t_end": 50}, "unsettled", "t_end"),
        ({"N": 8, "alpha": 1, "beta": 1.01, "activation": "linear"}, "unsettled", "grows"),
        (
            {"N": 8, "alpha": -1, "beta": 1, "activation": "cubic", "amplitude0": 9},
            "diverged",
            "t = ",
        ),
    ],
)
def test_outcomes_away_from_the_simple_case(settings, outcome, reason):
    found = run(**settings)
    assert found["outcome"] == outcome
    assert reason in found["reason"]
    assert np.isnan(found["period"]) or outcome in ("unsettled", "mixed")


@pytest.mark.parametrize(
    ("settings", "stability"),
    [
        ({"N": 8, "alpha": 1, "beta": 0.9}, "stable"),
        ({"N": 8, "alpha": 1, "beta": 1.1, "amplitude0": 0}, "unstable"),
        ({"N": 10, "alpha": 4, "beta": 2}, "stable"),
    ],
)
def test_fixed_points_are_fixed_and_their_stability_is_the_jacobians(settings, stability):
    result = neurosc.sweep(ring(**settings))
    rate = oracle.ring_rate(**{name: settings[name] for name in ("N", "alpha", "beta")})
    u = result.final["u"]
    assert np.abs(rate(0, u)).max() < 1e-6
    growth = np.linalg.eigvals(oracle.jacobian(lambda u: rate(0, u), u)).real.max()
    assert row(result)["stability"] == stability == ("stable" if growth < 0 else "unstable")


def test_a_wave_caught_twice_in_one_phase_is_no_fixed_point():
    seeds = [156, 875, 2244, 2373, 3613, 5744]
    found = neurosc.sweep(ring({"seed": seeds}, N=10, alpha=1.2, beta=1, u0="random")).summary
    assert set(found["outcome"]) == {"wave"}


@pytest.mark.parametrize("N", [16, 24, 32])
def test_slow_convergence_is_right_or_unsettled(N):
    """Unequal domains fade at 1 − floquet = 0.027, 9e-4 and 2.5e-5 a period."""
    settings = {"N": N, "alpha": 1.5, "beta": 2}
    found, exact = run(jitter=0.2, **settings), row(neurosc.orbits(ring(**settings)))
    assert found["outcome"] == ("wave" if N == 16 else "unsettled")
    error = max(abs(found[name] / exact[name] - 1) for name in ("period", "amplitude", "peak"))
    assert error <= found["uncertainty"]


def test_running_on_into_round_off_changes_no_answer():
    grid = {"alpha": np.linspace(1, 1.8, 12), "beta": np.linspace(1.3, 3, 12)}
    auto, long = (neurosc.sweep(ring(grid, N=15, L=2, t_end=t)).summary for t in ("auto", 400))
    assert set(zip(long["outcome"].flat, long["reason"].flat, strict=True)) == {("wave", "")}
    np.testing.assert_allclose(long["period"], auto["period"], rtol=1e-6)


def test_without_multipliers_there_is_no_stability():
    found = run(N=7, alpha=1.2, beta=1, multipliers=False)
    assert (found["outcome"], found["stability"], np.isnan(found["floquet"])) == ("wave", "", True)
