"""The mean turn of an iterated rule whose iterates are too far apart to interpolate.

Over many turns the iterates fill an invariant curve, and a smooth window on the turns' lengths
converges quickly to their mean. Two stretches in a row show the error.
"""

import numpy as np

from neurosc.arrays import Array
from neurosc.attractors.probing import Probes, largest

TURNS_AVERAGED = 2048
_MOST_ITERATIONS = 3e8
_AT_ONCE = 2_000_000  # numbers in the records of turns
_SHORTEST_TURN, _REGULAR = 6, 0.2  # iterations, and spread of the turns: else it is no simple cycle


def stretch(period: Array) -> Array:
    return np.ceil(np.minimum(TURNS_AVERAGED * period, _MOST_ITERATIONS))


def mean_turn(probes: Probes, state: Array, period: Array, scale: Array, goal: Array) -> Array:
    """The period and its relative error, or NaN if the turns are irregular.

    The error also covers how far the extreme iterates fall short of the curve's extremes.
    """
    found = np.full((2, len(state)), np.nan)
    turning = probes.runs.crossings(probes.rows)[1]
    bends = (np.diff(probes.iterates(turning[:, i], np.arange(3)), 2, axis=1)[:, 0] for i in (0, 1))
    bend = np.max([largest(bend / scale) for bend in bends], axis=0)
    # Even with evenly spread phases, the turns that there is time for may be too few.
    rows = np.flatnonzero(_shortfall(bend, period / stretch(period)) <= goal)
    at_once = max(1, _AT_ONCE // (2 * TURNS_AVERAGED * state.shape[1]))
    for i in (rows[start : start + at_once] for start in range(0, len(rows), at_once)):
        mean, change, gap = _mean_turn(probes[i], state[i], period[i])
        found[:, i] = mean, np.maximum(change, _shortfall(bend[i], gap))
    return found


def _shortfall(bend: Array, gap: Array) -> Array:
    """The highest iterate falls short of the curve by less the more closely the turns' phases fill
    one iteration. A turn that is locked to a few phases leaves a wide gap."""
    return bend * gap**2 / 8


def _mean_turn(probes: Probes, state: Array, period: Array) -> tuple[Array, Array, Array]:
    means = []
    for _ in range(2):
        probe = probes.start(state, stretch(period))
        probe.keep_crossings(2 * TURNS_AVERAGED)
        probe.advance()
        times = probe.crossings(np.arange(len(state)))[0]
        mean, gap = np.array([_turns(row[::2]) for row in times]).T
        means.append(mean)
        probes, state = probes.at(probe.t), probe.state
    return mean, np.abs(means[0] / mean - 1), gap


def _turns(times: Array) -> tuple[float, float]:
    """Their mean length, and the widest gap between their phases."""
    times = times[np.isfinite(times)]
    turns = -np.diff(times)
    if len(turns) < 4 or turns.min() < max(_SHORTEST_TURN, (1 - _REGULAR) * turns.max()):
        return np.nan, np.nan
    window, phases = np.hanning(len(turns)) ** 2, np.sort(times % 1)
    return (turns * window).sum() / window.sum(), np.diff(phases, append=phases[0] + 1).max()
