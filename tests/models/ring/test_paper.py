"""Each equation of Suenaga, Hayakawa and Nakajima that states a result."""

import numpy as np
import oracle
import pytest
from scipy.integrate import quad
from scipy.linalg import expm
from support import ROOT, ring, row

import neurosc
from neurosc.config.validation import load_experiment
from neurosc.models.ring import averaging, theory

pytestmark = pytest.mark.usefixtures("quiet")


def points_of(**settings):
    return load_experiment(ring(**settings), [], "sweep").points


def compare(sweep=None, **settings):
    return neurosc.compare_theory(ring(sweep, **settings)).summary


def test_eq_5_near_onset_the_wave_is_a_travelling_sine():
    settings = {"N": 10, "alpha": 1, "beta": 1.001, "K": 2}
    settled = neurosc.sweep(ring(**settings))
    wave = row(settled)
    trace = neurosc.simulate(ring(**settings, u0=settled.final["u"], t_end=20)).traces
    phase = 2 * np.pi * 2 * np.arange(10) / 10 - wave["omega"] * trace["t"][:, None]
    phase += np.angle(np.fft.fft(trace["u"][0])[2])
    assert np.abs(trace["u"] / wave["amplitude"] - np.cos(phase)).max() < 1e-3


@pytest.mark.parametrize(
    ("N", "L", "count"), [(9, 1, 4), (10, 1, 4), (9, 2, 3), (15, 3, 6), (12, 2, 4)]
)
def test_eq_6_counts_the_waves(N, L, count):
    found = compare({"K": range(N // 2 + 1)}, N=N, L=L, alpha=1, beta=1.002)
    assert (found["outcome"] == "wave").sum() == found["wave_count"][0] == count
    assert L > 1 or count == (N - 1) // 2


@pytest.mark.parametrize("wiring", [{"L": 1}, {"L": 4}, {"weights": {-1: 1, 2: 0.3}}])
def test_eq_12_eigenvalues(wiring):
    points, K = points_of(N=12, alpha=1.3, beta=0.8, **wiring), np.arange(12)[:, None]
    A, waves = (
        0.8 * oracle.weight_matrix(12, 1.3, **wiring) - np.eye(12),
        np.exp(2j * np.pi * K * K.T / 12),
    )
    eigenvalues = theory.mu(points, K) - 2j * 0.8 * theory.S(points, K)
    np.testing.assert_allclose(A @ waves, waves * eigenvalues.T, atol=1e-13)


@pytest.mark.parametrize("N", [7, 8])
def test_eq_14_linear_solution(N):
    settings = {"N": N, "L": 2, "alpha": 1.1, "beta": 1, "tau": 2}
    u0, A = np.random.default_rng(0).normal(size=N), oracle.weight_matrix(N, 1.1, 2) - np.eye(N)
    solution = theory.linear_solution(points_of(**settings), u0[None], np.array([[9.0]]))
    np.testing.assert_allclose(solution[0, 0], expm(A * 9 / 2) @ u0, atol=1e-12)
    found = compare(**settings, activation="linear", u0=u0, t_end=100)
    assert found["verdict"] == "agrees"
    assert 0 < found["trajectory_linear_error"] < 1e-7


def test_the_linear_ring_keeps_its_modes_and_the_nonlinear_picks_one():
    result = neurosc.compare_theory(ROOT / "configs/ring-linear-vs-nonlinear.yaml")
    start, end = (np.abs(np.fft.rfft(result.traces["u"][:, i])) for i in (0, -1))
    np.testing.assert_allclose(end[0] / end[0].max(), start[0] / start[0].max(), rtol=1e-6)
    assert np.sort(end[1])[-2] < 0.01 * end[1].max()


def test_eq_15_and_fig_3():
    found = neurosc.compare_theory(ROOT / "configs/ring-fig3.yaml").summary
    sums = np.cumsum(np.sin(2 * np.pi * np.arange(1, 8) / 15))
    np.testing.assert_allclose(found["period_averaging"], np.pi / sums, rtol=1e-13)
    np.testing.assert_allclose(found["period"], np.pi / sums, rtol=2e-4)


def test_the_period_of_a_long_wave_goes_as_1_over_l_times_l_plus_1():
    L = np.array([1, 2, 4])
    found = neurosc.orbits(ring({"L": L}, N=400, alpha=1, beta=1.00001, multipliers=False))
    np.testing.assert_allclose(found.summary["period"], 400 / (L * (L + 1)), rtol=0.01)


def test_eq_16_the_cubic_matches_tanh_near_onset():
    found = compare({"beta": [1.001, 1.01], "activation": ["tanh", "cubic"]}, N=9, K=2, alpha=1)
    gap = found["amplitude"][:, 0] / found["amplitude"][:, 1] - 1
    assert 0 < gap[0] < 1e-3
    assert gap[1] / gap[0] == pytest.approx(10, rel=0.05)


def test_eq_20_is_the_frequency_of_the_linear_ring():
    settings = {"N": 9, "L": 2, "K": 2, "alpha": 0.5, "beta": 2.1, "tau": 3, "activation": "linear"}
    result = neurosc.compare_theory(ring(**settings, t_end=30, traces=True))
    turned = np.unwrap(np.angle(np.fft.fft(result.traces["u"])[:, 2]))
    period = 2 * np.pi * 30 / (turned[0] - turned[-1])
    assert row(result)["period_linear"] == pytest.approx(period, rel=1e-8)


@pytest.mark.parametrize("N", [7, 9])
def test_eqs_25_and_26_follow_the_simulation(N):
    settings = {"N": N, "alpha": 1.2, "beta": 1.001 / 1.2, "tau": 0.5, "activation": "cubic"}
    u0 = np.random.default_rng(3).normal(0, 0.02, N)
    trace = neurosc.simulate(ring(**settings, u0=u0, t_end=3000, samples=61)).traces
    amplitudes, u = averaging.solve(points_of(**settings), u0, trace["t"])
    size = np.abs(trace["u"]).max()
    assert np.abs(theory.mode_amplitudes(trace["u"]) - amplitudes).max() < 0.02 * size
    assert np.abs(trace["u"] - u)[:20].max() < 0.1 * size
    linear = theory.linear_solution(points_of(**settings), u0[None], trace["t"][None, :20])
    assert np.abs(trace["u"][:20] - linear).max() > size


@pytest.mark.parametrize("N", [7, 8])
def test_eq_25_has_no_stable_mixture(N):
    """In ρ scaled so that r = ρ², with the Jacobian of the equation as the paper prints it."""
    static = 2 * np.arange(N // 2 + 1) % N == 0
    own = np.where(static, 1, 3 / 2)

    def rate(rho):
        return -rho * (own * rho**2 + 3 * ((rho**2).sum() - rho**2) - 1)

    equilibria = averaging.equilibria(N)
    assert sum(state.count for state in equilibria) == 2 ** len(static) - 1
    for state in equilibria:
        rho = np.zeros(len(static))
        rho[np.flatnonzero(~static)[: state.waves]] = np.sqrt(state.h / averaging.D_WAVE)
        rho[np.flatnonzero(static)[: state.static]] = np.sqrt(state.h / averaging.D_STATIC)
        np.testing.assert_allclose(rate(rho), 0, atol=1e-14)
        expected = sorted(value for value, times in state.eigenvalues for _ in range(times))
        assert np.sort(np.linalg.eigvals(oracle.jacobian(rate, rho)).real) == pytest.approx(
            expected
        )
        assert state.stable == (state.waves + state.static == 1)


def test_eq_25_names_the_winner_near_onset_only():
    found = compare(
        {"beta": [1.01 / 1.2, 2 / 1.2], "seed": range(100)}, N=11, alpha=1.2, u0="random"
    )
    near, far = (found["wavenumber"] == found["wavenumber_averaging"]).mean(axis=1)
    assert near >= 0.95
    assert far < 0.8


def test_eq_27_amplitudes_of_waves_and_static_modes():
    N, alpha, beta = 8, 2, 1.0005 / 2
    found = compare({"K": range(5)}, N=N, alpha=alpha, beta=beta, amplitude0=0.05)
    rho_0 = np.sqrt(N / (beta**3 / 3) * (alpha * beta - 1) / alpha)
    static, wave = rho_0 / np.sqrt(N), np.sqrt(2 / 3) * rho_0 * np.sqrt(2 / N)
    expected = [static, wave, wave, wave, static]
    np.testing.assert_allclose(found["amplitude_averaging"], expected, rtol=1e-12)
    np.testing.assert_allclose(found["amplitude"], expected, rtol=1e-3)
    np.testing.assert_allclose(
        found["period"][1:4], found["period_linear"][1:4] * alpha * beta, rtol=1e-6
    )


@pytest.mark.parametrize("beta", [0.84, 2, 50])
def test_the_describing_function_solves_its_equation(beta):
    A = theory.amplitude_describing(points_of(N=9, alpha=1.2, beta=beta), np.array([1]))[0]
    quarter, _ = quad(
        lambda x: np.tanh(beta * A * np.sin(x)) * np.sin(x), 0, np.pi / 2, epsabs=1e-13
    )
    assert 4 * 1.2 / np.pi * quarter == pytest.approx(A, rel=1e-9)


def test_validity_period_predicts_the_error():
    found = compare({"K": [1, 2, 3], "beta": [1.005, 1.02]}, N=11, alpha=1)
    np.testing.assert_allclose(
        np.abs(found["period_averaging_error"]), found["validity_period"], rtol=0.2
    )
