"""A ring of units with antisymmetric coupling (Suenaga, Hayakawa and Nakajima):

τ·u_i′ = −u_i + α·x_i + Σ_{l=1..L} (x_{i−l} − x_{i+l}),    x = tanh(βu)
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from neurosc.arrays import Array, Columns, first_true
from neurosc.models.declarations import Column
from neurosc.models.interface import Model, Quantity, Violation
from neurosc.models.orbits import Orbits
from neurosc.models.points import LIST, Points
from neurosc.models.ring import theory
from neurosc.models.ring.settings import (
    COLUMNS,
    ORBIT_COLUMNS,
    QUANTITIES,
    SETTINGS,
    THEORY_COLUMNS,
)
from neurosc.models.ring.start import initial_state, note_lost_wave
from neurosc.numerics.runs import DEFAULT_TOLERANCE, FINEST_TOLERANCE, Monitor, Runs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from neurosc.models.traces import SingleRun


_KICKS_APART = 0.1  # over the fastest rate; a variance is then right to 0.2%
_FARTHEST_APART = 0.5  # likewise; a variance is then right to 4%, and the error grows as dt²
_MOST_KICKS = 1e11


class Ring(Model):
    name, title = "ring", "Ring"
    settings = SETTINGS
    structure = ("N", "L", "activation", "u0")
    variables = (Column("u", "Internal state"),)
    element = "unit"
    columns = COLUMNS
    theory_columns = THEORY_COLUMNS
    orbit_columns = ORBIT_COLUMNS
    orbit_settings = ("K", "multipliers")
    resizing = ("N",)
    scales = frozenset({"tau", "noise"})
    quantities = QUANTITIES

    def violations(self, points: Points) -> Iterator[Violation]:
        N, start = points["N"], points["u0"]
        if points.given("weights"):
            farthest = max(map(abs, points.common("weights")))
            yield Violation(("weights", "N"), farthest >= N, "Each offset must be less than N.")
        else:
            yield Violation(("L", "N"), 2 * points["L"] >= N, "L must be less than N/2.")
        kicks = points.or_else("t_end", points.or_else("t_max", 2e4 * points["tau"])) / self._dt(
            points
        )
        yield Violation(
            ("dt", "t_end"),
            self.noisy(points) & (kicks > _MOST_KICKS),
            f"The limit for a noisy run is {_MOST_KICKS:.0e} steps of dt.",
        )
        longest = _FARTHEST_APART * points["tau"] / theory.fastest_rate(points)
        if (coarse := self.noisy(points) & (points["dt"] > longest)).any():
            yield Violation(
                ("dt", "tau"),
                coarse,
                "Kicks of noise this far apart cannot resolve the run. "
                f"Use dt: auto, or a dt below about {longest[coarse].min():.2g}.",
            )
        yield Violation(
            ("K", "N"), (start == "wave") & (points["K"] >= N), "K must be less than N."
        )
        if start[0] == LIST:
            wrong_length = np.not_equal(len(points.common("u0")), N)
            yield Violation(("u0", "N"), wrong_length, "Give one number for each unit.")

    def effects(self, points: Points) -> dict[str, tuple[Array, str]]:
        start = points["u0"]
        random = (start == "random") | (points["jitter"] > 0) | self.noisy(points)
        return {
            "K": (start == "wave", "u0: wave"),
            "amplitude0": (start != LIST, "u0: wave or random"),
            "seed": (random, "u0: random, jitter or noise"),
            "dt": (self.noisy(points), "noise"),
            "L": (np.array([not points.given("weights")]), "a ring without weights"),
        }

    def size(self, points: Points) -> Array:
        return points["N"]

    def time_unit(self, points: Points) -> Array:
        return points["tau"]

    def shortest_period(self, points: Points) -> Array:
        # Saturation divides the linear frequency 2βS/τ by αβ, and S is at most the reach.
        slowing = 1 + np.maximum(theory.mu(points), 0) * (points["activation"] != "linear")
        return np.pi * points["tau"] * slowing / (points["beta"] * theory.reach(points))

    def noisy(self, points: Points) -> Array:
        return points["noise"] > 0

    def _dt(self, points: Points) -> Array:
        return points.or_else("dt", _KICKS_APART * points["tau"] / theory.fastest_rate(points))

    def undisturbed(self, points: Points, span: Array) -> Points:
        quiet = points.with_fixed(jitter=0.0) if points.given("jitter") else points
        return super().undisturbed(quiet, span)

    def start(self, points: Points, monitor: Monitor) -> Runs:
        from neurosc.models.ring.dynamics import integrator

        # Near onset everything relaxes at the rate μ/τ: it takes longer, and errors add up longer.
        # The fastest modes, hardly damped there, hover at a hundred times the tolerance.
        mu, tau = theory.mu(points), points["tau"]
        slowness = np.where(mu == 0, 1, 1 / np.abs(mu))
        t_max = points.or_else("t_max", np.clip(100 * slowness, 2e4, 1e7) * tau)
        fine = 1e-8 / (slowness * 2 * np.pi * tau / self.shortest_period(points) + slowness)
        tolerance = points.or_else("tolerance", np.clip(fine, FINEST_TOLERANCE, DEFAULT_TOLERANCE))
        N, L, weights = (points.common(name) for name in ("N", "L", "weights"))
        runs = Runs(
            integrator(N, L, weights or {}, points.common("activation")),
            np.column_stack([points["alpha"], points["beta"]]),
            initial_state(points) * points["beta"][:, None],
            points.or_else("t_end", t_max) / tau,
            tolerance,
            monitor,
        )
        if self.noisy(points)[0]:
            sigma = points["beta"] * points["noise"]
            runs.add_noise(sigma, self._dt(points) / tau, points.leg_seed())
        return runs

    def unpack(self, points: Points, state: Array) -> Columns:
        return {"u": state / points["beta"][:, None, None]}

    def measure(self, points: Points, runs: Runs, summary: Columns) -> None:
        from neurosc.models.ring.measurement import measure
        from neurosc.models.ring.noisy import measure_noisy

        (measure_noisy if self.noisy(points)[0] else measure)(points, runs, summary)
        note_lost_wave(points, summary)

    def compare(self, points: Points, summary: Columns, rtol: float, monitor: Monitor) -> Columns:
        from neurosc.models.ring.comparison import compare

        return compare(self, points, summary, rtol, monitor)

    def orbits(self, points: Points, monitor: Monitor) -> Orbits:
        from neurosc.models.ring.orbits import solve

        return solve(self, points, monitor)

    def locate(self, points: Points, ahead: Columns, monitor: Monitor) -> Columns:
        from neurosc.models.ring.orbits import locate

        return locate(self, points, ahead, monitor)

    def state_names(self, summary: Columns) -> Array:
        names, K = super().state_names(summary), summary["wavenumber"]
        static = summary["outcome"] == "fixed_point"
        names[static] = [name.replace("fixed_point", "static") for name in names[static]]
        moded = np.isfinite(K) & (static | (summary["outcome"] == "wave"))
        names[moded] += np.array([f" K={mode:.0f}" for mode in K[moded]], object)
        return first_true((static & ~moded, "rest"), (True, names))

    def prediction_won(self, summary: Columns) -> Array:
        predicted = summary.get("wavenumber_averaging", np.full(len(summary["outcome"]), np.nan))
        single = np.isin(summary["outcome"], ("wave", "fixed_point"))
        return np.where(np.isnan(predicted), np.nan, single & (predicted == summary["wavenumber"]))

    def headline(self, summary: Columns) -> tuple[str, ...]:
        if "verdict" in summary:
            compared = ("period", "period_averaging", "amplitude", "amplitude_averaging")
            return ("rms", "rms_linear", *compared, "verdict", "wavenumber")
        asked = ("period_standard_error", "lyapunov_exponent", "lyapunov_uncertainty")
        shape = ("amplitude", "rms", "peak", "floquet", "direction")
        return ("wavenumber", "period", *asked, *shape)

    def panels(self, summary: Columns) -> list[Quantity]:
        mode, winner = summary["wavenumber"], summary.get("wavenumber_averaging", np.nan)
        one_mode = len(np.unique(np.append(mode, winner)[np.isfinite(np.append(mode, winner))])) < 2
        omitted = ["wavenumber"] * (one_mode or "found" in summary)
        omitted += ["floquet"] * bool({"verdict", "rms", "lyapunov_exponent"} & summary.keys())
        if (summary.get("outcome", np.array("")) == "wave").any():
            omitted += ["rms"]
        elif "lyapunov_exponent" in summary:
            omitted += ["period", "amplitude"]
        return [quantity for quantity in QUANTITIES if quantity.name not in omitted]

    def draw(self, figure: Figure, runs: list[SingleRun]) -> None:
        from neurosc.models.ring.figures import draw

        draw(figure, runs)
