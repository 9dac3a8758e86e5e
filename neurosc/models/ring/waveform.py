"""Watches a ring for one period, to tell which wave it carries and how purely."""

import math
from dataclasses import dataclass

import numpy as np

from neurosc.arrays import Array
from neurosc.models.ring.theory import mode_amplitudes
from neurosc.numerics.runs import Runs

_SNAPSHOTS = 32
_UNITS_FOLLOWED = 32  # in search of the peak; to follow every unit would cost N whole runs


@dataclass(frozen=True)
class Waveform:
    """In the variables of the runs: v = βu, and time in units of τ."""

    direction: Array
    amplitude: Array  # of unit 0, like the peak; in a travelling wave all units have the same
    peak: Array
    purity: Array
    deviation: Array  # largest distance from a travelling wave, relative to the peak
    squareness: Array  # root mean square over peak: 0.71 for a sine, 1 for a square wave


def dominant_mode(states: Array) -> Array:
    """The wavenumber with the most power, over states indexed by point, time and unit."""
    N = states.shape[2]
    amplitudes = mode_amplitudes(states / np.nanmax(np.abs(states), axis=(1, 2), keepdims=True))
    power = np.nansum(amplitudes**2, axis=1) * np.where(2 * np.arange(N // 2 + 1) % N == 0, 2, 1)
    return power.argmax(axis=1)


def highest_peak(runs: Runs, rows: Array, duration: Array) -> Array:
    """The largest v of any unit in the time to come, for states in which the units differ.

    A profile follows unit 0 alone. But the ring looks the same from every unit, so it is turned
    to bring each of those that rise highest in some snapshots to that place.
    """
    state = runs.state[rows]
    N = state.shape[1]
    survey = runs.probe(rows, state, duration)
    snapshots = survey.keep_samples(duration[:, None] * np.arange(_SNAPSHOTS) / _SNAPSHOTS)
    survey.advance()
    units = np.argsort(-snapshots.max(axis=1), axis=1, kind="stable")[:, :_UNITS_FOLLOWED]
    turned = np.take_along_axis(state[:, None], (np.arange(N) + units[..., None]) % N, axis=2)
    each = units.shape[1]
    probes = runs.probe(rows.repeat(each), turned.reshape(-1, N), duration.repeat(each))
    profile = probes.keep_profile()
    probes.advance()
    return profile[:, 1].reshape(-1, each).max(axis=1)


def observe(runs: Runs, rows: Array, period: Array, K: Array) -> Waveform:
    """A travelling wave is itself again, s units further on, after s·K/N of a period.

    So snapshots at those times, shifted back, are all the same. Their mean is the part of the state
    that travels as wave K, harmonics included.
    """
    N = runs.state.shape[1]
    # A stride that is coprime to N, near its golden section, spreads the shifts over all scales.
    stride = next(s for s in range(round(0.382 * N), N) if math.gcd(s, N) == 1)
    shifts = np.arange(min(N, _SNAPSHOTS)) * stride % N
    phases = K[:, None] * shifts % N / N
    in_time = phases.argsort(axis=1, kind="stable")

    probes = runs.probe(rows, runs.state[rows], period)
    snapshots = probes.keep_samples(np.take_along_axis(phases, in_time, 1) * period[:, None])
    profile = probes.keep_profile(2 * np.pi / period)
    probes.advance()

    size = np.abs(snapshots).max(axis=(1, 2))
    scaled = snapshots / size[:, None, None]
    power = (scaled**2).reshape(len(rows), -1).mean(axis=1)
    lost, deviation = np.empty((2, 2, len(rows)))
    for side, direction in enumerate((1, -1)):
        units = (np.arange(N) + direction * shifts[in_time][..., None]) % N
        aligned = np.take_along_axis(scaled, units, axis=2)
        rest = (aligned - aligned.mean(axis=1, keepdims=True)).reshape(len(rows), -1)
        lost[side], deviation[side] = (rest**2).mean(axis=1), np.abs(rest).max(axis=1)
    forward = lost[0] <= lost[1]
    return Waveform(
        direction=np.where(2 * K % N == 0, np.nan, np.where(forward, 1, -1)),
        amplitude=2 * np.hypot(profile[:, 2], profile[:, 3]) / period,
        peak=np.maximum(profile[:, 1], snapshots.max(axis=(1, 2))),
        purity=1 - lost.min(axis=0) / power,
        deviation=np.where(forward, deviation[0], deviation[1]),
        squareness=np.sqrt(power),
    )
