"""What a model offers the rest of the package."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from neurosc.arrays import Array, Columns, states
from neurosc.errors import UsageError
from neurosc.models.declarations import VERDICT, Column, Setting
from neurosc.models.orbits import Orbits
from neurosc.models.points import Points
from neurosc.numerics.runs import Monitor, Runs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from neurosc.models.traces import SingleRun


@dataclass(frozen=True)
class Violation:
    """A rule that ties settings together, and the points that break it."""

    settings: tuple[str, ...]  # the first is the one to change
    broken: Array
    remedy: str


@dataclass(frozen=True)
class Quantity:
    """A panel of a sweep's figure. Without a name, it shows the sizes of errors."""

    name: str
    label: str
    beside: dict[str, str] = field(default_factory=dict)  # other columns to draw, with their labels
    measured: tuple[str, ...] = ()  # those of them that are drawn as points
    of_the_state: bool = True  # and so in doubt if that is unstable or unsettled
    error: str = ""  # the column that gives its error bars


LYAPUNOV = Quantity(
    "lyapunov_exponent", "Lyapunov exponent", of_the_state=False, error="lyapunov_uncertainty"
)


class Model(ABC):
    """Methods take arrays of points, and import numba, scipy and matplotlib only when called.

    The points given to `start` and the methods after it agree in every setting of `structure`.
    """

    name: str
    title: str
    settings: tuple[Setting, ...]
    structure: tuple[str, ...] = ()
    alternatives: tuple[str, ...] = ()  # settings of which exactly one is given
    resizing: tuple[str, ...] = ()  # settings that change the size of the state
    scales: frozenset[str] = frozenset()  # parameters that move no bifurcation
    variables: tuple[Column, ...]
    element = "element"  # the dimension along which a variable has many values
    columns: tuple[Column, ...]
    theory_columns: tuple[Column, ...] = ()
    orbit_columns: tuple[Column, ...] = ()
    orbit_settings: tuple[str, ...] = ("multipliers",)  # those of initial and run that orbits use
    quantities: tuple[Quantity, ...]
    bands: str | None = None  # a column of words by which to shade figures

    def variant(self, settings: dict[str, Any]) -> Model:
        """The model to use with these fixed settings, if they change its equations' very form."""
        return self

    def columns_of(self, command: str, points: Points | None = None) -> tuple[Column, ...]:
        """All of them, or those that these points need."""
        columns = {
            "compare-theory": (*self.columns, VERDICT, *self.theory_columns),
            "orbits": self.orbit_columns,
        }.get(command, self.columns)
        return tuple(c for c in columns if not (points and c.needs) or points.given(c.needs))

    def headline(self, summary: Columns) -> tuple[str, ...]:
        """The columns for a narrow table of these rows, those that matter most first."""
        return tuple(summary)

    def violations(self, points: Points) -> Iterable[Violation]:
        return ()

    def effects(self, points: Points) -> dict[str, tuple[Array, str]]:
        """For settings that can be idle: the points where each matters, and what that takes."""
        return {}

    def describe(self, points: Points) -> Columns:
        """Summary columns that follow from the settings alone."""
        return {}

    @abstractmethod
    def size(self, points: Points) -> Array:
        """Numbers in the state."""

    def elements(self, points: Points) -> Array:
        """The length of the dimension `element`."""
        return self.size(points)

    @abstractmethod
    def time_unit(self, points: Points) -> Array:
        """The user's time in one unit of the runs' time."""

    @abstractmethod
    def shortest_period(self, points: Points) -> Array:
        """Roughly, in the user's time. It decides how densely traces are sampled."""

    def discrete(self, points: Points) -> Array:
        """Where time is a count of iterations."""
        return np.zeros(len(points), bool)

    def noisy(self, points: Points) -> Array:
        """Where random numbers drive the run itself."""
        return np.zeros(len(points), bool)

    def neutral_directions(self, points: Points) -> Array:
        """Orthonormal rows: changes of the state that the equations do not feel."""
        return np.empty((0, int(self.size(points)[0])))

    def undisturbed(self, points: Points, span: Array) -> Points:
        """The same points, to go on from exactly their carried start for this long."""
        return points.with_swept(t_end=span)

    @abstractmethod
    def start(self, points: Points, monitor: Monitor) -> Runs:
        """Runs that end at t_end or t_max, from the carried variables or the points' own start."""

    @abstractmethod
    def unpack(self, points: Points, state: Array) -> Columns:
        """The user's variables, from states indexed by point, sample and position."""

    @abstractmethod
    def measure(self, points: Points, runs: Runs, summary: Columns) -> None:
        """Advance the runs as far as needed, and fill in the rows of those that stay finite."""

    def compare(self, points: Points, summary: Columns, rtol: float, monitor: Monitor) -> Columns:
        """`theory_columns`, the verdict, and under "reason" what missed."""
        raise UsageError(f"The model {self.name} has no theory to compare with.")

    def orbits(self, points: Points, monitor: Monitor) -> Orbits:
        """The periodic orbit at each point, stable or not."""
        raise UsageError(f"The model {self.name} has no solver for orbits.")

    def locate(self, points: Points, ahead: Columns, monitor: Monitor) -> Columns:
        """For each kind of bifurcation, the share of the way to the settings ahead, or NaN."""
        return {}

    def state_names(self, summary: Columns) -> Array:
        """Words that tell the states reached apart, for counting basins."""
        return states(summary)

    def prediction_won(self, summary: Columns) -> Array:
        """1 where the theory named the state reached, 0 where it named another, else NaN."""
        return np.full(len(summary["outcome"]), np.nan)

    def panels(self, summary: Columns) -> list[Quantity]:
        """Those of `quantities` that say something about these rows."""
        return list(self.quantities)

    @abstractmethod
    def draw(self, figure: Figure, runs: list[SingleRun]) -> None:
        """One run in full, or a row of panels for each of a few."""
