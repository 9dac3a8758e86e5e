"""What is to be run: variables with their rates, and what a run watches."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from neurosc.equations import graph
from neurosc.equations.derivatives import changes
from neurosc.equations.graph import TIME, ZERO, Node


@dataclass(frozen=True)
class System:
    variables: tuple[Node, ...]
    rates: tuple[Node, ...]  # of an iterated rule: the change in one iteration
    iterated: bool = False
    stop: Node = ZERO  # the run ends once this holds
    # A flow records where its first element passes 0, and an iterated rule where it turns.
    section: Node | None = None
    watched: tuple[Node, ...] = ()  # values whose extremes and means a flow can record
    # Errors are relative to an array's largest element, but in these to each element itself.
    elementwise: tuple[Node, ...] = ()
    nudges: int = 0  # the last so many variables are tangents of the others

    @cached_property
    def roots(self) -> tuple[Node, ...]:
        return (*self.rates, self.stop, *self.watched, *filter(None, [self.section]))

    def with_roots(self, roots: Iterable[Node]) -> "System":
        """With other expressions in the places of `roots`."""
        new = iter(roots)
        return replace(
            self,
            rates=tuple(next(new) for _ in self.rates),
            stop=next(new),
            watched=tuple(next(new) for _ in self.watched),
            section=next(new, None),
        )

    def in_units(self, time: Node, scales: dict[Node, Node]) -> "System":
        """With time counted in `time`, and some variables multiplied by their scales."""
        instead = {TIME: time * TIME} | {v: v / scale for v, scale in scales.items()}
        sources = (node for node in graph.walk(self.roots) if node.op == "noise")
        instead |= {source: source / graph.make("sqrt", time) for source in sources}
        system = self.with_roots(graph.substituted(self.roots, instead))
        pairs = zip(self.variables, system.rates, strict=True)
        return replace(system, rates=tuple(scales.get(v, 1) * (time * f) for v, f in pairs))

    def in_turn(self, first: Iterable[Node]) -> "System":
        """An iterated rule in which the other variables see the new values of these."""
        rates = dict(zip(self.variables, self.rates, strict=True))
        updated = {variable: variable + rates[variable] for variable in first}
        later = graph.substituted(self.rates, updated)
        pairs = zip(self.variables, later, strict=True)
        return replace(self, rates=tuple(rates[v] if v in updated else f for v, f in pairs))

    def without_noise(self) -> "System":
        return self.with_roots(graph.without_noise(self.roots))

    def evaluator(self) -> "System":
        """A rule that, in one iteration from 0, leaves the rates in further variables."""
        results = (graph.state(f"rate of {v.detail}", v.dims) for v in self.variables)
        rates = (*[ZERO] * len(self.variables), *self.without_noise().rates)
        return System((*self.variables, *results), rates, iterated=True)

    def with_tangents(self) -> "System":
        """Each variable is joined by a nudge, which follows the linearised equations."""
        nudges = {v: graph.state(f"nudge of {v.detail}", v.dims) for v in self.variables}
        rates = self.rates if self.iterated else self.without_noise().rates
        return System(
            (*self.variables, *nudges.values()),
            (*rates, *changes(rates, nudges)),
            self.iterated,
            elementwise=self.elementwise,
            nudges=len(nudges),
        )
