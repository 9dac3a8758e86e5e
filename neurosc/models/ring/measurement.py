"""Decides, stage by stage, what each ring has reached, and measures it.

A wave's state at one zero of unit 0 is minus its state at the next. That residual shows unequal
domains and competing modes by their size, however slowly they fade.
"""

import numpy as np

from neurosc.arrays import Array, Columns, first_true, write_rows
from neurosc.models.orbits import NO_MULTIPLIERS
from neurosc.models.points import Points
from neurosc.models.ring import stability, theory
from neurosc.models.ring.waveform import Waveform, dominant_mode, highest_peak, observe
from neurosc.numerics import returns
from neurosc.numerics.returns import largest
from neurosc.numerics.runs import Runs
from neurosc.numerics.settling import SAFETY, History, accuracy_goal, run_in_stages, still_changing

LOPSIDED = "the wave's upper and lower halves differ"

_CROSSINGS = 12  # a rippled waveform can cross zero half this often in a period
_NOT_A_WAVE = 1e-2  # deviation from a travelling wave
_GLANCE = 10.0  # in units of τ: how long a state without a period is watched
_CREEP = 1e-5  # change of the modes' amplitudes in that time, in a pattern that only shifts
_STEADY_PACE = 0.9  # motion in the second half of that time over the first, if it does not die down
_LEAP = 2  # only a ring that has stopped takes a step that multiplies its time by this much
# In units of τ/μ. From a small start one mode has usually won by the first, but close rivals can
# hold out far longer, so a mixture is believed only after the second.
_COMPETITION_TIME, _LONGEST_COMPETITION = 30, 500
_LONG_RUN = 1e4  # in units of τ. Near onset the second is out of reach, and this must do instead.
_SQUARE, _LONG_WAVE = 0.8, 8  # squareness, and units in a wavelength, of a train of domains


def measure(points: Points, runs: Runs, summary: Columns) -> None:
    runs.keep_crossings(_CROSSINGS)
    judge = _Judge(points, runs, summary)
    slowest = np.nan_to_num(theory.period_linear(points, points["K"]) / points["tau"], nan=10)
    first_stage = np.where(points["u0"] == "wave", 4 * slowest, 20)
    run_in_stages(runs, np.isnan(points["t_end"]), first_stage, judge.check)


class _Judge:
    def __init__(self, points: Points, runs: Runs, summary: Columns) -> None:
        self.points, self.runs, self.summary = points, runs, summary
        self.mu, self.goal = theory.mu(points), accuracy_goal(runs.table.tolerance)
        self.linear = points.common("activation") == "linear"
        self.multipliers = points.common("multipliers")
        # Amplitudes relax at this rate at best, and just above onset it is the slowest of all.
        self.relaxation = 2 * np.abs(self.mu) / (1 + np.abs(self.mu))
        if self.linear:
            self.relaxation[self.mu == 0] = np.inf  # nothing relaxes: each mode stays as it is
        self.start_size = np.minimum(largest(runs.state), 1)
        self.earlier_state, self.earlier_t = runs.state.copy(), runs.t.copy()
        self.history = History(len(runs))
        self.next_look = np.zeros(len(runs))

    def check(self, rows: Array, may_stop: Array) -> tuple[Array, Array]:
        state, t = self.runs.state[rows], self.runs.t[rows]
        size, mu, goal = largest(state), self.mu[rows], self.goal[rows]
        mean_speed = largest(state - self.earlier_state[rows]) / (size * (t - self.earlier_t[rows]))
        self.earlier_state[rows], self.earlier_t[rows] = state, t

        # The mean speed of a stage says nothing of a run that stopped within it. Usually the next
        # stage will tell, but there is none after the end, and a leap has put it far off.
        at_end, pause = t >= self.runs.table.end[rows], self.runs.table.pause[rows]
        leapt = t > _LEAP * pause
        speed = np.where(at_end | leapt, 0, mean_speed)

        # A wave can be where it was at the last stage. A short run, less than any period, tells.
        if (slow := np.flatnonzero(speed < goal)).size:
            brief = 1 / theory.fastest_rate(self.points.take(rows[slow]))
            probes = self.runs.probe(rows[slow], state[slow], brief)
            probes.advance()
            moved = largest(probes.state - state[slow]) / (size[slow] * brief)
            speed[slow] = np.maximum(speed[slow], moved)

        faded = SAFETY * np.where(mu < 0, size / self.start_size[rows], np.inf)
        faded[size == 0] = 0
        stopped = SAFETY * (speed + 1e-16) / np.minimum(self.relaxation[rows], returns.SMALLEST_GAP)
        at_zero = may_stop & (faded <= goal)
        at_rest = may_stop & (stopped <= goal) & ~at_zero
        self._report_rest(rows[at_zero], 0 * state[at_zero], faded[at_zero])
        self._report_rest(rows[at_rest], state[at_rest], stopped[at_rest])
        finished = at_zero | at_rest
        # Nothing moved during the leap, so the run had its last state when the stage was over.
        early = finished & leapt & np.isnan(self.points["t_end"][rows])
        self.runs.t[rows[early]] = pause[early]

        times, states = self.runs.crossings(rows)
        lag, residual, period = returns.best_return(
            times, states, largest(states[:, 0]), goal, odd=True
        )
        oscillating = t - times[:, 0] < 2 * period
        residual[~oscillating] = period[~oscillating] = np.nan
        moving = np.isnan(residual)
        change = np.where(moving, np.where(mean_speed < goal, speed, mean_speed), residual)
        self.history.add(rows, np.where(moving, t, times[:, 0]), change)
        interval = period / (1 + lag % 2)
        gap = returns.gap(self.history.decay_rate(rows), interval)
        gap = np.minimum(gap, self.relaxation[rows] * interval)
        residual += 0.1 * self.runs.table.tolerance[rows]
        remaining = SAFETY * residual / gap

        hopeful = may_stop & (remaining <= goal) & (t >= self.next_look[rows])
        look = np.flatnonzero(~finished & oscillating & (hopeful | at_end))
        if look.size:
            K = dominant_mode(states[look])
            finished[look] = self._report_motion(
                rows[look], K, period[look], lag[look], residual[look], remaining[look]
            )
        self._report_no_period(rows[~finished & ~oscillating & at_end])
        return finished, period

    def _report_rest(self, rows: Array, state: Array, uncertainty: Array) -> None:
        if not rows.size:
            return
        points, N = self.points.take(rows), state.shape[1]
        K, away = (
            dominant_mode(state[:, None] + (largest(state) == 0)[:, None, None]),
            state.any(axis=1),
        )
        power = np.abs(np.fft.fft(state / largest(state)[:, None])) ** 2
        harmonics = np.arange(N) % np.gcd(K, N)[:, None] == 0
        purity = (power * harmonics).sum(axis=1) / power.sum(axis=1)
        one_mode = purity > 1 - self.goal[rows]
        reason = first_true(
            (~away, "at rest, u = 0"),
            (one_mode & (K == 0), "uniform state"),
            (one_mode & (2 * K == N), "alternating state"),
            (one_mode & (theory.S(points, K) == 0), "this mode has no frequency"),
            (True, "pinned pattern"),
        )
        write_rows(
            self.summary,
            rows,
            outcome="fixed_point",
            reason=reason,
            wavenumber=np.where(away, K, np.nan),
            amplitude=theory.mode_amplitudes(state)[np.arange(len(rows)), K] / points["beta"],
            peak=state.max(axis=1) / points["beta"] + 0.0,
            purity=purity,
            uncertainty=uncertainty,
        )
        if self.multipliers:
            interval = 1 / theory.fastest_rate(points)
            found = stability.of_fixed_points(self.runs, rows, state, interval)
            write_rows(self.summary, rows, stability=found.stability)
            write_rows(self.summary, rows[np.isnan(found.floquet)], reason=NO_MULTIPLIERS)

    def _report_motion(
        self, rows: Array, K: Array, period: Array, lag: Array, residual: Array, remaining: Array
    ) -> Array:
        """Writes the latest estimates, and returns which of them are final."""
        points, goal, t = self.points.take(rows), self.goal[rows], self.runs.t[rows]
        form = observe(self.runs, rows, period, K)
        uncertainty = np.maximum(remaining, SAFETY * form.deviation)
        domains = (form.squareness > _SQUARE) & (K > 0) & (points["N"] >= _LONG_WAVE * K)
        impure = (form.deviation > _NOT_A_WAVE) & ~domains
        # In round-off the residual stops falling, and only the multiplier shows how fast it would.
        stalled = (t >= self.runs.table.end[rows]) & (
            SAFETY * residual <= goal * returns.LARGEST_GAP
        )
        wave = ((remaining <= goal) | stalled) & (SAFETY * form.deviation <= goal)
        wave &= np.isfinite(form.direction)
        periodic_mixture = impure & (remaining <= goal)
        lopsided = wave & (lag % 2 == 0)

        floquet, verdict = np.full(len(rows), np.nan), np.full(len(rows), "", object)
        if self.multipliers and (orbit := np.flatnonzero(wave | periodic_mixture)).size:
            signed = np.where(wave, K * form.direction, 0)[orbit].astype(int)
            state = self.runs.state[rows[orbit]]
            found = stability.of_orbits(self.runs, rows[orbit], state, period[orbit], signed)
            floquet[orbit], verdict[orbit] = found.floquet, found.stability
        # Unequal up and down domains may be a true orbit, or drift too slowly to see. Only a
        # multiplier that is clear of 1 can tell.
        clearance = np.where(np.isin(verdict, ("stable", "unstable")), np.abs(1 - floquet), 0)
        proven = SAFETY * np.maximum(residual / clearance * (1 + lag % 2), form.deviation)
        uncertainty = np.where(stalled, np.fmin(uncertainty, proven), uncertainty)
        uncertainty = np.where(lopsided, np.maximum(uncertainty, proven), uncertainty)
        wave &= uncertainty <= goal
        settled = wave | periodic_mixture
        self.next_look[rows] = np.where(lag % 2 == 0, 2 * t, 0)

        mixed = periodic_mixture | (impure & self._lasting(rows))
        timed = ~mixed | periodic_mixture
        peak = form.peak.copy()
        if (uneven := ~wave & (settled | (t >= self.runs.table.end[rows]))).any():
            peak[uneven] = highest_peak(self.runs, rows[uneven], period[uneven])
        write_rows(
            self.summary,
            rows,
            outcome=np.select([wave, mixed], ["wave", "mixed"], "unsettled"),
            wavenumber=K,
            direction=form.direction,
            period=np.where(timed, period * points["tau"], np.nan),
            omega=np.where(timed, 2 * np.pi / (period * points["tau"]), np.nan),
            amplitude=np.where(mixed, np.nan, form.amplitude / points["beta"]),
            peak=peak / points["beta"],
            purity=form.purity,
            uncertainty=np.where(
                periodic_mixture, remaining, np.where(mixed, np.nan, np.minimum(uncertainty, 1))
            ),
            stability=np.where(settled, verdict, ""),
            floquet=np.where(settled, floquet, np.nan),
            reason=first_true(
                (settled & np.isnan(floquet) & self.multipliers, NO_MULTIPLIERS),
                (wave & lopsided, LOPSIDED),
                (wave, ""),
                (periodic_mixture, "periodic, but not one travelling wave"),
                (mixed, "several modes persist"),
                (
                    lopsided | (domains & _unequal(form, residual)),
                    "domains of unequal length drift slowly",
                ),
                (True, self._why_unsettled(rows)),
            ),
        )
        return settled

    def _report_no_period(self, rows: Array) -> None:
        if not rows.size:
            return
        state = self.runs.state[rows]
        # A creeping pattern persists too, but only an oscillation moves visibly in a short time.
        probes = self.runs.probe(rows, state, _GLANCE)
        midway = probes.keep_samples(np.full((len(rows), 1), _GLANCE / 2))[:, 0]
        probes.advance()
        lively = largest(probes.state - state) > _NOT_A_WAVE * largest(state)
        mixed = lively & self._lasting(rows)
        K, beta = dominant_mode(state[:, None]), self.points["beta"][rows]
        amplitude = theory.mode_amplitudes(state)[np.arange(len(rows)), K]
        moved = largest(theory.mode_amplitudes(probes.state) - theory.mode_amplitudes(state))
        steady = largest(probes.state - midway) > _STEADY_PACE * largest(midway - state)
        creeping = ~lively & steady & (moved < _CREEP * amplitude) & (self.mu[rows] > 0)
        peak = state.max(axis=1)
        if mixed.any():
            peak[mixed] = highest_peak(self.runs, rows[mixed], np.full(mixed.sum(), _GLANCE))
        write_rows(
            self.summary,
            rows,
            outcome=np.where(mixed, "mixed", "unsettled"),
            reason=first_true(
                (mixed, "a static pattern and oscillation persist together"),
                (creeping, "the pattern keeps its shape, but still creeps along the ring"),
                (True, self._why_unsettled(rows)),
            ),
            wavenumber=K,
            peak=peak / beta,
            amplitude=np.where(lively, np.nan, amplitude / beta),
            **dict.fromkeys(("direction", "period", "omega", "purity", "uncertainty"), np.nan),
        )

    def _lasting(self, rows: Array) -> Array:
        t = self.runs.t[rows]
        age = self.relaxation[rows] * t / 2
        had_time = (age > _LONGEST_COMPETITION) | ((age > _COMPETITION_TIME) & (t > _LONG_RUN))
        return (
            had_time
            & self.history.persistent(rows)
            & (self.mu[rows] >= 0)
            & ~(self.linear & (self.mu[rows] > 0))
        )

    def _why_unsettled(self, rows: Array) -> Array:
        mu = self.mu[rows]
        return first_true(
            (self.linear & (mu > 0), "the linear network grows without bound"),
            (
                (mu == 0) & (not self.linear),
                "exactly at onset, where activity fades only algebraically",
            ),
            (True, still_changing(self.points["t_end"][rows])),
        )


def _unequal(form: Waveform, residual: Array) -> Array:
    return np.maximum(form.deviation, residual) > 1e-4
