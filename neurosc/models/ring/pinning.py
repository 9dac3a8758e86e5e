"""Where a wave ends: it slows to a halt as a pair of fixed points is born on its path.

All of this is on one spatial cell of the wave, n = N/gcd(K, N) units.
"""

import math
from collections.abc import Callable

import numpy as np

from neurosc.arrays import Array
from neurosc.models.ring.harmonics import Balance, activation, sampled

LARGEST_CELL = 400

_ON_THE_PATH = 0.1  # in βu: the wave passes this near to where the fixed points appear
_SAMPLES_IN_A_SHIFT = 256


def cell_size(balance: Balance) -> int:
    return balance.ring.N // math.gcd(balance.ring.N, balance.K)


def _weights(balance: Balance) -> Array:
    n = cell_size(balance)
    eigenvalues = balance.alpha + balance.ring.coupling(np.arange(n) * (balance.ring.N // n))
    return balance.beta * np.fft.ifft(eigenvalues).real[np.subtract.outer(range(n), range(n))]


def _slowest_state(balance: Balance, z: Array) -> tuple[Array, Array]:
    """And the direction of motion there."""
    n, V = cell_size(balance), balance.harmonics(z)
    wave = balance.K * n // balance.ring.N
    phases = (
        np.arange(_SAMPLES_IN_A_SHIFT)[:, None] - _SAMPLES_IN_A_SHIFT * wave * np.arange(n)
    ) % (n * _SAMPLES_IN_A_SHIFT)
    states = sampled(V, n * _SAMPLES_IN_A_SHIFT)[phases]
    motion = activation(balance.activation, states)[0] @ _weights(balance).T - states
    slowest = np.linalg.norm(motion, axis=1).argmin()
    return states[slowest], motion[slowest] / np.linalg.norm(motion[slowest])


def halt(path: Callable[[float], Balance], s: float, z: Array) -> tuple[float, Array] | None:
    """The s ahead at which this wave's slowest state becomes a saddle-node, and that state."""
    slowest, heading = _slowest_state(path(s), z)
    v, null, at, n = slowest, heading, s, len(slowest)
    for _ in range(12):
        weights = _weights(path(at))
        by_s = (_weights(path(at + 1e-6)) - weights) / 1e-6
        x, slope, curvature = activation(path(at).activation, v)
        jacobian = weights * slope - np.eye(n)
        matrix = np.block([
            [jacobian, np.zeros((n, n)), (by_s @ x)[:, None]],
            [weights * (curvature * null), jacobian, (by_s @ (slope * null))[:, None]],
            [np.zeros(n), heading, 0],
        ])  # fmt: skip
        residual = np.concatenate([weights @ x - v, jacobian @ null, [heading @ null - 1]])
        # Fronts far apart halt together, which leaves the matrix all but singular.
        step = np.linalg.lstsq(matrix, residual, rcond=1e-9)[0]
        v, null, at = v - step[:n], null - step[n:-1], at - step[-1]
        if not (np.abs(v - slowest).max() < 10 * _ON_THE_PATH and abs(at - s) < 10):
            return None
        if np.abs(residual).max() < 1e-10:
            moved = np.abs(
                activation(path(at).activation, v)[0] - activation(path(at).activation, slowest)[0]
            )
            return (at, v) if at > s and moved.max() < _ON_THE_PATH / 2 else None
    return None


def still_pinned(balance: Balance, state: Array) -> Array | None:
    """The fixed point that a pinned pattern relaxes to at this setting, if its signs all hold."""
    weights, v, inertia = _weights(balance), state, 1.0
    for _ in range(60):  # implicit steps of growing length, which end as Newton's method
        x, slope, _ = activation(balance.activation, v)
        motion = weights @ x - v
        if (v * state <= 0).any():
            return None
        if np.abs(motion).max() < 1e-10:
            return v
        v = v + np.linalg.solve((1 + inertia) * np.eye(len(v)) - weights * slope, motion)
        inertia *= 0.7
    return None
