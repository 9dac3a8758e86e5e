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
