"""A BCM cycle's period, extremes and multiplier, from the turning points of c."""

from dataclasses import dataclass

import numpy as np

from neurosc.arrays import Array
from neurosc.numerics.runs import Runs

TURNING_POINTS = 6  # three maxima, and so two periods to compare

_DETERMINANTS = 192  # they resolve every cycle whose multiplier is not all but 0
_TURNS_AVERAGED, _MOST_ITERATIONS = 2048, 3e8
_SHORTEST_TURN, _REGULAR = 6, 0.2  # iterations, and spread of the turns: else it is no simple cycle


@dataclass(frozen=True)
class Cycle:
    period: Array
    c_min: Array
    c_max: Array
    change: Array  # relative, from the estimate before
    top: Array  # the state at c_max


def latest_turn(runs: Runs, rows: Array) -> Cycle:
    times, states = runs.crossings(rows)
    each, c = np.arange(len(rows))[:, None], states[..., 0]
    maxima = (c[:, :1] < c[:, 1:2]) + np.array([0, 2, 4])
    periods = -np.diff(times[each, maxima])
    highs, lows = c[each, maxima[:, :2]], c[each, maxima[:, :2] + 1]
    # The swing is here because a small spiral changes its extremes very little in a turn.
    changes = [np.abs(x[:, 1] / x[:, 0] - 1) for x in (periods, highs, lows, highs - lows)]
    top = states[each, maxima][:, 0]
    return Cycle(periods[:, 0], lows[:, 0], highs[:, 0], np.max(changes, axis=0), top)


def averaged(runs: Runs, rows: Array, period: Array) -> Array:
    """Period, c_min, c_max and their error, for an iterated rule too coarse to interpolate.

    Over many turns the iterates fill the invariant curve, and a smooth window on the turns' lengths
    converges quickly to their mean. Two stretches in a row show the error.
    """
    state, stretches = runs.state[rows], []
    length = np.ceil(np.minimum(_TURNS_AVERAGED * period, _MOST_ITERATIONS))
    for _ in range(2):
        probe = runs.probe(rows, state, length)
        probe.keep_crossings(2 * _TURNS_AVERAGED)
        extremes = probe.keep_profile()[:, :2]
        probe.advance()
        mean, gap = np.array(list(map(_turns, *probe.crossings(np.arange(len(rows)))))).T
        stretches.append(np.vstack([mean, extremes.T]))
        state = probe.state
    first, second = stretches
    # The highest iterate falls short of the curve by less the more closely the turns' phases fill
    # one iteration. A turn locked to a few phases leaves a wide gap.
    k, b = runs.table.parameters[rows].T
    shortfall = k * b * second[2] ** 2 * gap**2 / 8
    error = np.maximum(np.abs(first / second - 1).max(axis=0), shortfall)
    return np.where(np.isnan(error), np.nan, np.vstack([second, error]))


def _turns(times: Array, states: Array) -> tuple[float, float]:
    """Their mean length, and the widest gap between their phases; NaN if they are irregular."""
    maxima = times[int(states[0, 0] < states[1, 0]) :: 2]
    maxima = maxima[np.isfinite(maxima)]
    turns = -np.diff(maxima)
    if len(turns) < 4 or turns.min() < max(_SHORTEST_TURN, (1 - _REGULAR) * turns.max()):
        return np.nan, np.nan
    window, phases = np.hanning(len(turns)) ** 2, np.sort(maxima % 1)
    return (turns * window).sum() / window.sum(), np.diff(phases, append=phases[0] + 1).max()


def flow_multiplier(runs: Runs, rows: Array, state: Array, period: Array) -> Array:
    """Liouville's formula. The divergence is α(2c − θ) − 1, and c − θ averages to 0 in a turn."""
    probe = runs.probe(rows, state, period)
    profile = probe.keep_profile()
    probe.advance()
    return np.exp(runs.table.parameters[rows, 0] * profile[:, 2] - period)


def map_multiplier(runs: Runs, rows: Array, state: Array, period: Array, rule: str) -> Array:
    """Nothing shrinks along an invariant curve, so this is the factor by which areas do in a turn.

    A window over three whole turns takes the mean of ln det, though a turn is no whole number.
    """
    span = 3 * period[:, None]
    times = np.minimum(np.ceil(span / _DETERMINANTS) * np.arange(_DETERMINANTS), np.ceil(span))
    probe = runs.probe(rows, state, times[:, -1])
    c, theta = probe.keep_samples(times).transpose(2, 0, 1)
    probe.advance()
    k, b = runs.table.parameters[rows].T[..., None]
    met = theta + b * (c * c - theta) * (rule == "theta_first")
    det = (1 - b) * (1 + k * (2 * c - met)) + 2 * k * b * c * c * (rule == "simultaneous")
    window = np.sin(np.pi * times / span) ** 4 * (times < span)
    return np.exp(period * (np.log(np.abs(det) + 1e-300) * window).sum(axis=1) / window.sum(axis=1))
