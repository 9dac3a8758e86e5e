"""A model that starts from no lines: the config's `equations` are all there is."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from neurosc.arrays import Array, Columns
from neurosc.equations.lowering import Meaning
from neurosc.errors import ConfigError
from neurosc.models.declarations import (
    ATTRACTOR,
    OUTCOME,
    PERIOD,
    SHARED_COLUMNS,
    SHARED_SETTINGS,
    Setting,
)
from neurosc.models.interface import LYAPUNOV, Model, Quantity
from neurosc.models.points import Points

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from neurosc.models.traces import SingleRun

_RULES = ("ode", "simultaneous")
_MOST_RANGES = 3  # panels of a sweep's figure


class Custom(Model):
    name, title = "custom", "Custom"
    settings = (
        Setting(
            "rule", "params", "The ODE, or add each rate once an iteration", "ode", words=_RULES
        ),
        *SHARED_SETTINGS,
    )
    structure = ("rule",)
    columns = (OUTCOME, ATTRACTOR, PERIOD, *SHARED_COLUMNS)
    quantities = (Quantity("period", "period"), Quantity("floquet", "largest multiplier"), LYAPUNOV)
    profiles_variables = True

    def mistakes(self, meaning: Meaning) -> Iterator[ConfigError]:
        if meaning.lines and not meaning.rates:
            yield meaning.lines[0].mistake("these equations have no variable. Add a line dv/dt = …")

    def discrete(self, points: Points) -> Array:
        return points["rule"] != "ode"

    def headline(self, summary: Columns) -> tuple[str, ...]:
        return ("period", *self.general_headline(summary), "floquet")

    def panels(self, summary: Columns) -> list[Quantity]:
        shown = ["period"]
        if self.shows_exponents(summary):
            shown.append("lyapunov_exponent")
        ranges = self.range_panels()[:_MOST_RANGES]
        return [*ranges, *(quantity for quantity in self.quantities if quantity.name in shown)]

    def draw(self, figure: Figure, runs: list[SingleRun]) -> None:
        from neurosc.models.custom.figures import draw

        draw(figure, runs)
