"""Runs in stages of growing length, and how far a converging sequence still has to go."""

from collections.abc import Callable

import numpy as np

from neurosc.arrays import Array, first_true
from neurosc.numerics.runs import Runs

PROMISE = 1e-6  # relative error of a settled measurement
SAFETY = 3.0  # the distance that remains is an estimate, so it is reported this many times over

_STAGES_IN_A_DOUBLING = 4  # on average a run overshoots its answer by a tenth

# Given rows, and which of them may stop now: which have finished, and how long each should go on.
Check = Callable[[Array, Array], tuple[Array, Array]]


def accuracy_goal(tolerance: Array) -> Array:
    """A tolerance looser than the default asks for a rougher answer, not for none."""
    return np.clip(1e4 * tolerance, PROMISE, 1e-2)


def still_changing(t_end: Array) -> Array:
    return first_true(
        (np.isnan(t_end), "still changing at t_max; raise t_max"),
        (True, "still changing at t_end; raise it, or use t_end: auto"),
    )


def run_in_stages(runs: Runs, automatic: Array, first_stage: Array, check: Check) -> None:
    """Advance and check each run until it has finished, diverged or reached its end."""
    end = runs.table.end
    rows = np.arange(len(runs))
    until = np.where(automatic, first_stage, end / 4)
    while rows.size:
        runs.advance(rows, until)
        rows = rows[~runs.diverged[rows]]
        if not rows.size:
            return
        at_end = runs.t[rows] >= end[rows]
        finished, wait = check(rows, automatic[rows] | at_end)
        t = runs.t[rows]
        until = np.fmax(t * 2 ** (1 / _STAGES_IN_A_DOUBLING), t + wait)
        going = ~(finished | at_end)
        rows, until = rows[going], until[going]


class History:
    """A residual at each of the latest stages, which span the last three quarters of a run."""

    def __init__(self, count: int) -> None:
        self._times, self._values = np.full((2, count, 2 * _STAGES_IN_A_DOUBLING), np.nan)

    def add(self, rows: Array, times: Array, values: Array) -> None:
        for record, newest in ((self._times, times), (self._values, values)):
            record[rows] = np.column_stack([newest, record[rows, :-1]])

    def decay_rate(self, rows: Array) -> Array:
        times, values = self._times[rows], self._values[rows]
        rates = np.log(values[:, 1:3] / values[:, :1]) / (times[:, :1] - times[:, 1:3])
        return np.fmin(*rates.T)  # a short last stage alone could show any rate

    def persistent(self, rows: Array) -> Array:
        """Whether the residual has kept its size from the run's second quarter to its last half."""
        values = np.minimum(self._values[rows], 1)  # beyond that, one is as irregular as another
        late, early = values.reshape(len(rows), 2, _STAGES_IN_A_DOUBLING).max(axis=2).T
        return (late < 2 * early) & (early < 2 * late)
