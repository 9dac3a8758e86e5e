"""Decides, stage by stage, what each BCM neuron has reached, and measures it."""

import numpy as np

from neurosc.arrays import Array, Columns, first_true, write_rows
from neurosc.models.bcm import cycles, theory
from neurosc.models.bcm.rates import local_rates
from neurosc.models.points import Points
from neurosc.numerics.iteration import interpolation_error
from neurosc.numerics.linearisation import stability
from neurosc.numerics.runs import FINEST_TOLERANCE, Runs
from neurosc.numerics.settling import SAFETY, accuracy_goal, run_in_stages, still_changing

_FIRST_STAGE = 20  # in units of τ
_MARGINAL_RUN = 100  # in units of τ: enough to show the oscillation at the Hopf point
_SMALL = 1e-3  # c below this is in a trough, or creeping up to 0
_LARGEST_GAP = 0.3  # share of its distance from the cycle that an orbit is sure to lose in a turn
_COARSE = 3e-9  # an iterated rule's interpolation error, beyond which turns are averaged
_AVERAGED_AT_ONCE = 128  # runs, each with a record of thousands of turns
_LONG = 1000  # in units of τ: the multiplier, about e^(−period/τ), has underflowed by then
_TRANSIENT = 20  # e-folds of the fixed point's growth rate, after which the cycle is reached
_NEVER_WAKES = "the neuron never wakes: c is negative, and creeps up to 0 without reaching it"
_STUCK_AT_ZERO = "in a trough so deep that c has become 0, which the iterated rule never leaves"


def measure(points: Points, runs: Runs, summary: Columns, unit: Array) -> None:
    judge = _Judge(points, runs, summary, unit)
    runs.keep_crossings(cycles.TURNING_POINTS)
    run_in_stages(runs, np.isnan(points["t_end"]), _FIRST_STAGE * judge.tau, judge.check)
    if not points.common("multipliers"):
        summary["stability"][:] = ""
    elif (rows := np.flatnonzero(summary["outcome"] == "cycle")).size:
        period, floquet = (summary["period"] / unit)[rows], np.zeros(len(rows))
        short = period < _LONG * judge.tau[rows]
        cycle = runs, rows[short], runs.state[rows[short]], period[short]
        if judge.discrete:
            floquet[short] = cycles.map_multiplier(*cycle, points.common("rule"))
        else:
            floquet[short] = cycles.flow_multiplier(*cycle)
        error = summary["uncertainty"][rows] * (1 if judge.discrete else 1 - floquet)
        write_rows(summary, rows, floquet=floquet, stability=stability(floquet - 1, error))


class _Judge:
    def __init__(self, points: Points, runs: Runs, summary: Columns, unit: Array) -> None:
        self.points, self.runs, self.summary, self.unit = points, runs, summary, unit
        self.discrete = points.common("rule") != "ode"
        self.tau = points["tau"] / unit
        self.noise = np.where(self.discrete, FINEST_TOLERANCE, runs.table.tolerance)
        self.goal = accuracy_goal(self.noise)
        self.silent = runs.state[:, 0] == 0
        self.step = theory.step_sizes(points)[0] if self.discrete else np.zeros(len(points))
        self.stays_negative = _stays_negative(runs.state[:, 0], runs.state[:, 1], self.step)
        rates, error = local_rates(points, runs, unit, self.discrete)
        summary.update(rates)
        self.rest = stability(-rates["slow_rate"], error)
        self.growth = np.abs(rates["slow_rate"]) * unit
        self.unresolved = np.isnan(rates["g"]) | np.isnan(rates["slow_rate"])

    def check(self, rows: Array, may_stop: Array) -> tuple[Array, Array]:
        (c, theta), t, end = self.runs.state[rows].T, self.runs.t[rows], self.runs.table.end[rows]
        rest, goal, silent, unit = (
            self.rest[rows],
            self.goal[rows],
            self.silent[rows],
            self.unit[rows],
        )
        points = self.points.take(rows)

        distance = SAFETY * np.where(silent, theta, np.maximum(np.abs(c - 1), np.abs(theta - 1)))
        resting = (distance <= goal) & (silent | (rest != "unstable") | (distance == 0))
        period, c_min, c_max, remaining, coarse = self._cycle(rows, may_stop & ~resting)
        cycling = (remaining <= goal) & ~resting

        log_waking = np.logaddexp(np.log(t * unit), theory.log_waking_time(points, c, theta))
        # It is remembered, as c may later underflow to 0.
        self.stays_negative[rows] |= _stays_negative(c, theta, self.step[rows])
        negative = self.stays_negative[rows]
        asleep = ~(silent | negative) & (c >= 0) & (c < _SMALL) & (log_waking > np.log(end * unit))
        asleep &= (theta < 1) | (c == 0)  # at a high threshold, an iterated rule can still flip c
        creeping = negative & (np.maximum(-c, theta) < _SMALL)
        marginal = (rest == "marginal") & ~(resting | asleep | (c <= 0))
        hopeless = asleep | creeping | coarse | (marginal & (t >= _MARGINAL_RUN * self.tau[rows]))
        finished = may_stop & (resting | cycling | hopeless | (t >= end))

        oscillating = cycling | ((rest != "stable") & ~resting & np.isfinite(remaining))
        waking = np.full(len(rows), "", object)
        waking[finished & asleep] = [_waking(x) for x in log_waking[finished & asleep]]
        columns = {
            "outcome": first_true(
                (resting, "fixed_point"), (cycling, "cycle"), (True, "unsettled")
            ),
            "period": np.where(oscillating, period * unit, np.nan),
            "c_min": np.where(oscillating, c_min, np.nan),
            "c_max": np.where(oscillating, c_max, np.nan),
            "uncertainty": np.minimum(np.where(oscillating, remaining, distance), 1),
            "stability": first_true((resting & silent, "unstable"), (resting | marginal, rest)),
            "reason": first_true(
                (resting & silent, "c = 0 stays 0, though any c > 0 would wake"),
                ((resting | cycling) & self.unresolved[rows], "a rate is lost in round-off"),
                (resting | cycling, ""),
                (asleep & (c == 0) & self.discrete, _STUCK_AT_ZERO),
                (asleep, waking),
                (coarse, "the iterates do not fill one smooth cycle: they are locked or irregular"),
                (negative, _NEVER_WAKES),
                (marginal, "at the Hopf point the oscillation fades only algebraically"),
                (True, still_changing(points["t_end"])),
            ),
        }
        write_rows(self.summary, rows[finished], **{k: v[finished] for k, v in columns.items()})
        return finished, np.where(oscillating, period, 0)

    def _cycle(self, rows: Array, candidate: Array) -> tuple[Array, ...]:
        """Period, c_min, c_max, their uncertainty, and where they are final averages."""
        turn, growth = cycles.latest_turn(self.runs, rows), self.growth[rows]
        period, c_min, c_max = turn.period, turn.c_min, turn.c_max
        residual = turn.change + 0.1 * self.noise[rows] * c_max / (c_max - c_min)
        # Just past the Hopf point, the cycle attracts twice as fast as the fixed point repels.
        remaining = SAFETY * residual / np.minimum(growth * period, _LARGEST_GAP)
        coarse = np.zeros(len(rows), bool)
        turning = np.flatnonzero(candidate & np.isfinite(remaining))
        if self.discrete and turning.size:
            error = interpolation_error(self.runs, rows[turning], turn.top[turning])
            remaining[turning] = np.maximum(remaining[turning], SAFETY * error)
            coarse[turning] = error > _COARSE
            coarse &= (remaining > self.goal[rows]) & (self.rest[rows] == "unstable")
            coarse &= growth * self.runs.t[rows] > _TRANSIENT
            chosen = np.flatnonzero(coarse)
            for start in range(0, len(chosen), _AVERAGED_AT_ONCE):
                i = chosen[start : start + _AVERAGED_AT_ONCE]
                period[i], c_min[i], c_max[i], doubt = cycles.averaged(
                    self.runs, rows[i], period[i]
                )
                remaining[i] = SAFETY * doubt
        return period, c_min, c_max, remaining, coarse


def _stays_negative(c: Array, theta: Array, step: Array) -> Array:
    """An iteration multiplies c by 1 − step·(θ − c), and θ never passes the larger of θ and c²."""
    return (c < 0) & (step * (np.maximum(theta, c * c) - c) < 1)


def _waking(log_time: float) -> str:
    if not np.isfinite(log_time):
        return "in a trough below c = 1e-280; the neuron wakes, but later than float64 can count"
    exponent, fraction = divmod(log_time / np.log(10), 1)
    return f"in a trough; the neuron wakes at about t = {10**fraction:.2f}e{exponent:.0f}"
