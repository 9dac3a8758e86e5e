"""The adaptive integrator: Taylor series of fixed order, with one step size for each lane.

A system supplies `expand(state, series, parameters, scratch, shape)`. It writes the series of every
variable, and returns what `step_size` needs. The series is also the dense output, so samples and
crossings never shorten a step, and no step is rejected.

Variable i of the point in lane l is element i·points + l of `state`, and a row is one vector of
such elements. In `series`, each row has ORDER + 1 terms of `slots` vectors. Slot 0 of term 0 is the
value, and that of term k is k times its k-th Taylor coefficient. The other slots are the system's.

Additive noise comes as a kick in the middle of each interval dt, between exact stretches of the
flow. That is Strang splitting, of weak order 2.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from neurosc.arrays import Array
from neurosc.numerics import cache
from neurosc.numerics.lanes import (
    Lanes,
    bits,
    compiled,
    full,
    inlined,
    load,
    rough_exp2,
    rough_log2,
    store,
    unrolled,
    where,
)
from neurosc.numerics.noise import normal_pair
from neurosc.numerics.records import record_step
from neurosc.numerics.runs import Table, aligned_zeros

ORDER = 12  # the cost of a given error is flat from order 10 to 16, at every tolerance
UNDERFLOW = 1e-280  # smaller values become 0, because subnormal arithmetic is slow

# Near a fixed point any step meets the tolerance, and steps would grow until they were unstable.
# Holding the last term to this share of the first keeps abs(λh) < 2.7, so the approach goes on.
_SHARE_OF_MOTION = 1e-4
_ELEMENT_STEPS_PER_CALL = 3_000_000


@dataclass(frozen=True)
class System:
    name: str
    expand: Callable[..., Any]
    width: int  # lanes in a vector
    points: int  # runs in a vector: `width`, or 1 where the lanes share one large system
    slots: int
    section: tuple[float, float]  # crossings are zeros of this sum of the first two variables


@inlined
def _add_pair(i: int, sums: Any, series: Array, a: int, b: int, term: int, k: int) -> Any:
    j = (k + 1) // 2 - 1 - i  # from the middle outwards, as the newest terms are ready last
    if j < 0:
        return sums
    (left, right), early, late = sums, j * term, (k - j) * term
    left += load(series, a + early, left) * load(series, b + late, left)
    right += load(series, b + early, left) * load(series, a + late, left)
    return left, right


@inlined
def product_term(zero: Lanes, series: Array, a: int, b: int, term: int, k: int) -> Lanes:
    """Coefficient k of the product of the series that start at `a` and `b`, `term` apart.

    `zero` is −0.0, which the compiler may drop from a sum. For a square it also sees that the two
    sums are one.
    """
    left, right = unrolled(_add_pair, ORDER, (zero, zero), (series, a, b, term, k))
    if k % 2:
        return left + right
    middle = k // 2 * term
    return (left + right) + load(series, a + middle, zero) * load(series, b + middle, zero)


@inlined
def step_size(tolerance: Lanes, first: Lanes, next_to_last: Lanes, last: Lanes) -> Lanes:
    """From the sizes of terms 1, ORDER − 1 and ORDER, relative to the size of the state.

    Two terms are held to the tolerance, because symmetry can make every other term vanish.
    """
    allowed, log_last = rough_log2(tolerance), rough_log2(last * (1 / ORDER))
    motion = rough_log2(first * _SHARE_OF_MOTION + 1e-100)
    before = min(allowed - rough_log2(next_to_last * (1 / (ORDER - 1))), motion - log_last)
    return rough_exp2(min((allowed - log_last) * (1 / ORDER), before * (1 / (ORDER - 1))))


def _build(system: System) -> Callable[..., None]:
    expand, width, points = system.expand, system.width, system.points
    term, section = system.slots * width, system.section
    T, END, ALARM, TOLERANCE, BEFORE, UNIT, STEP, PARAMETERS = range(0, 8 * width, width)

    def integrate(
        table: Table,
        queue: Array,
        shape: Any,
        state: Array,
        series: Array,
        scratch: Array,
        lanes: Array,
        row_in: Array,
        polynomial: Array,
        steps_left: int,
    ) -> None:
        size, rows = table.state.shape[1], len(state) // width
        watching = -1 if table.crossing_times.shape[1] else 0
        parameters = lanes[PARAMETERS:]
        busy = queued = np.int64(0)
        while True:
            for place in range(points):
                if not busy >> place & 1 and queued < len(queue) and steps_left > 0:
                    row = row_in[place] = queue[queued]
                    queued += 1
                    busy |= 1 << place
                    for i in range(size):
                        state[i * points + place] = table.state[row, i]
                    for at in range(place, width, points):
                        lanes[T + at], lanes[END + at] = table.t[row], _landing(table, row)
                        lanes[TOLERANCE + at] = table.tolerance[row]
                        for j in range(table.parameters.shape[1]):
                            parameters[j * width + at] = table.parameters[row, j]
                    lanes[ALARM + place] = _alarm(table, row)
            if not busy:
                return

            due = crossed = overflowed = np.int64(0)
            while not due:
                unit, longest, first, next_to_last, last = expand(
                    state, series, parameters, scratch, shape
                )
                t, end = load(lanes, T, width), load(lanes, END, width)
                h = step_size(load(lanes, TOLERANCE, width), first, next_to_last, last)
                h = min(h, longest)
                later = min(t + h * unit, end)
                h = where(later < end, h, (end - t) / unit)
                side = section[0] * load(state, 0, width) + section[1] * load(state, width, width)
                total = full(0.0, width)
                for r in range(rows):
                    start = r * (ORDER + 1) * term
                    # Two sums, of the even and of the odd powers, halve the wait.
                    square = power = h * h
                    even = odd = full(-0.0, width)
                    for k in range(2, ORDER + 1, 2):
                        even += load(series, start + k * term, width) * (power * (1 / k))
                        if k < ORDER:
                            odd += load(series, start + (k + 1) * term, width) * (
                                power * (1 / (k + 1))
                            )
                        power *= square
                    change = even + (odd + load(series, start + term, width)) * h
                    value = load(series, start, width) + change
                    store(state, r * width, where(abs(value) < UNDERFLOW, 0.0, value))
                    total += abs(value)
                store(lanes, T, later)
                after = section[0] * load(state, 0, width) + section[1] * load(state, width, width)
                crossed = (bits(side > 0.0) ^ bits(after > 0.0)) & watching
                overflowed = ~bits(total < math.inf)
                if points == 1:
                    overflowed = np.int64((overflowed & ((1 << width) - 1)) != 0)
                steps_left -= 1
                alarmed = ~bits(later < load(lanes, ALARM, width))
                due = busy if steps_left <= 0 else (alarmed | crossed | overflowed) & busy
                if due:
                    store(lanes, BEFORE, t)
                    store(lanes, UNIT, unit)
                    store(lanes, STEP, h)

            for place in range(points):
                if not due >> place & 1:
                    continue
                row, failed = row_in[place], overflowed >> place & 1
                began, now = lanes[BEFORE + place], lanes[T + place]
                if not failed:
                    layout = (place, points, width, term, ORDER)
                    step = (began, now, lanes[UNIT + place], lanes[STEP + place])
                    has_crossed = crossed >> place & 1
                    record_step(table, row, series, layout, step, has_crossed, section, polynomial)
                    if table.noise.shape[1] and now >= _next_kick(table, row):
                        _kick(table.noise[row], state[place:], size, points)
                        for at in range(place, width, points):
                            lanes[END + at] = _landing(table, row)
                    lanes[ALARM + place] = _alarm(table, row)
                if failed or now >= table.pause[row] or steps_left <= 0:
                    table.t[row] = began if failed else now
                    for i in range(size):
                        table.state[row, i] = math.nan if failed else state[i * points + place]
                    busy &= ~(1 << place)

    return integrate


@inlined
def _next_kick(table: Table, row: int) -> float:
    return (table.noise[row, 3] + 0.5) * table.noise[row, 1] if table.noise.shape[1] else math.inf


@inlined
def _landing(table: Table, row: int) -> float:
    """The next time that a step must end on."""
    return min(table.end[row], _next_kick(table, row))


@compiled
def _kick(noise: Array, state: Array, size: int, stride: int) -> None:
    pairs, spread = (size + 1) // 2, noise[0] * math.sqrt(noise[1])
    for pair in range(pairs):
        first, second = normal_pair(noise[2], int(noise[3]) * pairs + pair)
        state[2 * pair * stride] += spread * first
        if 2 * pair + 1 < size:
            state[(2 * pair + 1) * stride] += spread * second
    noise[3] += 1


@inlined
def _alarm(table: Table, row: int) -> float:
    """The time at which this run next needs more than a plain step."""
    if table.profile.shape[1]:
        return 0.0
    alarm = min(table.pause[row], _next_kick(table, row))
    if table.samples_taken[row] < table.sample_times.shape[1]:
        return min(alarm, table.sample_times[row, table.samples_taken[row]])
    return alarm


class Integrator:
    """A `Stepper` for one system. `shape` goes to `expand`, and is the same for all runs."""

    def __init__(
        self, system: System, size: int, shape: tuple[Any, ...], scratch: int, effort: float = 1
    ) -> None:
        """`effort` is the cost of a step for one variable, against that of a plain ring."""
        self._kernel = cache.kernel(system.name, system.expand, lambda: _build(system))
        self._width, self._shape = system.width, shape
        elements = math.ceil(size * system.points / system.width) * system.width
        self._state = aligned_zeros(elements)
        self._series = aligned_zeros(elements * (ORDER + 1) * system.slots)
        self._scratch = aligned_zeros(scratch)
        self._steps = max(1, int(_ELEMENT_STEPS_PER_CALL / (elements * effort)))

    def __call__(self, table: Table, queue: Array) -> None:
        self._kernel(
            table,
            queue,
            self._shape,
            self._state,
            self._series,
            self._scratch,
            aligned_zeros((7 + table.parameters.shape[1]) * self._width),
            np.zeros(self._width, np.int64),
            np.zeros(ORDER + 1),
            self._steps,
        )
