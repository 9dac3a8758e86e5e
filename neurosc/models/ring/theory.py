"""Closed forms for mode K of the ring, on arrays of points. Equation numbers are the paper's.

K has the points along its last axis.
"""

from functools import lru_cache

import numpy as np

from neurosc.arrays import Array
from neurosc.models.points import Points

_ON_ONSET = 1e-12  # αβ − 1 this small is the round-off of αβ = 1
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(48)


def _sin_pi(numerator: Array, denominator: Array) -> Array:
    """sin(π·numerator/denominator) of whole numbers, with exact zeros and symmetries."""
    half_turns, rest = np.divmod(numerator, denominator)
    return (1 - half_turns % 2 * 2) * np.sin(
        np.pi * np.minimum(rest, denominator - rest) / denominator
    )


def sine(points: Points, K: Array, unit: Array) -> Array:
    return _sin_pi(2 * K * unit, points["N"])


@lru_cache(64)
def _transform(N: int, weights: tuple[tuple[int, float], ...]) -> Array:
    """Σ w·exp(2πiK·offset/N) for every K, with round-off taken for the 0 that it is."""
    offsets, values = np.array(weights).T
    sums = np.fft.fft(np.bincount(-offsets.astype(int) % N, values, N)).view(float)
    return np.where(np.abs(sums) < _ON_ONSET * np.abs(values).sum(), 0, sums).view(complex)


def coupling(points: Points, K: Array | None) -> Array:
    """The coupling's eigenvalue C_K − 2i·S_K; without K, the largest C_K of any mode.

    The paper's ring has C_K = 0, and S_K = Σ_{l=1..L} sin(2πKl/N), summed here in closed form.
    """
    N, L = points["N"], points["L"]
    if not points.given("weights"):
        if K is None:
            return np.zeros(len(points))
        divisor = _sin_pi(K, N)
        return -2j * (_sin_pi(K * L, N) * _sin_pi(K * (L + 1), N) / np.where(divisor, divisor, 1))
    N, index = np.broadcast_arrays(N, 0 if K is None else K % N)
    values = np.empty(N.shape, complex)
    for size in np.unique(points["N"]).tolist():
        sums = _transform(size, tuple(points.common("weights").items()))
        values[size == N] = sums.real.max() if K is None else sums[index[size == N]]
    return values


def reach(points: Points) -> Array:
    """Half the sum of the weights' sizes, which bounds S_K. It is L for the paper's ring."""
    if not points.given("weights"):
        return points["L"]
    return np.full(len(points), max(sum(map(abs, points.common("weights").values())) / 2, 1e-3))


def fastest_rate(points: Points) -> Array:
    """A bound on the Jacobian's eigenvalues, in units of 1/τ."""
    return 1 + points["beta"] * (np.abs(points["alpha"]) + 2 * reach(points))


def S(points: Points, K: Array) -> Array:
    return coupling(points, K).imag / -2


def W(points: Points, K: Array) -> Array:
    """The weight matrix's eigenvalue for mode K."""
    return points["alpha"] + coupling(points, K)


def gain(points: Points, K: Array | None = None) -> Array:
    """β·Re W_K, which is αβ for the paper's ring. Without K, that of the fastest mode."""
    return points["beta"] * (points["alpha"] + coupling(points, K).real)


def mu(points: Points, K: Array | None = None) -> Array:
    """The growth rate at rest, in units of 1/τ (eq. 12)."""
    value = gain(points, K) - 1
    return np.where(np.abs(value) < _ON_ONSET, 0.0, value)


def is_static(points: Points, K: Array) -> Array:
    """Modes 0 and N/2, which have an amplitude but no phase."""
    return 2 * K % points["N"] == 0


def modes(points: Points) -> Array:
    """Every wavenumber, as a column against the points."""
    return np.arange(points.common("N") // 2 + 1)[:, None]


def wave_count(points: Points) -> Array:
    """Eq. 6, less the modes that do not oscillate when the coupling is not L = 1."""
    return np.count_nonzero(S(points, modes(points)), axis=0)


def period_linear(points: Points, K: Array) -> Array:
    """Eq. 20."""
    size = np.abs(S(points, K))
    return np.pi * points["tau"] / (points["beta"] * np.where(size > 0, size, np.nan))


def _above_onset(points: Points, K: Array) -> Array:
    growth = mu(points, K)
    return np.where((growth > 0) & (points["activation"] != "linear"), growth, np.nan)


def period_averaging(points: Points, K: Array) -> Array:
    """Eq. 15, and the frequency given after eq. 27."""
    return period_linear(points, K) * (1 + _above_onset(points, K))


def amplitude_averaging(points: Points, K: Array) -> Array:
    """Eq. 27, for one unit."""
    growth = _above_onset(points, K)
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
    growth, static = _above_onset(points, K), is_static(points, K)
    excess = growth * (2 + growth)
    a = np.sqrt(2 * excess)
    # 1/gain² − 1 is close to proportional to a² throughout, so each round gains over a digit.
    for _ in range(12):
        gain = np.where(static, np.tanh(a) / a, _gain_on_sine(a))
        a = a * np.sqrt(excess / (1 / gain**2 - 1))
    return a / points["beta"]


def _third_harmonic(points: Points, K: Array) -> Array:
    """Its amplitude is this, times a third of the saturation, times the fundamental's."""
    growth, first, third = _above_onset(points, K), W(points, K), W(points, 3 * K)
    detuning = first.real + 3j * first.imag - third
    response = np.where(detuning == 0, complex(np.inf, np.inf), third / detuning)
    return np.where(np.isnan(growth) | is_static(points, K), np.nan, response)


def _saturation(points: Points, K: Array) -> Array:
    """The share of its gain that a mode gives up to hold its amplitude."""
    return 1 - 1 / (1 + _above_onset(points, K))


def validity_period(points: Points, K: Array) -> Array:
    first = W(points, K)
    lag = _saturation(points, K) ** 2 * np.abs(_third_harmonic(points, K).imag) / 3
    error = np.where(first.imag == 0, np.inf, lag * np.abs(first**2 / (first.real * first.imag)))
    return np.where(np.isnan(lag), np.nan, error)


def validity_amplitude(points: Points, K: Array) -> Array:
    third = _saturation(points, K) * np.abs(_third_harmonic(points, K)) / 3
    flattening = np.abs(amplitude_describing(points, K) / amplitude_averaging(points, K) - 1)
    return flattening + np.where(is_static(points, K), 0, third)


def rate_averaging(points: Points, K: Array) -> Array:
    """The largest eigenvalue of eq. 25 at mode K, in units of 1/τ: −μ for the paper's ring."""
    J, growth = modes(points), _above_onset(points, K)
    suppression = np.where(is_static(points, K), 3, 2) * _saturation(points, K)
    rivals = gain(points, J) * (1 - suppression) - 1
    return np.where(np.equal(J, K) | ((J + K) % points["N"] == 0), -2 * growth, rivals).max(axis=0)


def rms_linear(points: Points) -> Array:
    """Below onset, each mode of the linear ring is an Ornstein-Uhlenbeck process."""
    decay = -mu(points, np.arange(points.common("N"))[:, None])
    variance = np.where(decay > 0, 1 / (2 * decay), np.nan).T.copy().mean(axis=1)
    return np.where(points["noise"] > 0, points["noise"] * np.sqrt(variance), np.nan)


def validity_stability(points: Points, K: Array) -> Array:
    """The strongest resonance between wave K and a pair of modes J and 2K − J."""
    N = points.common("N")
    J = (K + np.arange(1, N // 2 + 1)[:, None]) % N
    strength = np.sqrt(np.abs(W(points, J)) * np.abs(W(points, 2 * K - J)))
    detuning = np.abs(2 * S(points, K) - S(points, J) - S(points, 2 * K - J))
    return _saturation(points, K) / 2 * (strength / detuning).max(axis=0)


def linear_solution(points: Points, u0: Array, t: Array) -> Array:
    """Eq. 14, indexed by point, time and unit."""
    rates = (points["beta"] * W(points, modes(points)) - 1) / points["tau"]
    spectrum = np.fft.rfft(u0)[:, None] * np.exp(rates.T[:, None] * t[..., None])
    return np.fft.irfft(spectrum, u0.shape[1])


def mode_amplitudes(u: Array) -> Array:
    """Each mode's amplitude in one unit, for states along the last axis."""
    N = u.shape[-1]
    return np.abs(np.fft.rfft(u)) * np.where(2 * np.arange(N // 2 + 1) % N == 0, 1, 2) / N
