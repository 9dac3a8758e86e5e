"""The largest Lyapunov exponent, from the growth of a nudge that is renewed at short intervals."""

import numpy as np

from neurosc.arrays import Array, Columns
from neurosc.models.interface import Model
from neurosc.models.points import Points
from neurosc.numerics.linearisation import flow_derivative
from neurosc.numerics.runs import FINEST_TOLERANCE, Runs

_USUAL_INTERVAL, _LONGEST_INTERVAL = 2.0, 10.0  # in the model's unit of time
_REGULAR, _IRREGULAR = 800, 6400  # intervals averaged; under chaos the error falls only as the root
_ALIGNING = 400  # intervals in which the nudge turns to the direction that grows fastest
_BLOCKS, _SAFETY = 8, 3.0
_NUDGE, _DIFFERENCE_ERROR = 1e-5, 1e-8
_FEWEST_PERIODS = 20
_FEWEST_FOLDS = 5  # a mere change of speed along the path can stretch a nudge this much


def largest_exponent(model: Model, points: Points, runs: Runs, summary: Columns) -> Columns:
    """From each run's last state on, in the user's time."""
    unit, neutral = model.time_unit(points), model.neutral_directions(points)
    natural = model.shortest_period(points) / unit / np.pi
    interval = np.minimum(natural, _USUAL_INTERVAL)
    period = summary.get("period", np.nan)
    turn = np.minimum(2 * _FEWEST_PERIODS / _REGULAR * period / unit, _LONGEST_INTERVAL)
    interval = np.where(model.discrete(points), np.ceil(natural), np.fmax(interval, turn))
    counts = np.where(np.isin(summary["outcome"], ("mixed", "unsettled")), _IRREGULAR, _REGULAR)
    exponent, error = estimates = np.full((2, len(points)), np.nan)
    for count in np.unique(counts[~runs.diverged]):
        rows = np.flatnonzero((counts == count) & ~runs.diverged)
        growths = _growths(runs, rows, interval[rows], _ALIGNING + count, neutral)
        estimates[:, rows] = _mean_and_error(growths[:, _ALIGNING:]) / (interval * unit)[rows]
    span = counts * interval * unit
    unproven = (np.abs(exponent) * span < _FEWEST_FOLDS) & (summary["outcome"] != "fixed_point")
    error += unproven * np.abs(exponent)
    too_slow = _FEWEST_PERIODS * period > span
    reason = summary["reason"].copy()
    reason[too_slow] = "the period is too long to measure a Lyapunov exponent"
    return {
        "lyapunov_exponent": np.where(too_slow, np.nan, exponent),
        "lyapunov_uncertainty": np.where(too_slow, np.nan, error),
        "reason": reason,
    }


def _mean_and_error(growths: Array) -> Array:
    blocks = _smooth_mean(growths.reshape(len(growths), _BLOCKS, -1))
    scatter = blocks.std(axis=1, ddof=1) / np.sqrt(_BLOCKS)
    drift = np.abs(np.diff(blocks.reshape(len(growths), 2, -1).mean(axis=2)))[:, 0]
    error = _SAFETY * np.maximum(scatter, drift) + _DIFFERENCE_ERROR
    return np.array([_smooth_mean(growths), error])


def _growths(runs: Runs, rows: Array, interval: Array, count: int, neutral: Array) -> Array:
    """ln of the factor by which the nudge grows in each interval."""
    state = runs.state[rows]
    direction = np.tile(np.random.default_rng(0).standard_normal(state.shape[1]), (len(rows), 1))
    growths = np.empty((len(rows), count))
    for column in growths.T:
        for vector in neutral:
            direction -= vector * (direction * vector).sum(axis=1, keepdims=True)
        size = _NUDGE * np.maximum(1, np.abs(state).max(axis=1))
        nudge = direction * (size / np.sqrt((direction**2).sum(axis=1)))[:, None]
        direction = flow_derivative(runs, rows, state, interval, nudge[:, None])[:, 0]
        column[:] = np.log(np.sqrt((direction**2).sum(axis=1)) / size)
        onwards = runs.probe(rows, state, interval, FINEST_TOLERANCE)
        onwards.advance()
        state = onwards.state
    return growths


def _smooth_mean(values: Array) -> Array:
    """Under a smooth window, an oscillation leaves next to nothing in the mean."""
    window = np.hanning(values.shape[-1] + 2)[1:-1] ** 2
    return (values * window).sum(axis=-1) / window.sum()
