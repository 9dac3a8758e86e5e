"""Iterates a map of any number of variables, which may draw random numbers, one run at a time.

Time counts iterations. A crossing is a zero of the second variable, located between iterations.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from neurosc.arrays import Array
from neurosc.numerics import cache
from neurosc.numerics.iteration import STENCIL
from neurosc.numerics.polynomials import evaluate, interpolate, zero_between
from neurosc.numerics.records import next_crossing
from neurosc.numerics.runs import Table

_WORK_PER_CALL = 40_000_000  # multiplications, roughly


def _build(rule: Callable[..., None]) -> Callable[..., None]:
    def iterate(
        table: Table, queue: Array, shape: Any, before: Array, stencil: Array, work_left: int
    ) -> None:
        size, samples = table.state.shape[1], table.sample_times.shape[1]
        for row in queue:
            state, parameters, noise = table.state[row], table.parameters[row], table.noise[row]
            t, watching = int(table.t[row]), table.crossing_times.shape[1] > 0
            rising = False
            while True:
                taken = table.samples_taken[row]
                while taken < samples and table.sample_times[row, taken] <= t:
                    for i in range(size):
                        table.samples[row, taken, i] = state[i]
                    taken += 1
                table.samples_taken[row] = taken
                if t >= table.pause[row] or work_left <= 0:
                    break
                for i in range(size * watching):
                    before[i] = state[i]
                rule(state, parameters, noise, t, shape)
                if not abs(state[0]) + abs(state[1]) < math.inf:
                    for i in range(size):
                        state[i] = math.nan
                    break
                crossed = watching and t > 0 and (before[1] > 0) != (state[1] > 0)
                turned = table.profile.shape[1] > 0 and rising != (state[0] > before[0])
                rising = state[0] > before[0]
                if crossed or turned:
                    for n in range(STENCIL):
                        for i in range(size):
                            stencil[i, n] = before[i]
                        rule(before, parameters, noise, t + n, shape)
                    for i in range(size):
                        interpolate(stencil[i])
                if crossed:
                    x = zero_between(stencil[1], np.int64(0), 0.0, 1.0)
                    entry = next_crossing(table, row, t + x)
                    for i in range(size):
                        table.crossing_states[row, entry, i] = evaluate(stencil[i], x)[0]
                if turned and t > 1:
                    value = evaluate(stencil[0], zero_between(stencil[0], np.int64(1), -1.0, 1.0))[
                        0
                    ]
                    table.profile[row, 1] = min(table.profile[row, 1], value)
                    table.profile[row, 2] = max(table.profile[row, 2], value)
                t, work_left = t + 1, work_left - 1
            table.t[row] = t

    return iterate


class VectorMap:
    """A `Stepper` for `rule(state, parameters, noise, t, shape)`, which changes the state in place.

    A profile is kept only along with crossings.
    """

    def __init__(
        self, name: str, rule: Callable[..., None], size: int, shape: Any, effort: float
    ) -> None:
        self._kernel = cache.kernel(name, rule, lambda: _build(rule))
        work = max(1, int(_WORK_PER_CALL / (size * effort)))
        self._arguments = (shape, np.zeros(size), np.zeros((size, STENCIL)), work)

    def __call__(self, table: Table, queue: Array) -> None:
        self._kernel(table, queue, *self._arguments)
