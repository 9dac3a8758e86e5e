"""The paper's averaged equations (25 and 26): their solution, and their equilibria.

With P_j = ρ_j²·β²/(3N), eq. 25 is τ·P_j′ = 2P_j·(μ_j − (1 + μ_j)·(3ΣP − d_j·P_j)), on either side
of onset. d_j is 3/2 for a wave and 2 for the static modes 0 and N/2. The paper has one μ for all.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from neurosc.arrays import Array
from neurosc.models.points import Points
from neurosc.models.ring import theory
from neurosc.numerics.lanes import Lanes, full, inlined, load, store
from neurosc.numerics.runs import DEFAULT_TOLERANCE, Monitor, Runs, unmonitored
from neurosc.numerics.taylor import ORDER, UNDERFLOW, Integrator, System, product_term

D_WAVE, D_STATIC = 1.5, 2.0

_DECIDED = 300  # in units of τ/μ
_WIDTH = 4
_TERM = 3 * _WIDTH  # k·p_k, p_k, and the coefficient of the bracket
_ROW = (ORDER + 1) * _TERM


@inlined
def _expand(state: Array, series: Array, parameters: Array, scratch: Array, shape: Any) -> Any:
    modes, zero = len(state) // _WIDTH, full(0.0, _WIDTH)
    first = next_to_last = last = zero
    for j in range(modes):
        store(series, j * _ROW, load(state, j * _WIDTH, _WIDTH))
    for k in range(ORDER):
        shared: Lanes = zero
        for j in range(modes):
            p = load(series, j * _ROW + k * _TERM, _WIDTH) / max(k, 1)
            store(series, j * _ROW + k * _TERM + _WIDTH, p)
            shared -= 3 * p
        next_to_last, last = last, zero
        for j in range(modes):
            p_at, bracket_at = j * _ROW + _WIDTH, j * _ROW + 2 * _WIDTH + k * _TERM
            d = D_STATIC if 2 * j % shape[0] == 0 else D_WAVE
            mu = load(parameters, j * _WIDTH, _WIDTH)
            loss = (1.0 + mu) * (shared + d * load(series, p_at + k * _TERM, _WIDTH))
            store(series, bracket_at, mu + loss if k == 0 else loss)
            dp = 2 * product_term(zero, series, p_at, p_at + _WIDTH, _TERM, k)
            store(series, j * _ROW + (k + 1) * _TERM, dp)
            last = max(last, abs(dp) / (load(state, j * _WIDTH, _WIDTH) + UNDERFLOW))
        if k == 0:
            first = last
    return zero + 1.0, zero + math.inf, first, next_to_last, last


_AVERAGED = System("averaged ring", _expand, _WIDTH, _WIDTH, slots=3, section=(1.0, 0.0))


def _runs(points: Points, u0: Array, end: Array, monitor: Monitor) -> Runs:
    K = theory.modes(points)
    amplitude = theory.mode_amplitudes(u0) * points["beta"][:, None]
    p0 = amplitude**2 / np.where(theory.is_static(points, K), 3, 6).T
    stepper = Integrator(_AVERAGED, len(K), (u0.shape[1],), scratch=0)
    return Runs(stepper, theory.mu(points, K).T, p0, end, DEFAULT_TOLERANCE, monitor)


def solve(point: Points, u0: Array, t: Array) -> tuple[Array, Array]:
    """For one ring, by time and mode: each mode's amplitude in one unit, and the state u."""
    elapsed, K = t[:, None] / point["tau"], theory.modes(point)
    runs = _runs(point, u0[None], elapsed[-1], unmonitored)
    p0, mu = runs.state[0].copy(), runs.table.parameters[0]
    p = runs.keep_samples(elapsed.T)[0]
    runs.advance()
    growth = np.sqrt(np.divide(p, p0, out=np.zeros_like(p), where=p0 > 0))
    # Eq. 26 has the same sum as eq. 25, so the phase lag follows from the growth alone.
    lag = np.nan_to_num((mu * elapsed - np.log(growth + UNDERFLOW)) / (1 + mu), posinf=0, neginf=0)
    phase = 2 * point["beta"] * theory.S(point, K)[:, 0] * (elapsed - lag)
    spectrum = np.fft.rfft(u0) * growth * np.exp(-1j * phase)
    return theory.mode_amplitudes(u0) * growth, np.fft.irfft(spectrum, len(u0))


def winner(points: Points, u0: Array, monitor: Monitor) -> Array:
    """The mode that is left in the end."""
    runs = _runs(points, u0, _DECIDED / np.maximum(theory.mu(points), 1e-4), monitor)
    runs.advance()
    return np.where(runs.state.max(axis=1) > 0, runs.state.argmax(axis=1), np.nan)


@dataclass(frozen=True)
class Equilibrium:
    """All states of eq. 25 with this many active modes of each kind."""

    waves: int
    static: int
    count: int  # ways to choose the active modes
    h: float  # an active mode has r_j = h/d_j
    eigenvalues: tuple[tuple[float, int], ...]  # in ρ and units of μ/τ, each with its multiplicity

    @property
    def stable(self) -> bool:
        return all(value < 0 for value, _ in self.eigenvalues)


def equilibria(N: int) -> list[Equilibrium]:
    """Every equilibrium of eq. 25 above onset, but for rest."""
    all_waves, all_static = (N - 1) // 2, 2 - N % 2
    found = []
    for waves, static in np.ndindex(all_waves + 1, all_static + 1):
        if active := waves + static:
            h = 1 / (3 * (waves / D_WAVE + static / D_STATIC) - 1)
            spectrum = ((-2.0, 1), (2 * h, active - 1), (-h, all_waves + all_static - active))
            count = math.comb(all_waves, waves) * math.comb(all_static, static)
            found.append(Equilibrium(waves, static, count, h, tuple(e for e in spectrum if e[1])))
    return found
