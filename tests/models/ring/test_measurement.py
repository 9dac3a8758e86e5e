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


def is_stable_rest(u, **params):
    rate = oracle.ring_rate(**params)
    if np.abs(rate(0, u)).max() >= 1e-10:
        return False
    return np.linalg.eigvals(oracle.jacobian(lambda u: rate(0, u), u)).real.max() < 0


@pytest.mark.parametrize("t_end", ["auto", 5000])
@pytest.mark.parametrize(
    ("params", "start"),
    [
        ({"N": 40, "alpha": 5, "beta": 1}, {}),
        ({"N": 10, "alpha": 3, "beta": 5}, {"K": 5, "amplitude0": 1}),
    ],
)
def test_a_ring_that_stops_dead_is_a_fixed_point(params, start, t_end):
    result = neurosc.sweep(ring(t_end=t_end, **params, **start))
    assert is_stable_rest(result.final["u"], **params)
    assert (row(result)["outcome"], row(result)["stability"]) == ("fixed_point", "stable")


def test_no_ring_at_a_stable_rest_is_unsettled():
    rng, count = np.random.default_rng(11), 60
    # With round values, the rate of change can come out as exactly 0.
    rings = {"N": rng.integers(5, 101, count), "alpha": rng.integers(6, 17, count) / 2}
    rings["beta"] = rng.choice([0.5, 1, 2, 5], count)
    result = neurosc.sweep(ring({"draw": {"zip": rings}}, t_max=2000))
    resting = [
        is_stable_rest(u[:N], N=N, alpha=alpha, beta=beta)
        for u, N, alpha, beta in zip(result.final["u"], *rings.values(), strict=True)
    ]
    assert sum(resting) >= 30
    assert set(result.summary["outcome"][resting]) == {"fixed_point"}


def test_a_run_stops_soon_after_the_ring_does():
    result = neurosc.simulate(ring(N=5, alpha=1, beta=10, weights={-1: 1}))
    assert row(result)["outcome"] == "fixed_point"
    assert row(result)["t_final"] < 200
    np.testing.assert_allclose(result.traces["u"][-1], result.final["u"], rtol=1e-9)


def test_a_pattern_that_is_coming_to_rest_does_not_creep():
    found = run(N=40, alpha=5, beta=1, t_end=10)
    assert found["outcome"] == "unsettled"
    assert "still changing" in found["reason"]


def test_a_bump_that_can_stand_anywhere_is_marginal():
    hat = {offset: (4 * np.cos(2 * np.pi * offset / 32) - 2) / 32 for offset in range(-15, 17)}
    found = neurosc.sweep(
        ring({"seed": range(12)}, N=32, alpha=0, beta=1, weights=hat, u0="random")
    )
    assert list(found.basins["state"]) == ["static (marginal) K=1"]
    assert all("bump" in reason for reason in found.summary["reason"])


def test_a_competition_that_is_not_over_is_no_mixture():
    settings = {"N": 29, "alpha": 0.9, "beta": 1.55, "u0": "random", "seed": 13}
    assert [run(t_end=t, **settings)["outcome"] for t in (200, "auto")] == ["unsettled", "wave"]


def test_the_peak_is_that_of_the_highest_unit():
    params = {"N": 6, "alpha": 5.7, "beta": 0.391}
    result = neurosc.sweep(ring(K=2, jitter=1e-3, **params))
    period = row(result)["period"]
    times = np.linspace(0, period, 50_001)
    u = oracle.solve(oracle.ring_rate(**params), result.final["u"], period, t_eval=times).y
    assert np.ptp(u.max(axis=1)) > 0.1
    assert row(result)["peak"] == pytest.approx(u.max(), rel=1e-6)


@pytest.mark.parametrize(
    ("start", "note"),
    [
        ({"K": 1}, "the starting wave, K = 1, did not last; "),
        ({"K": 9}, "the starting wave, K = 9, did not last; "),
        ({"K": 1, "amplitude0": 0}, ""),
    ],
)
def test_the_starting_wave_is_the_one_asked_for(start, note):
    found = run(N=10, alpha=0, beta=10, weights={5: 1, -1: 1}, jitter=0.1, **start)
    assert found["reason"] == note + "uniform state"


def test_under_carry_the_starting_wave_is_the_one_carried():
    sweep = {"beta": [1.01, 1.011]}
    found = neurosc.sweep(ring(sweep, N=11, L=2, K=3, alpha=1, carry="beta")).summary
    assert list(found["reason"]) == ["the starting wave, K = 3, did not last", ""]


@pytest.mark.parametrize("extra", [{}, {"noise": 0.3}, {"lyapunov": True}, {"t_end": 900}])
@pytest.mark.parametrize(
    "settings",
    [{"alpha": -1, "activation": "cubic", "amplitude0": 9}, {"alpha": 3, "activation": "linear"}],
)
def test_every_run_of_a_batch_may_diverge(settings, extra):
    found = neurosc.compare_theory(ring({"K": [1, 2]}, N=8, beta=1, **settings, **extra)).summary
    assert set(found["outcome"]) == {"diverged"}


@pytest.mark.parametrize("extra", [{}, {"noise": 0.3}, {"samples": 2}])
def test_a_run_that_ends_just_short_of_overflow_has_a_figure(extra):
    result = neurosc.simulate(ring(N=8, alpha=3, beta=1, activation="linear", t_end=200, **extra))
    assert row(result)["outcome"] == "unsettled"
    assert result.plot().axes
