"""The paper's averaged equations (25 and 26): their solution, and their equilibria.

With p_j = μ·r_j = ρ_j²·αβ³/(3N), eq. 25 is τ·p_j′ = 2p_j·(μ − 3Σp + d_j·p_j), on either side of
onset. d_j is 3/2 for a wave and 2 for the static modes 0 and N/2.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from neurosc.arrays import Array
from neurosc.models.points import Points
from neurosc.models.ring import theory
from neurosc.numerics.lanes import Lanes, full, inlined, load, store
from neurosc.numerics.runs import DEFAULT_TOLERANCE, Runs, unmonitored
from neurosc.numerics.taylor import ORDER, UNDERFLOW, Integrator, System, product_term

D_WAVE, D_STATIC = 1.5, 2.0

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
        shared: Lanes = load(parameters, 0, _WIDTH) if k == 0 else zero
        for j in range(modes):
            p = load(series, j * _ROW + k * _TERM, _WIDTH) / max(k, 1)
            store(series, j * _ROW + k * _TERM + _WIDTH, p)
            shared -= 3 * p
        next_to_last, last = last, zero
        for j in range(modes):
            p_at, bracket_at = j * _ROW + _WIDTH, j * _ROW + 2 * _WIDTH + k * _TERM
            d = D_STATIC if 2 * j % shape[0] == 0 else D_WAVE
            store(series, bracket_at, shared + d * load(series, p_at + k * _TERM, _WIDTH))
            dp = 2 * product_term(zero, series, p_at, p_at + _WIDTH, _TERM, k)
            store(series, j * _ROW + (k + 1) * _TERM, dp)
            last = max(last, abs(dp) / (load(state, j * _WIDTH, _WIDTH) + UNDERFLOW))
        if k == 0:
            first = last
    return zero + 1.0, zero + math.inf, first, next_to_last, last


_AVERAGED = System("averaged ring", _expand, _WIDTH, _WIDTH, slots=3, section=(1.0, 0.0))


def solve(point: Points, u0: Array, t: Array) -> tuple[Array, Array]:
    """For one ring, by time and mode: each mode's amplitude in one unit, and the state u."""
    N, K = len(u0), theory.modes(point)
    mu, beta, tau = theory.mu(point), point["beta"], point["tau"]
    start = theory.mode_amplitudes(u0)
    p0 = start**2 * (1 + mu) * beta**2 / np.where(theory.is_static(point, K)[:, 0], 3, 6)
    stepper = Integrator(_AVERAGED, len(p0), (N,), scratch=0)
    runs = Runs(stepper, mu[:, None], p0[None], t[-1] / tau, DEFAULT_TOLERANCE, unmonitored)
    p = runs.keep_samples(t[None] / tau)[0]
    runs.advance()
    growth = np.sqrt(np.divide(p, p0, out=np.zeros_like(p), where=p0 > 0))
    # Eq. 26 has the same sum as eq. 25, so the phase lag follows from the growth alone.
    elapsed = t[:, None] / tau
    lag = (mu * elapsed - np.log(growth + UNDERFLOW)) / (1 + mu)
    phase = 2 * beta * theory.S(point, K)[:, 0] * (elapsed - lag)
    return start * growth, np.fft.irfft(np.fft.rfft(u0) * growth * np.exp(-1j * phase), N)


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
