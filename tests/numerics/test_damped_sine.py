import numpy as np
import pytest

from neurosc.numerics.damped_sine import fit_damped_sine

T = np.linspace(0, 40, 1024)


def test_any_phase_offset_and_damping():
    rng = np.random.default_rng(0)
    omega, phase, offset = rng.uniform([0.5, 0, -50], [8, 2 * np.pi, 50], (200, 3)).T
    g = rng.uniform(-0.05, 0.4, 200)
    x = offset[:, None] + np.exp(-g[:, None] * T) * np.sin(omega[:, None] * T + phase[:, None])
    t = np.tile(T, (200, 1))
    fit = fit_damped_sine(t, x)
    np.testing.assert_allclose(fit.omega, omega, rtol=1e-6)
    np.testing.assert_allclose(fit.g, g, atol=1e-6)
    np.testing.assert_allclose(fit.curve(t), x, atol=1e-5)


def test_the_residual_tells_a_poor_fit():
    fit = fit_damped_sine(T[None], (np.sin(2 * T) + 0.5 * np.sin(6 * T))[None])
    assert fit.residual[0] == pytest.approx(np.sqrt(0.25 / 1.25), rel=0.02)


@pytest.mark.parametrize(
    ("x", "problem"),
    [
        (np.full_like(T, 3), "flat"),
        (1 - 2 * np.exp(-T) + np.exp(-T / 2), "overdamped"),
        (np.sin(T / 20), "too short"),
        (np.where(T < 30, np.sin(T), np.nan), "not finite"),
    ],
)
def test_a_reason_in_place_of_a_number(x, problem, quiet):
    fit = fit_damped_sine(T[None], x[None])
    assert fit.problem[0] == problem
    assert np.isnan([fit.omega, fit.g, fit.residual]).all()
