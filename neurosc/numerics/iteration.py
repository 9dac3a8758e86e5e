"""Iterates a map of two variables with two parameters, one run for each lane.

Time counts iterations. A crossing is a turning point of the first variable, located between
iterations on the polynomial through the iterates that follow.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from neurosc.arrays import Array
from neurosc.numerics import cache
from neurosc.numerics.lanes import (
    REGISTER,
    Lanes,
    bits,
    compiled,
    inlined,
    load,
    never_inline,
    store,
)
from neurosc.numerics.polynomials import evaluate, interpolate, zero_between
from neurosc.numerics.records import next_crossing
from neurosc.numerics.runs import Runs, Table, aligned_zeros
from neurosc.numerics.taylor import UNDERFLOW

# Each iteration waits for the last, and it takes this many runs to fill the wait.
WIDTH = 4 * REGISTER

STENCIL = 10  # iterates under the polynomial
_FIRST_OMITTED = 0.02  # bounds abs(x·(x − 1)…(x − 9))/10! for x from 0 to 2
_ITERATIONS_PER_CALL = 10_000_000
_COST_OF_A_STOP = 100  # in iterations
_BURST = 65_536  # tiny values are flushed at multiples of this, whatever the other lanes do

_X, _Y, _A, _B = range(0, 4 * WIDTH, WIDTH)


@compiled
def _repeat(rule: Any, x: Lanes, y: Lanes, lanes: Array, count: int, zero: int) -> Any:
    """The compiler cannot know that `zero` is 0, so it leaves the parameters in memory.

    In registers they would crowd out the state, which costs a third of the speed.
    """
    never_inline()
    for n in range(count):
        x, y = rule(x, y, load(lanes, _A + n * zero, WIDTH), load(lanes, _B + n * zero, WIDTH))
    return x, y


def _build(rule: Callable[..., Any]) -> Callable[..., None]:
    def iterate(table: Table, queue: Array, lanes: Array, row_in: Array, stencil: Array) -> None:
        busy = queued = np.int64(0)
        work_left = _ITERATIONS_PER_CALL
        while True:
            count = _BURST
            for place in range(WIDTH):
                while busy >> place & 1 or (queued < len(queue) and work_left > 0):
                    if not busy >> place & 1:
                        row = row_in[place] = queue[queued]
                        queued += 1
                        busy |= 1 << place
                        for i in range(2):
                            lanes[_X + i * WIDTH + place] = table.state[row, i]
                            lanes[_A + i * WIDTH + place] = table.parameters[row, i]
                    wait = _attend(table, row_in[place], lanes, place)
                    if wait and work_left > 0:
                        count = min(count, wait)
                        break
                    busy &= ~(1 << place)
            if not busy:
                return

            x, y = load(lanes, _X, WIDTH), load(lanes, _Y, WIDTH)
            a, b = load(lanes, _A, WIDTH), load(lanes, _B, WIDTH)
            if table.crossing_times.shape[1]:
                x1, y1 = rule(x, y, a, b)
                rising = bits(x1 > x)
                for done in range(count):
                    x2, y2 = rule(x1, y1, a, b)
                    turned = (rising ^ bits(x2 > x1)) & busy
                    if turned:
                        for n in range(STENCIL):
                            store(stencil, (n + 1) * 2 * WIDTH + _X, x)
                            store(stencil, (n + 1) * 2 * WIDTH + _Y, y)
                            x, y = rule(x, y, a, b)
                        for place in range(WIDTH):
                            if turned >> place & 1:
                                _record_turn(table, row_in[place], done, stencil, place)
                        rising ^= turned
                        work_left -= _COST_OF_A_STOP
                    x, y, x1, y1 = x1, y1, x2, y2
            else:
                x, y = _repeat(rule, x, y, lanes, count, np.int64(0))
            work_left -= count + _COST_OF_A_STOP

            overflowed = ~bits(abs(x) + abs(y) < math.inf) & busy
            for place in range(WIDTH):
                if (busy & ~overflowed) >> place & 1:
                    table.t[row_in[place]] += count
            if overflowed:  # go through the burst again, to find when
                x, y = load(lanes, _X, WIDTH), load(lanes, _Y, WIDTH)
                for _ in range(count):
                    x, y = rule(x, y, a, b)
                    pending = bits(abs(x) + abs(y) < math.inf) & overflowed
                    for place in range(WIDTH):
                        if pending >> place & 1:
                            table.t[row_in[place]] += 1
            store(lanes, _X, x)
            store(lanes, _Y, y)

    return iterate


@inlined
def _attend(table: Table, row: int, lanes: Array, place: int) -> int:
    """Write down a lane's state and samples. Returns the iterations until its next stop, or 0."""
    t, state = table.t[row], table.state[row]
    finite = abs(lanes[_X + place]) + abs(lanes[_Y + place]) < math.inf
    into_burst = int(t) % _BURST
    for i in range(2):
        if not into_burst and abs(lanes[i * WIDTH + place]) < UNDERFLOW:
            lanes[i * WIDTH + place] = 0.0
        state[i] = lanes[i * WIDTH + place] if finite else math.nan
    if not finite:
        return 0
    stop = min(table.pause[row], t + _BURST - into_burst)
    for sample in range(table.samples_taken[row], table.sample_times.shape[1]):
        if table.sample_times[row, sample] > t:
            stop = min(stop, table.sample_times[row, sample])
            break
        table.samples[row, sample, 0], table.samples[row, sample, 1] = state[0], state[1]
        table.samples_taken[row] += 1
    return max(0, math.ceil(stop - t))


@inlined
def _record_turn(table: Table, row: int, done: int, stencil: Array, place: int) -> None:
    """The stencil holds room for one polynomial, then the lanes' x and y at each iteration."""
    polynomial = stencil[:STENCIL]
    turn, entry = 0.0, 0
    for i in range(2):
        for n in range(STENCIL):
            polynomial[n] = stencil[((n + 1) * 2 + i) * WIDTH + place]
        if i == 0 and table.profile.shape[1]:
            table.profile[row, 1] = min(table.profile[row, 1], polynomial[1])
            table.profile[row, 2] = max(table.profile[row, 2], polynomial[1])
        interpolate(polynomial)
        if i == 0:
            turn = zero_between(polynomial, np.int64(1), 0.0, 2.0)
            entry = next_crossing(table, row, table.t[row] + done + turn)
        table.crossing_states[row, entry, i] = evaluate(polynomial, turn)[0]


class Iteration:
    """A `Stepper` for `rule(x, y, a, b)`, which returns the next x and y."""

    def __init__(self, name: str, rule: Callable[..., Any]) -> None:
        self._kernel = cache.kernel(name, rule, lambda: _build(rule))

    def __call__(self, table: Table, queue: Array) -> None:
        stencil = aligned_zeros((STENCIL + 1) * 2 * WIDTH)
        self._kernel(table, queue, aligned_zeros(4 * WIDTH), np.zeros(WIDTH, np.int64), stencil)


def interpolation_error(runs: Runs, rows: Array, state: Array) -> Array:
    """About how far off a crossing near this state is: the first term that the polynomial omits."""
    probes = runs.probe(rows, state, STENCIL)
    iterates = probes.keep_samples(np.tile(np.arange(STENCIL + 1), (len(rows), 1)))
    probes.advance()
    return _FIRST_OMITTED * np.abs(np.diff(iterates, STENCIL, axis=1)).max(axis=(1, 2))
