"""Decides what a neuron has reached in the mean field of its patterns, and measures it."""

import numpy as np

from neurosc.arrays import Array, Columns, first_true, write_rows
from neurosc.models.bcm.patterns.inputs import THETA, WEIGHTS, Inputs
from neurosc.models.bcm.patterns.theory import rates_of
from neurosc.models.bcm.patterns.waking import NEVER_WAKES, SILENT, never_wakes
from neurosc.models.points import Points
from neurosc.numerics import returns
from neurosc.numerics.linearisation import flow_derivative, stability
from neurosc.numerics.returns import largest
from neurosc.numerics.runs import FINEST_TOLERANCE, Runs
from neurosc.numerics.settling import SAFETY, History, accuracy_goal, run_in_stages, still_changing

_FIRST_STAGE = 20  # in units of τ
_CROSSINGS = 32  # room for a cycle with eight maxima of θ
_SLOW = 1e-4  # relative change in a stage, below which rest is worth testing for
_NUDGE, _DIFFERENCE_ERROR = 1e-5, 1e-9
_FAINT = 1e-4  # θ and responses below this are in a trough, and not at rest
_ROUND_OFF = 1e-13  # relative motion in a short run that shows nothing
_ASLEEP = "in a trough that outlasts the run"
_LASTING = 1000  # turns after which an irregular oscillation is taken to stay


def measure(points: Points, runs: Runs, summary: Columns, unit: Array) -> None:
    runs.keep_crossings(_CROSSINGS)
    judge = _Judge(points, runs, summary, unit)
    run_in_stages(runs, np.isnan(points["t_end"]), _FIRST_STAGE * judge.tau, judge.check)
    if not points.common("multipliers"):
        summary["stability"][:], summary["floquet"][:] = "", np.nan


def _growing_part(motion: Array, matrix: Array) -> Array:
    """The size of the part of each motion that its matrix, applied from the right, enlarges."""
    factors, modes = np.linalg.eig(matrix)
    return largest(np.einsum("ri,rij->rj", motion, modes) * (np.abs(factors) > 1))


class _Judge:
    def __init__(self, points: Points, runs: Runs, summary: Columns, unit: Array) -> None:
        self.points, self.runs, self.summary, self.unit = points, runs, summary, unit
        self.inputs, self.tau = Inputs.of(points), points["tau"] / unit
        self.discrete = points.common("rule") != "ode"
        self.goal, self.history = accuracy_goal(runs.table.tolerance), History(len(runs))
        self.earlier = self._felt(runs.state)
        self.silent = largest(self.earlier[:, 1:]) == 0
        self.learning_rate = points["eta"] * unit * self.inputs.strongest
        # Changes of θ, and of the weights within the patterns' span, of about a unit response each.
        span = self.inputs.span / largest(self.inputs.responses(self.inputs.span))[:, None]
        self.basis = np.vstack(
            [np.eye(runs.state.shape[1])[THETA], np.pad(span, ((0, 0), (WEIGHTS, 0)))]
        )

    def _felt(self, state: Array) -> Array:
        responses = self.inputs.responses(state[..., WEIGHTS:])
        return np.concatenate([state[..., THETA:WEIGHTS], responses], axis=-1)

    def _coordinates(self, change: Array) -> Array:
        return np.einsum("...j,ij->...i", change, self.basis) / (self.basis**2).sum(axis=1)

    def _linearised(self, rows: Array, duration: Array) -> Array:
        """The derivative of the flow from each row's state, transposed."""
        state = self.runs.state[rows]
        nudge = _NUDGE * largest(self._felt(state))[:, None, None]
        change = flow_derivative(self.runs, rows, state, duration, nudge * self.basis)
        return np.nan_to_num(self._coordinates(change / nudge))

    def check(self, rows: Array, may_stop: Array) -> tuple[Array, Array]:
        felt, t = self._felt(self.runs.state[rows]), self.runs.t[rows]
        at_end = t >= self.runs.table.end[rows]
        slow = largest(felt - self.earlier[rows]) <= _SLOW * largest(felt)
        self.earlier[rows] = felt
        silent, faint = self.silent[rows], largest(felt) < _FAINT
        waking_rate = largest(felt[:, 1:]) * self.learning_rate[rows]
        asleep = faint & (waking_rate * (self.runs.table.end[rows] - t) < 0.01)
        never = np.zeros(len(rows), bool)
        never[may_stop] = never_wakes(self.inputs, self.runs.state[rows[may_stop]])
        finished = may_stop & (silent | asleep | never)
        reason = first_true((never[finished], NEVER_WAKES), (True, _ASLEEP))
        write_rows(self.summary, rows[finished], outcome="unsettled", reason=reason)
        stays = {"outcome": "fixed_point", "stability": "unstable", "reason": SILENT}
        write_rows(self.summary, rows[finished & silent], **stays)
        if (still := np.flatnonzero(may_stop & (slow | at_end) & ~finished & ~faint)).size:
            finished[still] = self._report_rest(rows[still])

        times, states = self.runs.crossings(rows)
        turning = self._felt(states)
        swing = largest(turning[:, 0] - turning[:, 1])
        _, residual, period = returns.best_return(times, turning, swing, self.goal[rows], odd=False)
        period[~(t - times[:, 0] < 2 * period)] = np.nan
        self.history.add(rows, times[:, 0], residual)
        residual += 0.1 * self.runs.table.tolerance[rows] * largest(felt) / swing
        remaining = SAFETY * residual / returns.gap(self.history.decay_rate(rows), period)
        cycling = may_stop & ~finished & (remaining <= self.goal[rows])
        if (ended := np.flatnonzero(~finished & (cycling | at_end))).size:
            self._report_motion(rows[ended], period[ended], residual[ended], remaining[ended])
        return finished | cycling, period

    def _report_rest(self, rows: Array) -> Array:
        """A step of Newton's method tells how far the fixed point is, however slow the approach."""
        state = self.runs.state[rows]
        rate = self.tau[rows] * self.learning_rate[rows]
        duration = self.tau[rows] / np.maximum(1, 2 * rate)
        duration = np.ceil(duration) if self.discrete else duration
        onwards = self.runs.probe(rows, state, duration, FINEST_TOLERANCE)
        onwards.advance()
        matrix, felt = self._linearised(rows, duration), self._felt(state)
        inverse = np.linalg.pinv(matrix - np.eye(len(self.basis)), rtol=1e-14)
        motion = self._coordinates(onwards.state - state)
        step = np.einsum("ri,rij->rj", motion, inverse)
        distance = SAFETY * largest(step) / largest(felt)
        resting, elapsed = distance <= self.goal[rows], duration * self.unit[rows]
        rates = rates_of(np.log(np.linalg.eigvals(matrix).astype(complex)) / elapsed[:, None])
        columns = rates | self.inputs.selection(felt[:, 1:])
        columns |= {
            "stability": stability(
                -rates["slow_rate"], (distance + _DIFFERENCE_ERROR) / elapsed * rate.clip(max=1)
            ),
            "theta_mean": felt[:, 0],
            "uncertainty": distance,
        }
        # Only a symmetry holds a run at an unstable point. Any other run is passing through.
        unstable = np.flatnonzero(resting & (columns["stability"] == "unstable"))
        leaving = _growing_part(motion[unstable], matrix[unstable])
        resting[unstable] = leaving <= _ROUND_OFF * largest(felt[unstable])
        write_rows(
            self.summary,
            rows[resting],
            outcome="fixed_point",
            **{k: v[resting] for k, v in columns.items()},
        )
        return resting

    def _report_motion(self, rows: Array, period: Array, residual: Array, remaining: Array) -> None:
        cycling = remaining <= self.goal[rows]
        irregular = (residual > returns.FAR_FROM_PERIODIC) & self.history.persistent(rows)
        irregular &= self.runs.t[rows] > _LASTING * period
        write_rows(
            self.summary,
            rows,
            outcome=first_true((cycling, "cycle"), (irregular, "mixed"), (True, "unsettled")),
            reason=first_true(
                (cycling, ""),
                (irregular, "the responses oscillate, and do not repeat"),
                (True, still_changing(self.points["t_end"][rows])),
            ),
            period=np.where(irregular, np.nan, period * self.unit[rows]),
            uncertainty=np.where(irregular, np.nan, np.minimum(remaining, 1)),
            **self.inputs.selection(self._felt(self.runs.state[rows])[:, 1:]),
        )
        periodic = np.isfinite(period) & ~irregular
        write_rows(
            self.summary, rows[irregular], selected=np.nan, selectivity=np.nan, response=np.nan
        )
        if periodic.any():
            self._observe_cycle(rows[periodic], period[periodic])
        if cycling.any() and not self.discrete:
            roots = np.linalg.eigvals(self._linearised(rows[cycling], period[cycling]))
            trivial = np.abs(roots - 1).argmin(axis=1)[:, None]
            error = 10 * np.abs(np.take_along_axis(roots, trivial, 1)[:, 0] - 1) + _DIFFERENCE_ERROR
            np.put_along_axis(roots, trivial, 0, 1)
            floquet = largest(roots)
            write_rows(
                self.summary,
                rows[cycling],
                floquet=floquet,
                stability=stability(floquet - 1, error),
            )

    def _observe_cycle(self, rows: Array, period: Array) -> None:
        """A cycle's responses are taken where θ is highest."""
        state, (times, states) = self.runs.state[rows], self.runs.crossings(rows)
        turning, recent = self._felt(states), times >= times[:, :1] - period[:, None]
        top = turning[
            np.arange(len(rows)), np.where(recent, turning[..., 0], -1).argmax(axis=1), 1:
        ]
        watched = top.argmax(axis=1)
        state[:, 0] = self._felt(state)[np.arange(len(rows)), 1 + watched]
        probe = self.runs.probe(rows, state, np.ceil(1.2 * period))
        probe.table.parameters[:, 2] = watched
        probe.keep_crossings(1)
        extremes = probe.keep_profile()
        probe.advance()
        selection = self.inputs.selection(top)
        write_rows(self.summary, rows, c_min=extremes[:, 0], c_max=extremes[:, 1], **selection)
