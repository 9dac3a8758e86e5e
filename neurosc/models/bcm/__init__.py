"""One neuron that learns by the BCM rule:

c = m·d,    m′ = η·c·(c − θ)·d,    τ·θ′ = c² − θ,    α = τηd²
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from neurosc.arrays import Array, Columns
from neurosc.models.bcm import theory
from neurosc.models.bcm.settings import COLUMNS, ORBIT_COLUMNS, QUANTITIES, SETTINGS, THEORY_COLUMNS
from neurosc.models.bcm.start import single_input
from neurosc.models.declarations import POSITIVE, Column
from neurosc.models.interface import Model, Quantity, Violation
from neurosc.models.orbits import Orbits
from neurosc.models.points import LIST, Points
from neurosc.numerics.runs import DEFAULT_TOLERANCE, FINEST_TOLERANCE, Monitor, Runs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from neurosc.models.traces import SingleRun


def _all_beyond_hopf(summary: Columns) -> bool:
    return bool((summary["region"] == "C").all() and np.isfinite(summary["period"]).any())


class Bcm(Model):
    name, title = "bcm", "BCM"
    settings = SETTINGS
    structure: tuple[str, ...] = ("rule",)
    alternatives = ("eta", "alpha")
    variables = (Column("m", "Weight"), Column("theta", "Threshold"))
    columns = COLUMNS
    theory_columns = THEORY_COLUMNS
    quantities = QUANTITIES
    orbit_columns = ORBIT_COLUMNS
    element = "synapse"
    bands: str | None = "region"

    def variant(self, settings: dict[str, Any]) -> Model:
        from neurosc.models.bcm.patterns import PatternBcm

        return PatternBcm() if settings["patterns"] else self

    def violations(self, points: Points) -> Iterator[Violation]:
        no_input = np.abs(points["d"]) < 1e-12
        yield Violation(
            ("d",), no_input, "Without input nothing is learnt. Give d a size of 1e-12 or more."
        )
        if points.given("eta"):
            outside = ~POSITIVE.admits(theory.alpha(points)) & ~no_input
            yield Violation(("eta", "tau", "d"), outside, f"tau*eta*d^2 must be {POSITIVE}.")
        yield Violation(("m0",), points["m0"] == LIST, "A list of weights needs patterns.")
        yield from self._rule_violations(points)

    def _rule_violations(self, points: Points) -> Iterator[Violation]:
        overshoots = self.discrete(points) & (points["decay"] == "euler") & (points["tau"] < 1)
        yield Violation(("tau", "rule"), overshoots, "With decay: euler, tau must be 1 or more.")

    def effects(self, points: Points) -> dict[str, tuple[Array, str]]:
        discrete, never = self.discrete(points), np.zeros(1, bool)
        return {
            "decay": (discrete, "an iterated rule"),
            "tolerance": (~discrete, "rule: ode"),
            "dt": (never, "a ring with noise"),
            "seed": (points["jitter"] > 0, "jitter or patterns"),
            **dict.fromkeys(("probabilities", "presentation"), (never, "patterns")),
        }

    def describe(self, points: Points) -> Columns:
        return {
            "eta": theory.eta(points),
            "alpha": theory.alpha(points),
            "region": theory.region(points),
        }

    def size(self, points: Points) -> Array:
        return np.broadcast_to(2, len(points))

    def discrete(self, points: Points) -> Array:
        return points["rule"] != "ode"

    def time_unit(self, points: Points) -> Array:
        return np.where(self.discrete(points), 1.0, points["tau"])

    def shortest_period(self, points: Points) -> Array:
        return 2 * np.pi * points["tau"] / np.clip(theory.alpha(points), 1, 4) ** 2

    def undisturbed(self, points: Points, span: Array) -> Points:
        return super().undisturbed(points.with_fixed(jitter=0.0), span)

    def start(self, points: Points, monitor: Monitor) -> Runs:
        from neurosc.models.bcm.dynamics import stepper

        alpha, tau, rule = theory.alpha(points), points["tau"], points.common("rule")
        t_max = np.clip(40 / alpha, 1e6, 1e8) * tau  # a slow learner converges at the rate α/τ
        if rule != "ode":
            t_max = np.ceil(np.clip(2e9, np.minimum(200 * tau, 1e11), np.maximum(t_max, 1e6)))
        # Near the Hopf point the cycle is small and attracts weakly, which magnifies errors.
        fine = np.clip(1e-7 * np.abs(alpha - 1) ** 1.5, FINEST_TOLERANCE, DEFAULT_TOLERANCE)
        return Runs(
            stepper(rule),
            np.column_stack((alpha, tau) if rule == "ode" else theory.step_sizes(points)),
            single_input(points),
            points.or_else("t_end", points.or_else("t_max", t_max)) / self.time_unit(points),
            points.or_else("tolerance", fine),
            monitor,
        )

    def unpack(self, points: Points, state: Array) -> Columns:
        return {"m": state[..., 0] / points["d"][:, None], "theta": state[..., 1]}

    def measure(self, points: Points, runs: Runs, summary: Columns) -> None:
        from neurosc.models.bcm.measurement import measure

        measure(points, runs, summary, self.time_unit(points))

    def compare(self, points: Points, summary: Columns, rtol: float, monitor: Monitor) -> Columns:
        from neurosc.models.bcm.comparison import compare

        return compare(self, points, summary, rtol, monitor)

    def orbits(self, points: Points, monitor: Monitor) -> Orbits:
        from neurosc.models.bcm.orbits import solve

        return solve(self, points, monitor)

    def locate(self, points: Points, ahead: Columns, monitor: Monitor) -> Columns:
        from neurosc.models.bcm.orbits import locate

        return locate(points, ahead)

    def headline(self, summary: Columns) -> tuple[str, ...]:
        if "found" in summary:
            return ("period", "ln_period", "c_min", "c_max", "floquet", "ln_c_min", "alpha")
        if "selected" in summary:
            chosen = ("selected", "selectivity", "response", "response_selective")
            return (
                *chosen,
                "tau_eta_critical",
                "lyapunov_exponent",
                "theta_sd",
                "period",
            )
        if _all_beyond_hopf(summary):
            return ("period", "period_hopf", "c_min", "c_max", "floquet", "verdict")
        rates = ("omega", "omega_linear", "g", "g_linear")
        return (
            "region",
            *rates,
            "verdict",
            "lyapunov_exponent",
            "slow_rate",
            "period",
            "alpha",
        )

    def panels(self, summary: Columns) -> list[Quantity]:
        if "found" in summary:
            long = (
                summary["ln_period"] - np.nanmin(summary["ln_period"], initial=1e300) > 12
            ).any()
            names = ["c_max", *(("ln_period", "ln_c_min") if long else ("period", "c_min"))]
        elif _all_beyond_hopf(summary):
            names = ["period", "c_max", "c_min"]
        else:
            names = ["omega", "g", ""]
            if (summary["region"] == "A").any():
                names.append("slow_rate")
            if "verdict" not in summary:
                names.append("period")
        return [
            quantity for quantity in QUANTITIES if quantity.name in (*names, "lyapunov_exponent")
        ]

    def draw(self, figure: Figure, runs: list[SingleRun]) -> None:
        from neurosc.models.bcm.figures import draw

        draw(figure, runs)
