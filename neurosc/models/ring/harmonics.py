"""A travelling wave as one periodic function, solved by harmonic balance at a cost free of N.

With βu_i(t) = Re Σ V_m·exp(im(ωt/τ − 2πKi/N)) over odd m, and X_m the same for the output x:

    (1 + imω)·V_m = β·(α + C_{mK} + 2i·S_{mK})·X_m

The unknowns are the V_m as pairs of reals, in units of a rough amplitude. V_1 is real, which fixes
the phase, and its imaginary slot holds ω in units of eq. 15's. At onset they are (1, 1, 0, 0, …).
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from neurosc.arrays import Array
from neurosc.models.points import Points
from neurosc.models.ring import theory
from neurosc.numerics.continuation import padded

AT_ONSET = np.array([1.0, 1.0])
MOST_HARMONICS = 16_384  # odd ones
ROUGH, FINE = 1e-5, 1e-11  # sizes of the last harmonics: along the way, and in an answer

_FEWEST_HARMONICS = 8
# Up to so many harmonics are solved by elimination. For more, the lowest precondition GMRES.
_DENSE, _PRECONDITIONED = 128, 80
_ITERATIONS, _LONGEST_CORRECTION = 10, 0.35
_GRID = 2.0**-20


def activation(name: str, v: Array) -> tuple[Array, Array, Array]:
    """x, and its first two derivatives."""
    if name == "cubic":
        return v - v**3 / 3, 1 - v**2, -2 * v
    x = np.tanh(v)
    return x, 1 - x**2, -2 * x * (1 - x**2)


class Wiring(NamedTuple):
    N: int
    L: int
    weights: tuple[tuple[int, float], ...]

    @classmethod
    def of(cls, points: Points) -> "Wiring":
        weights = tuple((points.common("weights") or {}).items())
        return cls(points.common("N"), points.common("L"), weights)

    def coupling(self, K: Array) -> Array:
        settings = {"N": self.N, "L": self.L, "weights": dict(self.weights)}
        return theory.coupling(Points(1, settings), K)


@lru_cache(256)
def _sums(ring: Wiring, K: int, harmonics: int) -> Array:
    """C_{mK} + 2i·S_{mK} for odd m."""
    return ring.coupling(K * np.arange(1, 2 * harmonics, 2)).conj()


def sampled(V: Array, samples: int) -> Array:
    """Re Σ V_m·exp(imφ) at evenly spaced φ. Harmonics too high for them fold back exactly."""
    if samples > 4 * len(V):
        spectrum = np.zeros(samples // 2 + 1, complex)
        spectrum[1 : 2 * len(V) : 2] = V
        return np.fft.irfft(spectrum, samples) * (samples / 2)
    spectrum = np.zeros(samples, complex)
    np.add.at(spectrum, np.arange(1, 2 * len(V), 2) % samples, V)
    return np.fft.ifft(spectrum).real * samples


def _odd_harmonics(values: Array, count: int) -> Array:
    return np.fft.rfft(values)[1 : 2 * count : 2] * (2 / len(values))


def _unpack(z: Array) -> Array:
    V = z.view(complex).copy()
    V[0] = V[0].real
    return V


@dataclass(frozen=True)
class Balance:
    """The equations of wave K, which is folded into 1..N/2, at one setting above onset."""

    ring: Wiring
    K: int
    activation: str
    alpha: float
    beta: float

    @property
    def gain(self) -> float:
        return self.beta * (self.alpha + _sums(self.ring, self.K, 1)[0].real)

    @cached_property
    def _units(self) -> tuple[float, float]:
        gain = self.gain
        square = 2 * (gain**2 - 1) if self.activation == "tanh" else 4 * (1 - 1 / gain)
        return np.sqrt(square), self.beta * _sums(self.ring, self.K, 1)[0].imag / gain

    def harmonics(self, z: Array) -> Array:
        return _unpack(z) * self._units[0]

    def omega(self, z: Array) -> float:
        """In units of 1/τ; positive for a wave that runs towards increasing i."""
        return z[1] * self._units[1]

    def correct(self, guess: Array, tail: float = ROUGH) -> Array | None:
        """The solution near the guess, with as many harmonics as it takes to fall below `tail`."""
        count = _enough(guess, tail)
        z: Array | None = guess
        while z is not None and count <= MOST_HARMONICS:
            z = self._newton(padded(z, 2 * count), tail)
            if z is not None and tail_of(z) <= tail:
                return z
            count *= 2
        return None

    def finish(self, z: Array) -> Array | None:
        """To full accuracy. Rounding and solving again makes the last bits free of the way here."""
        fine = self.correct(z, FINE)
        if fine is None:
            return None
        rounded = np.round(fine / _GRID) * _GRID + 0.0
        return self.correct(padded(rounded, 4 * _enough(rounded, _GRID / 2)), FINE)

    def _newton(self, z: Array, accuracy: float) -> Array | None:
        limit = _LONGEST_CORRECTION
        for _ in range(_ITERATIONS):
            try:
                step = self._step(z)
            except np.linalg.LinAlgError:
                return None
            size = max(np.abs(step).max(), abs(step[1] / z[1]))
            if not size < limit:
                # Just above onset, round-off divided by μ can exceed the accuracy asked for.
                return z if size < 1e-8 else None
            z, limit = z - step, size
            if size**2 < accuracy / 100:
                return z
        return None

    def _step(self, z: Array) -> Array:
        count, (amplitude, frequency) = len(z) // 2, self._units
        m, V = np.arange(1, 2 * count, 2), _unpack(z)
        x, slope, _ = activation(self.activation, amplitude * sampled(V, 8 * count))
        delay = 1 + 1j * m * self.omega(z)
        gain = self.beta * (self.alpha + _sums(self.ring, self.K, count)) / delay
        drive = gain * _odd_harmonics(x, count) / amplitude
        residual, by_omega = (
            (V - drive).view(float),
            (drive * 1j * m * frequency / delay).view(float),
        )

        # A change in V_n changes X_m through the slope's harmonics m − n and m + n.
        dense = count if count <= _DENSE else _PRECONDITIONED
        G, low = np.fft.fft(slope) / len(slope), m[:dense]
        direct, mirrored = G[low[:, None] - low], G[low[:, None] + low]
        by_real, by_imaginary = direct + mirrored, 1j * (direct - mirrored)
        images = (
            np.stack([by_real.T, by_imaginary.T], axis=1).reshape(2 * dense, dense) * gain[:dense]
        )
        jacobian = np.eye(2 * dense) - np.ascontiguousarray(images).view(float).T
        jacobian[:, 1] = by_omega[: 2 * dense]
        if count == dense:
            return np.linalg.solve(jacobian, residual)
        inverse = np.linalg.inv(jacobian)

        from scipy.sparse.linalg import LinearOperator, gmres

        def precondition(y: Array) -> Array:
            rest = y[2 * dense :].view(complex) / (1 - gain[dense:] * G[0])
            return np.concatenate([inverse @ y[: 2 * dense], rest.view(float)])

        def product(y: Array) -> Array:
            change = precondition(np.ascontiguousarray(y))
            dV = _unpack(change)
            dX = _odd_harmonics(slope * sampled(dV, 8 * count), count)
            return (dV - gain * dX).view(float) + by_omega * change[1]

        operator = LinearOperator((len(z), len(z)), product, dtype=float)
        y, failed = gmres(operator, residual, rtol=1e-7, atol=1e-17, restart=150, maxiter=2)
        return precondition(y) * (np.nan if failed else 1)


def tail_of(z: Array) -> float:
    return np.abs(z[-len(z) // 4 :]).max()


def _enough(z: Array, tail: float) -> int:
    """A power of two that holds the harmonics above `tail` with a quarter to spare."""
    needed = (np.flatnonzero(np.abs(z) > tail)[-1] // 2 + 1) * 4 / 3
    return max(_FEWEST_HARMONICS, 2 ** int(np.ceil(np.log2(needed))))


def peak(V: Array) -> float:
    """The maximum over φ: the highest of dense samples, polished by Newton's method."""
    m, values = np.arange(1, 2 * len(V), 2), sampled(V, 32 * len(V))
    phi = 2 * np.pi * values.argmax() / len(values)
    for _ in range(3):
        terms = V * np.exp(1j * m * phi)
        phi -= (m * terms.imag).sum() / (m**2 * terms.real).sum()
    return float(np.fmax(values.max(), (V * np.exp(1j * m * phi)).real.sum()))
