"""Reads samples, crossings and the profile off the series of one step, for one run."""

import math

import numpy as np

from neurosc.arrays import Array
from neurosc.numerics.lanes import compiled, inlined
from neurosc.numerics.polynomials import evaluate, zero_between
from neurosc.numerics.runs import Table

# The run's lane, runs in a vector, lanes in a vector, numbers in a term, order of the series.
Layout = tuple[int, int, int, int, int]
# Times at the step's two ends, the series' unit of time, and the step's length in that unit.
Step = tuple[float, float, float, float]

# Gauss-Legendre on [0, 1]. Five nodes are exact to degree 9, and higher terms are near round-off.
_nodes, _weights = np.polynomial.legendre.leggauss(5)
_NODES = (*((_nodes + 1) / 2).tolist(), 1.0)
_WEIGHTS = (*(_weights / 2).tolist(), 0.0)


@compiled
def _first_term(variable: int, layout: Layout) -> int:
    place, points, width, term, order = layout
    element = variable * points + place
    return element // width * (order + 1) * term + element % width


@compiled
def _read_state(series: Array, layout: Layout, x: float, weights: Array, state: Array) -> None:
    term, order = layout[3], layout[4]
    power = 1.0
    for k in range(1, order + 1):
        power *= x
        weights[k] = power / k
    for i in range(len(state)):
        start, change = _first_term(i, layout), 0.0
        for k in range(order, 0, -1):
            change += series[start + k * term] * weights[k]
        state[i] = series[start] + change


@compiled
def _read_sum(series: Array, layout: Layout, weights: tuple[float, float], result: Array) -> None:
    """The polynomial of a weighted sum of the first two variables."""
    first, second, term = _first_term(0, layout), _first_term(1, layout), layout[3]
    for k in range(len(result)):
        total = weights[0] * series[first + k * term] + weights[1] * series[second + k * term]
        result[k] = total / max(k, 1)


@compiled
def _add_to_profile(profile: Array, polynomial: Array, step: Step) -> None:
    began, _, unit, h = step
    previous, rising = 0.0, polynomial[1] > 0
    for node in range(len(_NODES)):
        x = _NODES[node] * h
        value, slope, _ = evaluate(polynomial, x)
        phase, weight = profile[0] * (began + x * unit), _WEIGHTS[node] * h * unit
        profile[3] += weight * value * math.cos(phase)
        profile[4] += weight * value * math.sin(phase)
        if rising != (slope > 0):
            value = evaluate(polynomial, zero_between(polynomial, np.int64(1), previous, x))[0]
        profile[1], profile[2] = min(profile[1], value), max(profile[2], value)
        previous, rising = x, slope > 0


@inlined
def next_crossing(table: Table, row: int, time: float) -> int:
    """Note a crossing at this time, and return the place for its state."""
    place = table.crossings_seen[row] % table.crossing_times.shape[1]
    table.crossings_seen[row] += 1
    table.crossing_times[row, place] = time
    return place


@inlined
def record_step(
    table: Table,
    row: int,
    series: Array,
    layout: Layout,
    step: Step,
    crossed: int,
    section: tuple[float, float],
    polynomial: Array,
) -> None:
    began, now, unit, h = step
    for sample in range(table.samples_taken[row], table.sample_times.shape[1]):
        time = table.sample_times[row, sample]
        if time > now:
            break
        _read_state(series, layout, (time - began) / unit, polynomial, table.samples[row, sample])
        table.samples_taken[row] += 1
    if crossed:
        _read_sum(series, layout, section, polynomial)
        x = zero_between(polynomial, np.int64(0), 0.0, h)
        state = table.crossing_states[row, next_crossing(table, row, began + x * unit)]
        _read_state(series, layout, x, polynomial, state)
    if table.profile.shape[1]:
        _read_sum(series, layout, (1.0, 0.0), polynomial)
        _add_to_profile(table.profile[row], polynomial, step)
