"""Averages over a run in which one pattern is drawn for each iteration."""

import numpy as np

from neurosc.arrays import Columns, first_true, write_rows
from neurosc.models.bcm.patterns.inputs import THETA, WEIGHTS, Inputs
from neurosc.models.bcm.patterns.waking import NEVER_WAKES, SILENT, never_wakes
from neurosc.models.points import Points
from neurosc.numerics.blocks import BLOCKS, SIGNIFICANT, mean_and_error
from neurosc.numerics.runs import Runs
from neurosc.numerics.settling import still_changing

_LEARNING, _MEMORIES = 400, 4000  # the least length of a run, in the slowest learning time and in τ
_SAMPLES_IN_A_BLOCK = 256
_SAMPLES = _SAMPLES_IN_A_BLOCK * BLOCKS
_AWAKE = 0.1  # θ is at least 1 at every state that responds
_STEADY = 0.3  # spread of the response over its mean


def measure(points: Points, runs: Runs, summary: Columns) -> None:
    """Over the run's second half. With t_end: auto, the run doubles while that still drifts."""
    inputs, end, automatic = Inputs.of(points), runs.table.end, np.isnan(points["t_end"])
    least = np.maximum(_LEARNING / (points["eta"] * inputs.weakest), _MEMORIES * points["tau"])
    until, rows = np.where(automatic, np.minimum(np.ceil(least), end), end), np.arange(len(points))
    silent = np.abs(inputs.responses(runs.state[:, WEIGHTS:])).max(axis=1) == 0
    while rows.size:
        begin = np.maximum(until / 2, runs.t)[:, None]
        states = runs.keep_samples(
            np.round(begin + (until[:, None] - begin) * np.linspace(0, 1, _SAMPLES))
        )
        runs.advance(rows, until[rows])
        rows = rows[~runs.diverged[rows]]
        theta, c = states[rows, :, THETA], inputs.responses(states[rows, :, WEIGHTS:])
        blocks = c.reshape(len(rows), BLOCKS, _SAMPLES_IN_A_BLOCK, len(inputs.p))
        blocks = blocks.mean(axis=2).swapaxes(1, 2)
        mean, errors, drifting = mean_and_error(blocks)
        best = np.arange(len(rows)), mean.argmax(axis=1)
        # A response that has all but vanished may go on falling.
        drifting &= np.ptp(blocks, axis=2) > 1e-3 * mean[best][:, None]
        settled = ~drifting.any(axis=1) & (theta.mean(axis=1) > _AWAKE)
        steady = c.std(axis=1)[best] < _STEADY * mean[best]
        never = never_wakes(inputs, runs.state[rows])
        columns = inputs.selection(mean, SIGNIFICANT * errors.max(axis=1)) | {
            "outcome": first_true(
                (silent[rows], "fixed_point"),
                (~settled, "unsettled"),
                (steady, "fixed_point"),
                (True, "mixed"),
            ),
            "stability": first_true((silent[rows] & points.common("multipliers"), "unstable")),
            "reason": first_true(
                (silent[rows], SILENT),
                (never, NEVER_WAKES),
                (~settled, still_changing(points["t_end"][rows])),
                (steady, "averaged over the patterns drawn"),
                (True, "the responses swing widely"),
            ),
            "theta_mean": theta.mean(axis=1),
            "theta_sd": theta.std(axis=1),
            "uncertainty": np.minimum(errors[best] / np.abs(mean[best]), 1),
        }
        # A run that goes on may yet diverge, and must then hold no averages.
        finished = settled | never | silent[rows] | (until[rows] >= end[rows])
        write_rows(summary, rows[finished], **{k: v[finished] for k, v in columns.items()})
        rows, until = rows[~finished], np.minimum(2 * until, end)
