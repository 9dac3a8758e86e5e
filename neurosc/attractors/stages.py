"""What the searches for each kind of attractor share."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from neurosc.arrays import Array, rows_of
from neurosc.attractors.coordinates import Coordinates
from neurosc.attractors.findings import Attractor, Findings, Hints, Request
from neurosc.attractors.newton import Solution
from neurosc.attractors.probing import Probes
from neurosc.equations.evaluation import Evaluation
from neurosc.equations.graph import ZERO
from neurosc.integration.runs import Runs


@dataclass(frozen=True)
class Stage:
    """The runs that are still undecided, at the end of a stage."""

    probes: Probes
    state: Array
    scale: Array  # by element, the largest that its variable has been
    goal: Array
    time_left: Array
    may_finish: Array
    last: Array

    @property
    def rows(self) -> Array:
        return self.probes.rows

    def __getitem__(self, chosen: Array) -> "Stage":
        return Stage(*(part[chosen] for part in vars(self).values()))


class Measurement:
    def __init__(self, runs: Runs, request: Request, hints: Hints) -> None:
        self.runs, self.request, self.hints = runs, request, hints
        self.findings = Findings.blank(runs.state)
        self.awaits_condition = runs.stepper.system.stop is not ZERO

    def is_open(self, rows: Array) -> Array:
        return self.findings.attractor[rows] == Attractor.UNKNOWN

    def groups(
        self, probes: Probes, state: Array, scale: Array, period: Array | None
    ) -> Iterable[tuple[Array, Coordinates]]:
        if self.hints.symmetries:
            return self.hints.symmetries(probes, state, scale, period)
        return [(np.arange(len(state)), self.hints.coordinates)]

    def accepts(self, stage: Stage, solution: Solution) -> Array:
        """A run that is to go on to a given time, or to a condition, must get there by itself."""
        if not self.awaits_condition:
            return solution.reached | (solution.approached & self.request.automatic[stage.rows])
        stepper, runs = self.runs.stepper, self.runs
        values = rows_of(runs.values, stage.rows)
        values |= stepper.unpacked(solution.state) | {"t": stage.probes.time}
        holds = Evaluation({**stepper.common, **values})(stepper.system.stop) > 0
        return solution.reached & ~holds & (stage.last | (solution.spectrum.stability == "stable"))

    def settle(self, stage: Stage, chosen: Array, state: Array, **values: Array | float) -> None:
        self.findings.note(stage.rows, chosen, state=state, time=stage.probes.time, **values)
        finishing = chosen & self.request.automatic[stage.rows]
        self.runs.state[stage.rows[finishing]] = state[finishing]
