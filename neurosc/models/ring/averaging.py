"""The paper's averaged equations (25 and 26): their solution, and their equilibria.

With P_j = ρ_j²·β²/(3N), eq. 25 is τ·P_j′ = 2P_j·(μ_j − (1 + μ_j)·(3ΣP − d_j·P_j)), on either side
of onset. d_j is 3/2 for a wave and 2 for the static modes 0 and N/2. The paper has one μ for all.
"""

import math
from dataclasses import dataclass

import numpy as np

from neurosc.arrays import Array
from neurosc.equations import syntax
from neurosc.equations.lowering import Dialect
from neurosc.equations.system import System
from neurosc.integration.runs import DEFAULT_TOLERANCE, Monitor, Runs, unmonitored
from neurosc.integration.stepper import Stepper
from neurosc.models.dynamics import meaning_of
from neurosc.models.points import Points
from neurosc.models.ring import theory

D_WAVE, D_STATIC = 1.5, 2.0
_DECIDED = 300  # in units of τ/μ
_EQUATIONS = """
gain[j] = beta*(alpha + C[j])
total = sum(P[k] for k in range(N))
dP[j]/dt = 2*P[j]*(gain[j] - 1 - gain[j]*(3*total - d[j]*P[j]))
"""


def _runs(points: Points, u0: Array, end: Array, monitor: Monitor) -> Runs:
    """Here N counts the modes."""
    K = theory.modes(points)
    static = theory.is_static(points, K)[:, 0]
    p0 = (theory.mode_amplitudes(u0) * points["beta"][:, None]) ** 2 / np.where(static, 3, 6)
    tables = {"C": theory.coupling(points, K).real[:, 0], "d": np.where(static, D_STATIC, D_WAVE)}
    meaning = meaning_of(syntax.lines(_EQUATIONS, __name__), Dialect())
    powers = (meaning.values["P"],)  # the faintest may yet win, so each keeps its own digits
    stepper = Stepper(
        System(powers, (meaning.rates["P"],), elementwise=powers), {"N": len(K), **tables}
    )
    values = {name: points[name] for name in ("alpha", "beta")}
    return Runs(stepper, values, p0, end, DEFAULT_TOLERANCE, monitor)


def solve(point: Points, u0: Array, t: Array) -> tuple[Array, Array]:
    """For one ring, by time and mode: each mode's amplitude in one unit, and the state u."""
    elapsed, K = t[:, None] / point["tau"], theory.modes(point)
    runs = _runs(point, u0[None], elapsed[-1], unmonitored)
    p0, mu = runs.state[0].copy(), theory.mu(point, K)[:, 0]
    p = runs.keep_samples(elapsed.T)[0]
    runs.advance()
    growth = np.sqrt(np.divide(p, p0, out=np.zeros_like(p), where=p0 > 0))
    # Eq. 26 has the same sum as eq. 25, so the phase lag follows from the growth alone.
    lag = np.nan_to_num((mu * elapsed - np.log(growth + 1e-280)) / (1 + mu), posinf=0, neginf=0)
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
