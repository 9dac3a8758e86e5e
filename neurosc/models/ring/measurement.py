"""The ring's own columns, for the state that a run has reached: its mode, direction and shape."""

from dataclasses import dataclass

import numpy as np

from neurosc.arrays import Array, Columns, first_true, joined, write_rows
from neurosc.attractors.findings import SAFETY, Attractor, Cause, Findings, Hints, accuracy_goal
from neurosc.attractors.probing import Probes, largest
from neurosc.integration.runs import Runs
from neurosc.models import measuring
from neurosc.models.dynamics import Dynamics
from neurosc.models.points import Points
from neurosc.models.ring import theory
from neurosc.models.ring.symmetry import symmetries
from neurosc.models.ring.waveform import dominant_mode, highest_peak, observe

LOPSIDED = 1e-5  # offset over peak, from which a wave's halves count as unlike

_FIRST_PERIODS, _FIRST_STAGE = 4, 20  # of the linear ring, for a wave start; and else in units of τ
_NOT_A_WAVE = 1e-2  # deviation from a travelling wave
_MOSTLY_ONE_WAVE = 0.75  # purity, where the equations may lack the symmetry of an exact wave
_SQUARE, _LONG_WAVE = 0.8, 8  # squareness, and units in a wavelength, of a train of domains
_AT_REST = 1e-6  # βu; a carried state below this is no wave
_SWINGS_WATCHED = 50  # for the peak of a state that does not repeat


def measure(dynamics: Dynamics, runs: Runs, summary: Columns) -> None:
    points, hints = dynamics.points, Hints()
    if dynamics.model.published:
        period = np.nan_to_num(theory.period_linear(points, points["K"]) / points["tau"], nan=10)
        first_stage = np.where(points["u0"] == "wave", _FIRST_PERIODS * period, _FIRST_STAGE)
        hints = Hints(first_stage, symmetries)
    findings = measuring.find(dynamics, runs, hints)
    measuring.report(dynamics, runs, findings, summary)
    ring = _Observer(dynamics, runs, findings, summary)
    swinging = np.isfinite(findings.pace) & (findings.attractor != Attractor.FIXED_POINT)
    for chosen, describe in ((swinging, ring.motion), (~swinging, ring.pattern)):
        if (rows := np.flatnonzero(chosen & ~runs.halted)).size:
            describe(rows)
    scale = dynamics.scales().get("u", 1)
    summary.update({name: summary[name] / scale + 0.0 for name in ("amplitude", "peak", "offset")})
    summary["omega"] = 2 * np.pi / summary["period"]
    if dynamics.model.published:
        mu, linear = theory.mu(points), points.common("activation") == "linear"
        unsettled = summary["outcome"] == "unsettled"
        if linear:
            summary["reason"][unsettled & (mu > 0)] = "the linear network grows without bound"
        else:
            slow = "exactly at onset, where activity fades only algebraically"
            summary["reason"][unsettled & (mu == 0)] = slow


def note_lost_wave(points: Points, summary: Columns) -> None:
    """Says so in `reason` where a run began as one wave and ended with another wavenumber."""
    N = points.common("N")
    K = np.where((points["u0"] == "wave") & (points["amplitude0"] != 0), points["K"], np.nan)
    if points.carried:
        carried = points.carried["u"][:, :N]
        size = np.abs(carried).max(axis=1) * np.nan_to_num(points["beta"], nan=1)
        K[size > 0] = np.nan
        active = (size > _AT_REST) & (points["u0"] == "wave")
        K[active] = dominant_mode(carried[active, None])
    lost = np.abs(summary["wavenumber"] - np.minimum(K, N - K)) > 0
    notes = np.array([f"the starting wave, K = {mode:.0f}, did not last" for mode in K[lost]])
    summary["reason"][lost] = joined(notes, summary["reason"][lost])


@dataclass(frozen=True)
class _Observer:
    dynamics: Dynamics
    runs: Runs
    findings: Findings
    summary: Columns

    def pattern(self, rows: Array) -> None:
        points, findings = self.dynamics.points.take(rows), self.findings
        N = points.common("N")
        u, resting = findings.state[rows, :N], findings.attractor[rows] == Attractor.FIXED_POINT
        away = largest(u) > 0
        K = dominant_mode(u[:, None] + ~away[:, None, None])
        power = np.abs(np.fft.fft(u / largest(u)[:, None])) ** 2
        harmonics = np.arange(N) % np.gcd(K, N)[:, None] == 0
        purity = (power * harmonics).sum(axis=1) / power.sum(axis=1)
        one_mode = purity > 1 - accuracy_goal(self.runs.tolerance[rows])
        published = self.dynamics.model.published
        self.summary["reason"][rows] = first_true(
            (self.summary["reason"][rows] != "", self.summary["reason"][rows]),
            (~away, "at rest, u = 0"),
            (one_mode & (K == 0), "uniform state"),
            (one_mode & (2 * K == N), "alternating state"),
            (findings.stability[rows] == "marginal", "a bump that can stand anywhere on the ring"),
            (published & one_mode & (theory.S(points, K) == 0), "this mode has no frequency"),
            (True, "pinned pattern"),
        )
        write_rows(
            self.summary,
            rows,
            wavenumber=np.where(away, K, np.nan),
            amplitude=theory.mode_amplitudes(u)[np.arange(len(rows)), K],
            peak=u.max(axis=1),
            offset=u.mean(axis=1),
            purity=np.where(resting, purity, np.nan),
        )

    def motion(self, rows: Array) -> None:
        findings, summary, published = self.findings, self.summary, self.dynamics.model.published
        N, goal = self.dynamics.points.common("N"), accuracy_goal(self.runs.tolerance[rows])
        probes, state = Probes(self.runs, rows, findings.time[rows]), findings.state[rows]
        period = np.where(np.isnan(findings.period), findings.pace, findings.period)[rows]
        crossings = self.runs.crossings(rows)[1][..., :N]
        if not published:  # an input can hold the mean anywhere
            moving = crossings - np.nanmean(crossings, axis=(1, 2), keepdims=True)
            varied = largest(moving[:, 0]) > _NOT_A_WAVE * largest(crossings[:, 0])
            crossings = np.where(varied[:, None, None], moving, crossings)
        K = dominant_mode(crossings)
        form = observe(probes, state, period, K, N)

        periodic = findings.attractor[rows] == Attractor.PERIODIC
        exact = SAFETY * form.deviation <= np.maximum(goal, SAFETY * findings.uncertainty[rows])
        wave = periodic & np.isfinite(form.direction)
        wave &= exact if published else exact | (form.purity > _MOSTLY_ONE_WAVE)
        domains = (form.squareness > _SQUARE) & (K > 0) & (N >= _LONG_WAVE * K)
        uneven = np.abs(form.offset) > LOPSIDED * form.peak
        domains &= ~exact | uneven
        # Domains of unequal length even out so slowly that they pass for a cycle.
        drifting = domains & np.isin(findings.stability[rows], ("marginal", "")) & published
        drifting &= periodic | (findings.attractor[rows] == Attractor.UNKNOWN)
        periodic, wave = periodic & ~drifting, wave & ~drifting
        unknown = (findings.attractor[rows] == Attractor.UNKNOWN) | drifting
        irregular = ~periodic & ~unknown
        peak = form.peak
        if (i := np.flatnonzero(~(wave & exact))).size:
            span = period[i] * np.where(irregular[i], _SWINGS_WATCHED, 1)
            peak[i] = highest_peak(probes[i], state[i], span, N)
        lopsided = wave & published & uneven
        uncertainty = findings.uncertainty[rows]
        far = np.minimum(
            np.fmax(
                uncertainty,
                SAFETY * np.maximum(form.deviation, drifting * np.abs(form.offset) / peak),
            ),
            1,
        )
        mixture = periodic & ~wave
        unproven = unknown & (findings.cause[rows] == Cause.IRREGULAR) & ~drifting
        write_rows(
            summary,
            rows,
            outcome=first_true(
                (wave, "wave"),
                (drifting, "unsettled"),
                (mixture & published, "mixed"),
                (True, summary["outcome"][rows]),
            ),
            wavenumber=K,
            direction=form.direction,
            amplitude=np.where(
                irregular | unproven | (mixture & published), np.nan, form.amplitude
            ),
            peak=peak,
            offset=np.where(periodic, form.offset, np.nan),
            purity=form.purity,
            uncertainty=np.where(unknown & published, far, uncertainty),
            reason=first_true(
                (drifting, "domains of unequal length drift slowly"),
                (summary["reason"][rows] != "", summary["reason"][rows]),
                (lopsided, "the wave's upper and lower halves differ"),
                (mixture, "periodic, but not one travelling wave"),
            ),
        )
        unknowns = dict.fromkeys(
            ("floquet", *(name for name in summary if "lyapunov" in name)), np.nan
        )
        write_rows(summary, rows[drifting], attractor="", stability="", **unknowns)
