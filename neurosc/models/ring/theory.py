"""Closed forms for mode K of the ring, on arrays of points. Equation numbers are the paper's.

K has the points along its last axis.
"""

import numpy as np

from neurosc.arrays import Array
from neurosc.models.points import Points

_ON_ONSET = 1e-12  # αβ − 1 this small is the round-off of αβ = 1
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(48)


def mu(points: Points) -> Array:
    """αβ − 1: every mode's growth rate at rest, in units of 1/τ (eq. 12)."""
    value = points["alpha"] * points["beta"] - 1
    return np.where(np.abs(value) < _ON_ONSET, 0.0, value)


def _sin_pi(numerator: Array, denominator: Array) -> Array:
    """sin(π·numerator/denominator) of whole numbers, with exact zeros and symmetries."""
    half_turns, rest = np.divmod(numerator, denominator)
    return (1 - half_turns % 2 * 2) * np.sin(
        np.pi * np.minimum(rest, denominator - rest) / denominator
    )


def sine(points: Points, K: Array, unit: Array) -> Array:
    return _sin_pi(2 * K * unit, points["N"])


def S(points: Points, K: Array) -> Array:
    """S_K = Σ_{l=1..L} sin(2πKl/N), summed in closed form."""
    N, L = points["N"], points["L"]
    divisor = _sin_pi(K, N)
    return _sin_pi(K * L, N) * _sin_pi(K * (L + 1), N) / np.where(divisor == 0, 1, divisor)


def W(points: Points, K: Array) -> Array:
    """The weight matrix's eigenvalue for mode K."""
    return points["alpha"] - 2j * S(points, K)


def is_static(points: Points, K: Array) -> Array:
    """Modes 0 and N/2, which have an amplitude but no phase."""
    return 2 * K % points["N"] == 0


def modes(points: Points) -> Array:
    """Every wavenumber, as a column against the points."""
    return np.arange(points.common("N") // 2 + 1)[:, None]


def wave_count(points: Points) -> Array:
    """Eq. 6, less the modes that do not oscillate when L > 1."""
    return np.count_nonzero(S(points, modes(points)), axis=0)


def period_linear(points: Points, K: Array) -> Array:
    """Eq. 20."""
    size = np.abs(S(points, K))
    return np.pi * points["tau"] / (points["beta"] * np.where(size > 0, size, np.nan))


def _above_onset(points: Points) -> Array:
    return np.where((mu(points) > 0) & (points["activation"] != "linear"), mu(points), np.nan)


def period_averaging(points: Points, K: Array) -> Array:
    """Eq. 15, and the frequency given after eq. 27."""
    return period_linear(points, K) * (1 + _above_onset(points))


def amplitude_averaging(points: Points, K: Array) -> Array:
    """Eq. 27, for one unit."""
    growth = _above_onset(points)
    return (
        np.where(is_static(points, K), np.sqrt(3), 2)
        / points["beta"]
        * np.sqrt(growth / (1 + growth))
    )


def _gain_on_sine(a: Array) -> Array:
    """(1/πa)·∫ tanh(a·sin θ)·sin θ dθ, integrated by parts, up to where tanh has saturated."""
    last = np.arcsin(np.minimum(1, 20 / a))
    sines = np.sin(last[:, None] * ((_NODES + 1) / 2))
    return (
        2
        / np.pi
        * last
        * ((1 - sines**2) / np.cosh(a[:, None] * sines) ** 2 * _WEIGHTS).sum(axis=1)
    )


def amplitude_describing(points: Points, K: Array) -> Array:
    """The amplitude at which the activation's gain has fallen to 1/α. Exact for a static mode."""
    if points.common("activation") != "tanh":
        return amplitude_averaging(points, K)  # for the cubic, the two are the same
    growth, static = _above_onset(points), is_static(points, K)
    excess = growth * (2 + growth)
    a = np.sqrt(2 * excess)
    # 1/gain² − 1 is close to proportional to a² throughout, so each round gains over a digit.
    for _ in range(12):
        gain = np.where(static, np.tanh(a) / a, _gain_on_sine(a))
        a = a * np.sqrt(excess / (1 / gain**2 - 1))
    return a / points["beta"]


def _third_harmonic_detuning(points: Points, K: Array) -> Array:
    return np.where(is_static(points, K), np.nan, np.abs(3 * S(points, K) - S(points, 3 * K)))


def validity_period(points: Points, K: Array) -> Array:
    growth = _above_onset(points)
    detuning = np.abs(S(points, K)) * _third_harmonic_detuning(points, K)
    return (growth * np.abs(W(points, K)) / (1 + growth)) ** 2 / (12 * detuning)


def validity_amplitude(points: Points, K: Array) -> Array:
    growth, detuning = _above_onset(points), _third_harmonic_detuning(points, K)
    third_harmonic = growth * np.abs(W(points, 3 * K)) / (6 * (1 + growth) * detuning)
    saturation = np.abs(amplitude_describing(points, K) / amplitude_averaging(points, K) - 1)
    return saturation + np.where(is_static(points, K), 0, third_harmonic)


def validity_stability(points: Points, K: Array) -> Array:
    """The strongest resonance between wave K and a pair of modes J and 2K − J."""
    growth, N = _above_onset(points), points.common("N")
    J = (K + np.arange(1, N // 2 + 1)[:, None]) % N
    coupling = np.sqrt(np.abs(W(points, J)) * np.abs(W(points, 2 * K - J)))
    detuning = np.abs(2 * S(points, K) - S(points, J) - S(points, 2 * K - J))
    return growth / (2 * (1 + growth)) * (coupling / detuning).max(axis=0)


def linear_solution(points: Points, u0: Array, t: Array) -> Array:
    """Eq. 14, indexed by point, time and unit."""
    rates = (points["beta"] * W(points, modes(points)) - 1) / points["tau"]
    spectrum = np.fft.rfft(u0)[:, None] * np.exp(rates.T[:, None] * t[..., None])
    return np.fft.irfft(spectrum, u0.shape[1])


def mode_amplitudes(u: Array) -> Array:
    """Each mode's amplitude in one unit, for states along the last axis."""
    N = u.shape[-1]
    return np.abs(np.fft.rfft(u)) * np.where(2 * np.arange(N // 2 + 1) % N == 0, 1, 2) / N
