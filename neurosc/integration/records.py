"""Writes the code that reads samples, crossings and profiles off one run's last step."""

import math
import operator
from collections.abc import Callable

import numpy as np

from neurosc.compiler.code import Cell, Pointer, Value, across, larger, smaller, where
from neurosc.compiler.elementary import sin_and_cos
from neurosc.compiler.flow import series_weights
from neurosc.compiler.frame import Clock
from neurosc.compiler.iteration import STENCIL
from neurosc.compiler.roots import horner
from neurosc.compiler.series import ORDER
from neurosc.integration.table import Arrays

# Both ends of a step, and between them Gauss's nodes, which are exact to degree 11.
_nodes, _weights = np.polynomial.legendre.leggauss(6)
_NODES = [0.0, *((_nodes + 1) / 2).tolist(), 1.0]
_WEIGHTS = [0.0, *(_weights / 2).tolist(), 0.0]
_MOST_ROUNDS = 60


def _derivative(terms: list[Value]) -> list[Value]:
    return [term * k for k, term in enumerate(terms)][1:]


def _zero_between(terms: list[Value], low: Value, high: Value, starts_positive: Value) -> Value:
    """Where the polynomial changes sign: Newton's method, kept in bounds."""
    code, slopes = low.code, _derivative(terms)
    resolution = (high - low) * 1e-9  # the last step squares this
    lower, upper, guess = Cell(low), Cell(high), Cell((low + high) * 0.5)
    rounds = Cell(code.whole(0))
    with code.repeat() as leave_if:
        value = horner(terms, x := guess.value)
        passed = (value > 0.0) ^ starts_positive
        lower.value, upper.value = where(passed, lower.value, x), where(passed, x, upper.value)
        newton = x - value / horner(slopes, x)
        close, inside = (
            abs(newton - x) < resolution,
            (lower.value < newton) & (newton < upper.value),
        )
        guess.value = where(close | inside, newton, (lower.value + upper.value) * 0.5)
        rounds.value += 1
        leave_if(close | rounds.value.equals(_MOST_ROUNDS))
    return guess.value


class Recorder:
    """`lane` points to the run's numbers in the kernel's memory, whose vectors are `width` long."""

    def __init__(
        self, table: Arrays, places: Arrays, row: Value, lane: Pointer, width: Value
    ) -> None:
        self._table, self._places, self._row = table, places, row
        self._lane, self._width, self._code = lane, width, row.code
        self._size = table.length("state")

    def clock(self, field: Clock) -> Value:
        return self._lane[self._width * field]

    def _terms(self, element: Value, count: int) -> list[Value]:
        start = self._lane + self._places["series"][element]
        return [start[self._width * k] for k in range(count)]

    def copy_state(self, target: Pointer, homes: str = "homes") -> None:
        with self._code.count_to(self._size) as i:
            target[i] = self._lane[self._places[homes][i]]

    def next_sample_time(self) -> Value:
        table, time = self._table, Cell(self._code.spread(math.inf))
        taken = table["samples_taken"][self._row]
        with self._code.when(taken < table.length("sample_times")):
            time.value = table.row("sample_times", self._row)[taken]
        return time.value

    def _take_samples(self, read: Callable[[Value, Pointer], None]) -> None:
        table, row, now = self._table, self._row, self.clock(Clock.T)
        with self._code.repeat() as leave_if:
            leave_if(~((time := self.next_sample_time()) <= now))
            taken = table["samples_taken"][row]
            read(time, table.row("samples", row * table.length("sample_times") + taken))
            table["samples_taken"][row] = taken + 1

    def _next_crossing(self, time: Value) -> Pointer:
        """Notes a crossing at this time, and returns the place for its state."""
        table, row = self._table, self._row
        seen, kept = table["crossings_seen"][row], table.length("crossing_times")
        table["crossings_seen"][row] = seen + 1
        table["crossing_times"][place := row * kept + seen % kept] = time
        return table.row("crossing_states", place)

    def _profile(self, number: Value | int) -> Pointer:
        return self._table.row("profiles", self._row * self._table.length("profiled") + number)


class FlowRecorder(Recorder):
    def record(self, crossed: Value) -> None:
        began, unit, h = map(self.clock, (Clock.BEGAN, Clock.STEP_UNIT, Clock.STEP))
        self._take_samples(lambda time, target: self._read_state((time - began) / unit, target))
        with self._code.when(crossed):
            was_positive = self.clock(Clock.SIDE) < 0.0
            start, *terms = self._polynomial(self._size)
            x = _zero_between(
                [start - self.clock(Clock.LEVEL), *terms], h.like(0.0), h, was_positive
            )
            self._read_state(x, self._next_crossing(began + x * unit))
        with self._code.count_to(self._table.length("profiled")) as number:
            terms = self._polynomial(self._table.row("profiled", self._row)[number])
            self._add_to_profile(self._profile(number), terms, began, unit, h)

    def _polynomial(self, element: Value) -> list[Value]:
        return [x * (1 / max(k, 1)) for k, x in enumerate(self._terms(element, ORDER + 1))]

    def _read_state(self, x: Value, target: Pointer) -> None:
        weights = series_weights(x)
        with self._code.count_to(self._size) as i:
            start, *terms = self._terms(i, ORDER + 1)
            parts = list(map(operator.mul, terms, weights))
            target[i] = start + sum(parts[1:], parts[0])

    def _add_to_profile(
        self, profile: Pointer, terms: list[Value], began: Value, unit: Value, h: Value
    ) -> None:
        """Here the lanes hold points within the step."""
        code, slopes = self._code, _derivative(terms)
        x = code.constants(_NODES) * h
        values, rising = horner(terms, x), (horner(slopes, x) > 0.0).bits()
        sine, cosine = sin_and_cos((x * unit + began) * profile[4])
        weighted = values * code.constants(_WEIGHTS) * (h * unit)
        for place, combine, parts in (
            (0, smaller, values),
            (1, larger, values),
            (2, operator.add, weighted * cosine),
            (3, operator.add, weighted * sine),
        ):
            profile[place] = combine(profile[place], across(combine, parts).first_lane())
        (nodes := code.array(len(_NODES))).store(x)
        with code.each_bit((rising ^ (rising >> 1)) & (2 ** (len(_NODES) - 1) - 1)) as node:
            turn = _zero_between(slopes, nodes[node], nodes[node + 1], rising.has_bit(node))
            _widen(profile, horner(terms, turn))


def _widen(profile: Pointer, value: Value) -> None:
    profile[0], profile[1] = smaller(profile[0], value), larger(profile[1], value)


class IterationRecorder(Recorder):
    """A crossing is a turn of the section. A profile holds the extremes of its iterates."""

    def take_samples(self) -> None:
        self._take_samples(lambda _, target: self.copy_state(target))

    def record(self, crossed: Value) -> None:
        self.take_samples()
        with self._code.when(crossed):
            iterates = self._terms(self._size, STENCIL)
            first, slopes = iterates[1].like(0.0), _derivative(_through(iterates))
            x = _zero_between(slopes, first, first + 2.0, iterates[1] > iterates[0])
            target = self._next_crossing(self.clock(Clock.BEGAN) + x)
            with self._code.count_to(self._size) as i:
                target[i] = horner(_through(self._terms(i, STENCIL)), x)
            with self._code.when(self._table.length("profiled") > 0):
                _widen(self._profile(0), iterates[1])


def _through(values: list[Value]) -> list[Value]:
    """The polynomial that has these values at x = 0, 1, 2, …"""
    terms, degree = list(values), len(values) - 1
    for order in range(1, degree + 1):
        for i in range(degree, order - 1, -1):
            terms[i] = terms[i] - terms[i - 1]
    terms = [term * (1 / math.factorial(order)) for order, term in enumerate(terms)]
    for node in range(degree - 1, 0, -1):
        for i in range(node, degree):
            terms[i] = terms[i] - terms[i + 1] * node
    return terms
