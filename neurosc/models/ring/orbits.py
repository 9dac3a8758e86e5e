"""Wave K at each point with its multipliers, and the bifurcations between points."""

import math
from functools import cache

import numpy as np

from neurosc.arrays import Array, Columns, first_true
from neurosc.attractors import spectra
from neurosc.attractors.probing import Probes
from neurosc.integration.runs import Monitor
from neurosc.models.interface import Model
from neurosc.models.orbits import (
    NO_MULTIPLIERS,
    WAVEFORM_SAMPLES,
    Orbits,
    zero_crossing,
)
from neurosc.models.points import Points
from neurosc.models.ring import branches, symmetry, theory
from neurosc.models.ring.branches import Found
from neurosc.models.ring.harmonics import peak, sampled, tail_of

_KINDS = ("hopf", "pitchfork", "period_doubling", "torus", "pinning")
_REAL = 1e-4  # largest imaginary part of a multiplier that crosses on the real axis
_LOCATED_WITHIN = 1e-7  # of the distance between two points
_ROUND_OFF = 1e-14
_ROUGH, _SO_UNSTABLE = 1e-3, "the wave is so unstable that floquet is only a rough guide"


def measures(points: Points, waves: list[Found]) -> Columns:
    numbers = np.full((len(waves), 4), np.nan)
    for row, wave in zip(numbers, waves, strict=True):
        if wave.z is not None:
            V, growth = wave.balance.harmonics(wave.z), wave.balance.gain - 1
            error = max(tail_of(wave.z), _ROUND_OFF / min(growth, 1))
            row[:] = wave.balance.omega(wave.z), abs(V[0]), peak(V), error
    omega, amplitude, top, error = numbers.T
    return {
        "period": 2 * np.pi * points["tau"] / np.abs(omega),
        "omega": np.abs(omega) / points["tau"],
        "direction": np.sign(omega),
        "amplitude": amplitude / points["beta"],
        "peak": top / points["beta"],
        "uncertainty": error,
    }


def _state(wave: Found) -> Array:
    """βu at t = 0. Only one spatial cell is computed, however large the ring."""
    N, K = wave.balance.ring.N, wave.balance.K
    if wave.z is None:
        return np.full(N, np.nan)
    cells = math.gcd(N, K)
    n = N // cells
    return np.tile(
        sampled(wave.balance.harmonics(wave.z), n)[-(K // cells) * np.arange(n) % n], cells
    )


def _multipliers(
    model: Model, points: Points, waves: list[Found], monitor: Monitor
) -> spectra.Spectrum:
    found = spectra.Spectrum.blank(len(waves))
    solved = [(w, w.z) for w in waves if w.z is not None]
    if solved and points.common("multipliers"):
        rows = np.flatnonzero([wave.z is not None for wave in waves])
        omega = np.array([wave.balance.omega(z) for wave, z in solved])
        K = np.array([wave.balance.K for wave, _ in solved]) * np.sign(omega).astype(int)
        states = np.array([_state(wave) for wave, _ in solved])
        runs = model.start(points.with_fixed(amplitude0=0.0, noise=0.0), monitor)
        for wave in np.unique(K).tolist():
            i = np.flatnonzero(wave == K)
            probes, coordinates = (
                Probes(runs, rows[i], np.zeros(len(i))),
                symmetry.of_wave(states.shape[1], wave),
            )
            period, heading = 2 * np.pi / np.abs(omega[i]), probes.rates(states[i])
            found.fill(rows[i], spectra.of_cycles(probes, states[i], period, heading, coordinates))
    return found


def solve(model: Model, points: Points, monitor: Monitor) -> Orbits:
    waves = branches.solve(points, points["K"], monitor)
    summary, multipliers = measures(points, waves), _multipliers(model, points, waves, monitor)
    found = np.isfinite(summary["period"])
    summary |= {
        "found": found,
        "wavenumber": np.where(found, [wave.balance.K for wave in waves], np.nan),
        "floquet": multipliers.floquet,
        "stability": multipliers.stability,
        "reason": first_true(
            (~found, [wave.reason for wave in waves]),
            (np.isnan(multipliers.floquet) & points["multipliers"], NO_MULTIPLIERS),
            ((multipliers.error > _ROUGH) & (multipliers.stability == "unstable"), _SO_UNSTABLE),
        ),
    }

    steps, beta = WAVEFORM_SAMPLES - 1, points["beta"][:, None]
    unit_0 = np.full((len(waves), WAVEFORM_SAMPLES), np.nan)
    for row, wave, direction in zip(unit_0, waves, summary["direction"], strict=True):
        if wave.z is not None:
            phases = int(direction) * np.arange(WAVEFORM_SAMPLES) % steps
            row[:] = sampled(wave.balance.harmonics(wave.z), steps)[phases]
    t = summary["period"][:, None] * np.linspace(0, 1, WAVEFORM_SAMPLES)
    start = np.array([_state(wave) for wave in waves]) / beta
    return Orbits(summary, {"u": start}, {"t": t, "u": unit_0 / beta}, multipliers.leading)


def locate(model: Model, points: Points, ahead: Columns, monitor: Monitor) -> Columns:
    shares = {kind: np.full(len(points), np.nan) for kind in _KINDS}
    for row in np.arange(len(points))[:, None]:
        far = {name: values[row] for name, values in ahead.items()}
        for kind, share in _between(model, points.take(row), far, monitor).items():
            shares[kind][row] = share
    return shares


def _between(model: Model, point: Points, far: Columns, monitor: Monitor) -> dict[str, float]:
    K = point["K"]
    if theory.S(point, K)[0] == 0 or point.common("activation") == "linear":
        return {}
    onset = zero_crossing(lambda s: theory.gain(point.towards(far, s), K)[0] - 1)
    ends = [branches.solve(point.towards(far, s), K, monitor)[0] for s in (0, 1)]
    events = {"hopf": onset}

    for side, end in enumerate(ends):
        other = ends[1 - side]
        if end.pinned_state is not None and other.pinned_state is None:
            begin = 1 - side if other.z is not None else onset
            events["pinning"] = begin + (side - begin) * branches.share_until_pinned(
                other
                if other.z is not None
                else branches.unsolved(point.towards(far, onset), K)[0],
                end.balance,
                monitor,
            )
    if any(end.z is None for end in ends):
        return events

    @cache
    def leading(s: float) -> complex:
        here = point.towards(far, s)
        wave = branches.from_neighbour(ends[round(s)], branches.unsolved(here, K)[0], monitor)
        return _multipliers(model, here, [wave], monitor).leading[0, 0]

    crossing = zero_crossing(lambda s: abs(leading(s)) - 1, within=_LOCATED_WITHIN)
    if np.isnan(crossing):
        return events
    critical = leading(crossing)
    real = "pitchfork" if critical.real > 0 else "period_doubling"
    return events | {"torus" if abs(critical.imag) > _REAL else real: crossing}
