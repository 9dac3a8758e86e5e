"""Multipliers of the ring's waves and fixed points, from as little simulation as symmetry allows.

Wave K repeats in space after n = N/gcd(K, N) units, and is itself again, shifted, after T/n. The
multipliers are the n-th powers of that short map's eigenvalues. The map is block circulant, so n
nudges give all of it, and a Fourier transform over the blocks splits it into n × n matrices.
"""

import math
from dataclasses import dataclass

import numpy as np

from neurosc.arrays import Array
from neurosc.models.orbits import MULTIPLIERS_KEPT
from neurosc.numerics.linearisation import flow_derivative, stability, velocity
from neurosc.numerics.runs import Runs

_NUDGE = 1e-5  # in βu; the cubic term and round-off are then both near 1e-10
_DIFFERENCE_ERROR = 1e-9
_LARGEST_DENSE = 600  # n; beyond this Arnoldi's method is faster
_MISSING = complex(np.nan, np.nan)
_MOST_NUMBERS = 20_000_000  # in the nudged states held at once
_ARNOLDI_VECTORS, _ARNOLDI_RESTARTS = 60, 30


@dataclass(frozen=True)
class Multipliers:
    leading: Array  # complex, largest modulus first, without the trivial one; NaN if not found
    error: Array  # relative

    @property
    def floquet(self) -> Array:
        return np.abs(self.leading[:, 0])

    @property
    def stability(self) -> Array:
        return stability(self.floquet - 1, self.error)


def of_orbits(runs: Runs, rows: Array, state: Array, period: Array, K: Array) -> Multipliers:
    """K is negative for a wave towards decreasing i, and 0 for an orbit that is no wave."""
    N = state.shape[1]
    leading, error = np.empty((len(rows), MULTIPLIERS_KEPT), complex), np.empty(len(rows))
    for wave in np.unique(K).tolist():
        same = np.flatnonzero(wave == K)
        cells = math.gcd(wave, N) if wave else 1
        n = N // cells
        turns, shift = (n, pow(wave // cells, -1, n)) if wave else (1, 0)
        duration = period[same] / turns
        flow = velocity(runs, rows[same], state[same], 1e-4 * np.minimum(duration, 1))
        flow /= np.sqrt((flow**2).sum(axis=1, keepdims=True))
        found = _multipliers(runs, rows[same], state[same], duration, n, turns, shift, flow)
        leading[same], error[same] = found.leading, found.error
    leading[:, N - 1 :] = _MISSING  # the trivial one, projected to 0
    return Multipliers(leading, error)


def of_fixed_points(runs: Runs, rows: Array, state: Array, interval: Array) -> Multipliers:
    """Over an interval, which should be so short that no mode changes by much more than e."""
    N = state.shape[1]
    cell = np.full(len(rows), N)
    for n in (n for n in range(N // 2, 0, -1) if N % n == 0):
        cell[np.abs(state - np.roll(state, n, axis=1)).max(axis=1) <= _DIFFERENCE_ERROR] = n
    leading, error = np.empty((len(rows), MULTIPLIERS_KEPT), complex), np.empty(len(rows))
    for n in np.unique(cell).tolist():
        same = np.flatnonzero(cell == n)
        no_flow = np.zeros_like(state[same])
        found = _multipliers(runs, rows[same], state[same], interval[same], n, 1, 0, no_flow)
        leading[same], error[same] = found.leading, found.error
    return Multipliers(leading, error)


def _multipliers(
    runs: Runs,
    rows: Array,
    state: Array,
    duration: Array,
    n: int,
    turns: int,
    shift: int,
    flow: Array,
) -> Multipliers:
    N = state.shape[1]
    nudge = _NUDGE * np.maximum(1, np.abs(state).max(axis=1) / 100)[:, None, None]

    def short_map(part: Array, vectors: Array) -> Array:
        change = flow_derivative(
            runs, rows[part], state[part], duration[part], nudge[part] * vectors
        )
        return np.roll(change / nudge[part], -shift, axis=2)

    everything = np.arange(len(rows))
    # The flow must map to itself. How nearly it does shows the error of orbit and differences.
    miss = short_map(everything, flow[:, None])[:, 0] - flow
    error = turns * (_DIFFERENCE_ERROR + 10 * np.sqrt((miss**2).sum(axis=1)))

    leading = np.full((len(rows), MULTIPLIERS_KEPT), _MISSING)
    if n > _LARGEST_DENSE or n * N > _MOST_NUMBERS:
        for row in everything:
            one = everything[row : row + 1]
            whole = duration[one] * turns
            leading[row] = _arnoldi(runs, rows[one], state[one], whole, nudge[row, 0, 0], flow[row])
        return Multipliers(leading, error)

    cells = N // n
    bloch = np.exp(-2j * np.pi * shift * np.arange(cells // 2 + 1) / cells)[:, None]
    for part in np.array_split(everything, math.ceil(len(rows) * n * N / _MOST_NUMBERS)):
        columns = short_map(part, np.eye(n, N)).reshape(len(part), n, cells, n)
        blocks = np.nan_to_num(np.fft.rfft(columns, axis=2).swapaxes(1, 2))
        along = flow[part, :n] * math.sqrt(cells)
        # The rows of a block are images, so this removes each image's part along the flow.
        blocks[:, 0] -= (blocks[:, 0] * along[:, None]).sum(axis=2)[..., None] * along[:, None]
        uniform = np.linalg.eigvals(blocks[:, :1].real).astype(complex)
        roots = np.concatenate([uniform, np.linalg.eigvals(blocks[:, 1:])], axis=1)
        values = roots**turns * bloch
        values = np.concatenate([values, values[:, 1 : (cells + 1) // 2].conj()], axis=1)
        leading[part] = _largest(values.reshape(len(part), -1))
    leading[np.isnan(error)] = _MISSING
    return Multipliers(leading, error)


def _largest(values: Array) -> Array:
    padded = np.pad(values, ((0, 0), (0, MULTIPLIERS_KEPT)), constant_values=_MISSING)
    order = np.argsort(-np.abs(padded), axis=1, kind="stable")[:, :MULTIPLIERS_KEPT]
    return np.take_along_axis(padded, order, axis=1)


def _arnoldi(
    runs: Runs, row: Array, state: Array, period: Array, nudge: float, flow: Array
) -> Array:
    """On the whole period: the short map's eigenvalues crowd too near the unit circle."""
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigs

    def monodromy(vector: Array) -> Array:
        scale = nudge / np.abs(vector).max()
        image = flow_derivative(runs, row, state, period, scale * vector.reshape(1, 1, -1))[0, 0]
        return (image - flow * (flow * image).sum()) / scale

    N = state.shape[1]
    try:
        values = eigs(
            LinearOperator((N, N), monodromy, dtype=float),
            k=2,
            ncv=min(N, _ARNOLDI_VECTORS),
            maxiter=_ARNOLDI_RESTARTS,
            tol=1e-8,
            v0=np.random.default_rng(0).standard_normal(N),
            return_eigenvectors=False,
        )
    except ArpackError:
        return np.full(MULTIPLIERS_KEPT, _MISSING)
    return _largest(values[None])[0]
