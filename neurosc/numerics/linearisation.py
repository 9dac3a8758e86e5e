"""Derivatives of a flow, measured by running neighbouring trajectories."""

import numpy as np

from neurosc.arrays import Array
from neurosc.numerics.runs import FINEST_TOLERANCE, Runs


def flow_derivative(runs: Runs, rows: Array, state: Array, duration: Array, nudges: Array) -> Array:
    """Half the difference between the ends of runs from state ± nudge, which has no even terms.

    `nudges` and the result are indexed by row, nudge and variable.
    """
    starts = state[:, None, None] + np.stack([nudges, -nudges], axis=2)
    each = starts.shape[1] * 2
    probes = runs.probe(
        rows.repeat(each),
        starts.reshape(-1, state.shape[1]),
        duration.repeat(each),
        FINEST_TOLERANCE,
    )
    probes.advance()
    ends = probes.state.reshape(starts.shape)
    return (ends[:, :, 0] - ends[:, :, 1]) / 2


def velocity(runs: Runs, rows: Array, state: Array, interval: Array) -> Array:
    """The time derivative, by a fourth-order difference over four of these intervals."""
    probes = runs.probe(rows, state, 4 * interval, FINEST_TOLERANCE)
    later = probes.keep_samples(interval[:, None] * np.arange(1, 5))
    probes.advance()
    one, two, three, four = (later - state[:, None]).swapaxes(0, 1)
    return (4 * one - 3 * two + 4 / 3 * three - four / 4) / interval[:, None]


def stability(growth: Array, error: Array | float) -> Array:
    """The word for a rate of growth that is known to within `error`."""
    cases = [growth > error, growth < -error, np.abs(growth) <= error]
    return np.select(cases, ["unstable", "stable", "marginal"], "").astype(object)
