import numpy as np
import oracle
import pytest
from scipy.linalg import solve_continuous_lyapunov
from support import ring, row

import neurosc


@pytest.mark.parametrize("wiring", [{"L": 2}, {"weights": {-1: -0.4, 2: 0.2}}])
def test_each_mode_has_the_ornstein_uhlenbeck_variance(wiring):
    N, alpha, beta, sigma = 8, 0.5, 0.8, 0.3
    settings = {
        "N": N,
        "alpha": alpha,
        "beta": beta,
        "noise": sigma,
        "tau": 2,
        "activation": "linear",
    }
    ends = neurosc.sweep(
        ring({"seed": range(20_000)}, t_end=100, measure=False, **settings, **wiring)
    )
    A = beta * oracle.weight_matrix(N, alpha, **wiring) - np.eye(N)
    covariance = solve_continuous_lyapunov(A, -(sigma**2) * np.eye(N))
    power = np.abs(np.fft.rfft(ends.final["u"])) ** 2 / N
    errors = power.std(axis=0) / np.sqrt(len(power))
    assert (np.abs(power.mean(axis=0) - np.fft.rfft(covariance[0]).real) < 4 * errors).all()

    found = row(neurosc.compare_theory(ring(**settings, **wiring)))
    assert found["outcome"] == "fixed_point"
    assert found["rms_linear"] == pytest.approx(np.sqrt(covariance[0, 0]))
    assert found["rms"] == pytest.approx(found["rms_linear"], rel=0.03)


def test_a_noisy_wave_is_a_wave_with_honest_errors():
    settings = {"N": 10, "K": 2, "alpha": 1, "beta": 1.5}
    found = neurosc.sweep(ring({"seed": range(40)}, noise=0.02, **settings)).summary
    assert set(found["outcome"]) == {"wave"}
    assert set(zip(found["wavenumber"], found["direction"], strict=True)) == {(2, 1)}
    for name in ("period", "amplitude"):
        assert found[name].std() == pytest.approx(found[f"{name}_standard_error"].mean(), rel=0.35)
        assert found[name].mean() == pytest.approx(
            row(neurosc.sweep(ring(**settings)))[name], rel=3e-3
        )


def test_strong_noise_leaves_no_wave():
    found = row(neurosc.sweep(ring(N=10, K=2, alpha=1, beta=1.5, noise=0.5)))
    assert (found["outcome"], np.isnan(found["period"])) == ("mixed", True)


def test_faint_noise_leaves_period_and_amplitude_as_they_were():
    rng, count = np.random.default_rng(12), 24
    N, alpha = rng.integers(3, 13, count), rng.uniform(0.5, 2.5, count)
    beta = (1 + 10 ** rng.uniform(-1, 0.5, count)) / alpha
    rings = {"N": N, "alpha": alpha, "beta": beta, "K": rng.integers(1, (N + 1) // 2)}
    quiet, noisy = (
        neurosc.sweep(ring({"draw": {"zip": rings}}, noise=noise)).summary for noise in (0, 1e-6)
    )
    waves = (quiet["outcome"] == "wave") & (quiet["stability"] == "stable")
    assert waves.sum() >= 20
    assert set(noisy["outcome"][waves]) == {"wave"}
    for name in ("period", "amplitude"):
        np.testing.assert_allclose(noisy[name][waves], quiet[name][waves], rtol=1e-5)


@pytest.mark.parametrize("t_end", ["auto", 60_000])
def test_harmonics_on_the_waves_own_mode_are_no_part_of_its_amplitude(t_end):
    found = row(neurosc.sweep(ring(N=8, alpha=2, beta=1, K=2, noise=1e-6, t_end=t_end)))
    assert found["amplitude"] == pytest.approx(2.398197, rel=1e-5)


def test_purity_is_given_only_where_it_can_tell():
    def run(**settings):
        return row(neurosc.sweep(ring(K=2, **settings)))

    lawless = run(N=5, alpha=0, beta=10, weights={-1: -1}, noise=1)
    assert (lawless["outcome"], np.isnan(lawless["purity"])) == ("mixed", True)
    small, large = (run(N=N, alpha=1, beta=1.5, noise=0.05) for N in (5, 10))
    assert (small["outcome"], np.isnan(small["purity"])) == ("wave", True)
    assert 0.9 < large["purity"] < 0.999


def test_a_wave_that_gives_way_late_is_no_mixture():
    settings = {"N": 11, "L": 2, "K": 3, "alpha": 1, "beta": 1.01}
    found = row(neurosc.sweep(ring(noise=1e-6, t_end=4400, **settings)))
    assert (found["outcome"], found["wavenumber"]) == ("unsettled", 2)
    assert "K = 3, did not last" in found["reason"]


def test_a_dt_that_cannot_resolve_the_run_is_refused():
    settings = {"N": 7, "alpha": 1, "beta": 0.5, "noise": 0.001, "tau": 0.01}
    with pytest.raises(neurosc.ConfigError, match=r"dt: auto, or a dt below about 0\.002"):
        neurosc.sweep(ring(dt=0.1, **settings))
    assert row(neurosc.sweep(ring(dt=0.0019, **settings)))["rms"] == pytest.approx(0.001, rel=0.03)


def test_each_carried_leg_has_its_own_noise_and_its_trace_replays_it():
    settings = {"N": 7, "alpha": 1, "noise": 0.05, "t_end": 100}
    result = neurosc.sweep(ring({"beta": [0.5, 0.6, 0.5]}, carry="beta", traces=True, **settings))
    u = result.final["u"]
    assert np.abs(u[2] - u[0]).max() > 0.01
    np.testing.assert_array_equal(u[0], neurosc.sweep(ring(beta=0.5, **settings)).final["u"])
    np.testing.assert_allclose(result.traces["u"][:, -1], u, atol=1e-12)


def test_each_carried_leg_has_its_own_jitter():
    sweep = {"beta": [1.2, 1.3, 1.2], "N": [5, 7]}
    settings = {"alpha": 1, "jitter": 0.1, "t_end": 5, "carry": "beta", "traces": True}
    result = neurosc.sweep(ring(sweep, **settings))
    added = result.traces["u"][1:, 0, 0, :5] - result.final["u"][:-1, 0, :5]
    assert np.abs(added[0] - added[1]).max() > 0.01
    alone = neurosc.sweep(ring({"beta": sweep["beta"]}, N=5, **settings))
    np.testing.assert_array_equal(alone.final["u"], result.final["u"][:, 0, :5])


def test_the_table_of_a_noisy_comparison_shows_rms_and_its_prediction():
    result = neurosc.compare_theory(ring({"beta": [0.5, 1.5]}, N=7, alpha=1, noise=0.05))
    for name in ("rms", "rms_linear"):
        assert f"{result.summary[name][0]:.6g}" in str(result)
