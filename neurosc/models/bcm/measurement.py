"""Decides, stage by stage, what each BCM neuron has reached, and measures it."""

import numpy as np

from neurosc.arrays import Array, Columns, first_true, write_rows
from neurosc.models.bcm import theory
from neurosc.models.bcm.rates import local_rates
from neurosc.models.points import Points
from neurosc.numerics.linearisation import stability
from neurosc.numerics.runs import FINEST_TOLERANCE, Runs
from neurosc.numerics.settling import SAFETY, accuracy_goal, run_in_stages

_TURNING_POINTS = 6  # three maxima, and so two periods to compare
_FIRST_STAGE = 20  # in units of τ
_MARGINAL_RUN = 100  # in units of τ: enough to show the oscillation at the Hopf point
_SMALL = 1e-3  # c below this is in a trough, or creeping up to 0
_LARGEST_GAP = 0.3  # share of its distance from the cycle that an orbit is sure to lose in a turn
_NUDGE = 1e-5


def measure(points: Points, runs: Runs, summary: Columns, unit: Array) -> None:
    judge = _Judge(points, runs, summary, unit)
    runs.keep_crossings(_TURNING_POINTS)
    run_in_stages(runs, np.isnan(points["t_end"]), _FIRST_STAGE * judge.tau, judge.check)
    cycles = np.flatnonzero(summary["outcome"] == "cycle")
    if points.common("multipliers") and cycles.size:
        floquet, error = judge.multiplier(cycles)
        write_rows(summary, cycles, floquet=floquet, stability=stability(floquet - 1, error))
    if not points.common("multipliers"):
        summary["stability"][:] = ""


class _Judge:
    def __init__(self, points: Points, runs: Runs, summary: Columns, unit: Array) -> None:
        self.points, self.runs, self.summary, self.unit = points, runs, summary, unit
        self.discrete = points.common("rule") != "ode"
        self.tau = points["tau"] / unit
        self.noise = np.where(self.discrete, FINEST_TOLERANCE, runs.table.tolerance)
        self.goal = accuracy_goal(self.noise)
        self.silent = runs.state[:, 0] == 0
        rates, error = local_rates(points, runs, unit, self.discrete)
        summary.update(rates)
        self.rest = stability(-rates["slow_rate"], error)
        self.growth = np.abs(rates["slow_rate"]) * unit
        self.unresolved = np.isnan(rates["g"]) | np.isnan(rates["slow_rate"])

    def _turns(self, rows: Array) -> tuple[Array, Array, Array, Array]:
        """The last two periods, maxima and minima, newest first; and the state at the last maximum."""
        times, states = self.runs.crossings(rows)
        each, c = np.arange(len(rows))[:, None], states[..., 0]
        maxima = (c[:, :1] < c[:, 1:2]) + np.array([0, 2, 4])
        periods = -np.diff(times[each, maxima])
        return (
            periods,
            c[each, maxima[:, :2]],
            c[each, maxima[:, :2] + 1],
            states[each, maxima][:, 0],
        )

    def check(self, rows: Array, may_stop: Array) -> tuple[Array, Array]:
        (c, theta), t, end = self.runs.state[rows].T, self.runs.t[rows], self.runs.table.end[rows]
        rest, goal, silent = self.rest[rows], self.goal[rows], self.silent[rows]

        distance = SAFETY * np.where(silent, theta, np.maximum(np.abs(c - 1), np.abs(theta - 1)))
        resting = (distance <= goal) & (silent | (rest != "unstable") | (distance == 0))

        periods, highs, lows, _ = self._turns(rows)
        swings = highs - lows
        changes = [np.abs(x[:, 1] / x[:, 0] - 1) for x in (periods, highs, lows, swings)]
        residual = np.max(changes, axis=0) + 0.1 * self.noise[rows] * highs[:, 0] / swings[:, 0]
        # Just past the Hopf point, the cycle attracts twice as fast as the fixed point repels.
        remaining = SAFETY * residual / np.minimum(self.growth[rows] * periods[:, 0], _LARGEST_GAP)
        if self.discrete:
            remaining = np.maximum(remaining, self._interpolation_error(rows, highs[:, 0]))
        cycling = (remaining <= goal) & ~resting

        points, automatic = self.points.take(rows), np.isnan(self.points["t_end"][rows])
        log_waking = np.logaddexp(
            np.log(t * self.unit[rows]), theory.log_waking_time(points, c, theta)
        )
        asleep = ~silent & (c >= 0) & (c < _SMALL) & (log_waking > np.log(end * self.unit[rows]))
        asleep &= (theta < 1) | (c == 0)  # an iterated rule can still flip sign at a high threshold
        creeping = (c < 0) & (np.maximum(-c, theta) < _SMALL)
        marginal = (rest == "marginal") & ~(resting | asleep | (c <= 0))
        hopeless = asleep | creeping | (marginal & (t >= _MARGINAL_RUN * self.tau[rows]))
        finished = may_stop & (resting | cycling | hopeless | (t >= end))

        oscillating = cycling | ((rest != "stable") & ~resting & np.isfinite(remaining))
        waking = np.full(len(rows), "", object)
        waking[finished & asleep] = [_waking(x) for x in log_waking[finished & asleep]]
        columns = {
            "outcome": first_true(
                (resting, "fixed_point"), (cycling, "cycle"), (True, "unsettled")
            ),
            "period": np.where(oscillating, periods[:, 0] * self.unit[rows], np.nan),
            "c_min": np.where(oscillating, lows[:, 0], np.nan),
            "c_max": np.where(oscillating, highs[:, 0], np.nan),
            "uncertainty": np.minimum(np.where(oscillating, remaining, distance), 1),
            "stability": first_true((resting & silent, "unstable"), (resting | marginal, rest)),
            "reason": first_true(
                (resting & silent, "c = 0 stays 0, though any c > 0 would wake"),
                ((resting | cycling) & self.unresolved[rows], "a rate is lost in round-off"),
                (resting | cycling, ""),
                (asleep, waking),
                (c < 0, "c is negative, and creeps up to 0 without reaching it"),
                (marginal, "at the Hopf point the oscillation fades only algebraically"),
                (
                    oscillating
                    & self.discrete
                    & (self._interpolation_error(rows, highs[:, 0]) > goal),
                    "too few iterations in a turn to locate the extremes",
                ),
                (automatic, "still changing at t_max; raise t_max"),
                (True, "still changing at t_end; raise it, or use t_end: auto"),
            ),
        }
        write_rows(self.summary, rows[finished], **{k: v[finished] for k, v in columns.items()})
        return finished, np.where(oscillating, periods[:, 0], 0)

    def _interpolation_error(self, rows: Array, c_max: Array) -> Array:
        return 0 * c_max

    def multiplier(self, rows: Array) -> tuple[Array, Array]:
        """The cycle's nontrivial multiplier, and its error."""
        periods, _, _, top = self._turns(rows)
        period = periods[:, 0]
        if not self.discrete:
            # Liouville: the divergence is α(2c − θ) − 1, and c − θ averages to 0 over a cycle.
            probe = self.runs.probe(rows, top, period)
            profile = probe.keep_profile(np.zeros(len(rows)))
            probe.advance()
            floquet = np.exp(theory.alpha(self.points)[rows] * profile[:, 1] - period)
            return floquet, self.summary["uncertainty"][rows] * (1 - floquet)
        # c is stationary at its maximum, so a nudge there is a nudge of that maximum.
        starts = np.concatenate([top * (1 + _NUDGE), top * (1 - _NUDGE)])
        probe = self.runs.probe(np.tile(rows, 2), starts, np.tile(np.ceil(1.05 * period) + 2, 2))
        probe.keep_crossings(2)
        probe.advance()
        above, below = np.nanmax(probe.crossings(np.arange(len(probe)))[1][..., 0], axis=1).reshape(
            2, -1
        )
        return np.abs(above - below) / (2 * _NUDGE * top[:, 0]), np.full(len(rows), 1e-7)


def _waking(log_time: float) -> str:
    if not np.isfinite(log_time):
        return "in a trough below c = 1e-280; the neuron wakes, but later than float64 can count"
    exponent, fraction = divmod(log_time / np.log(10), 1)
    return f"in a trough; the neuron wakes at about t = {10**fraction:.2f}e{exponent:.0f}"
