"""A ring of units with antisymmetric coupling (Suenaga, Hayakawa and Nakajima):

τ·u_i′ = −u_i + α·x_i + Σ_{l=1..L} (x_{i−l} − x_{i+l}),    x = tanh(βu)
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from neurosc.arrays import Array, Columns
from neurosc.models.declarations import Column
from neurosc.models.interface import Model, Quantity, Violation
from neurosc.models.points import Points
from neurosc.models.ring import theory
from neurosc.models.ring.settings import COLUMNS, QUANTITIES, SETTINGS, THEORY_COLUMNS
from neurosc.models.ring.start import initial_state
from neurosc.numerics.runs import DEFAULT_TOLERANCE, FINEST_TOLERANCE, Monitor, Runs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from neurosc.models.traces import SingleRun


class Ring(Model):
    name, title = "ring", "Ring"
    settings = SETTINGS
    structure = ("N", "L", "activation", "u0")
    variables = (Column("u", "Internal state"),)
    element = "unit"
    columns = COLUMNS
    theory_columns = THEORY_COLUMNS
    quantities = QUANTITIES

    def violations(self, points: Points) -> Iterator[Violation]:
        N, start = points["N"], points["u0"]
        yield Violation(("L", "N"), 2 * points["L"] >= N, "L must be less than N/2.")
        yield Violation(
            ("K", "N"), (start == "wave") & (points["K"] >= N), "K must be less than N."
        )
        if start[0] == "list":
            wrong_length = len(points.common("u0")) != N
            yield Violation(("u0", "N"), wrong_length, "Give one number for each unit.")

    def effects(self, points: Points) -> dict[str, tuple[Array, str]]:
        start = points["u0"]
        return {
            "K": (start == "wave", "u0: wave"),
            "amplitude0": (start != "list", "u0: wave or random"),
            "seed": ((start == "random") | (points["jitter"] > 0), "u0: random, or jitter"),
        }

    def size(self, points: Points) -> Array:
        return points["N"]

    def time_unit(self, points: Points) -> Array:
        return points["tau"]

    def shortest_period(self, points: Points) -> Array:
        # Saturation divides the linear frequency 2βS/τ by αβ, and S is at most L.
        slowing = 1 + np.maximum(theory.mu(points), 0) * (points["activation"] != "linear")
        return np.pi * points["tau"] * slowing / (points["beta"] * points["L"])

    def start(self, points: Points, monitor: Monitor, state: Columns | None = None) -> Runs:
        from neurosc.models.ring.dynamics import integrator

        u = initial_state(points) if state is None else state["u"][:, : points.common("N")]
        # Near onset everything relaxes at the rate μ/τ: it takes longer, and errors add up longer.
        mu, tau = theory.mu(points), points["tau"]
        slowness = np.where(mu == 0, 1, 1 / np.abs(mu))
        t_max = points.or_else("t_max", np.clip(100 * slowness, 2e4, 1e7) * tau)
        fine = 1e-7 / (slowness * 2 * np.pi * tau / self.shortest_period(points) + slowness)
        tolerance = points.or_else("tolerance", np.clip(fine, FINEST_TOLERANCE, DEFAULT_TOLERANCE))
        return Runs(
            integrator(points.common("N"), points.common("L"), points.common("activation")),
            np.column_stack([points["alpha"], points["beta"]]),
            u * points["beta"][:, None],
            points.or_else("t_end", t_max) / tau,
            tolerance,
            monitor,
        )

    def unpack(self, points: Points, state: Array) -> Columns:
        return {"u": state / points["beta"][:, None, None]}

    def measure(self, points: Points, runs: Runs, summary: Columns) -> None:
        from neurosc.models.ring.measurement import measure

        measure(points, runs, summary)

    def compare(self, points: Points, summary: Columns, rtol: float, monitor: Monitor) -> Columns:
        from neurosc.models.ring.comparison import compare

        return compare(self, points, summary, rtol, monitor)

    def headline(self, summary: Columns) -> tuple[str, ...]:
        if "verdict" in summary:
            compared = ("period", "period_averaging", "amplitude", "amplitude_averaging")
            return ("outcome", *compared, "verdict", "wavenumber")
        return ("outcome", "wavenumber", "period", "amplitude", "peak", "floquet", "direction")

    def panels(self, summary: Columns) -> list[Quantity]:
        mode, winner = summary["wavenumber"], summary.get("wavenumber_averaging", np.nan)
        one_mode = len(np.unique(np.append(mode, winner)[np.isfinite(np.append(mode, winner))])) < 2
        omitted = ["wavenumber"] * one_mode + ["floquet"] * ("verdict" in summary)
        return [quantity for quantity in QUANTITIES if quantity.name not in omitted]

    def draw(self, figure: Figure, runs: list[SingleRun]) -> None:
        from neurosc.models.ring.figures import draw

        draw(figure, runs)
