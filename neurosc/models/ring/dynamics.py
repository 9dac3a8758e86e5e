"""The ring's equations (eqs. 1, 2 and 4), with v = βu and time in units of τ:

    v_i′ = −v_i + β·(α·x_i + Σ_{l=1..L} (x_{i−l} − x_{i+l}))

With `weights`, the sum is Σ w_o·x_{i+o} instead (eq. 3).

Each activation obeys x′ = (1 − w²)·v′: w = x for x = tanh v, w = v for x = v − v³/3 (eq. 16), and
w = 0 for x = v (eq. 8). So one recurrence gives the Taylor series of all three.
"""

import math
from itertools import product
from types import SimpleNamespace
from typing import Any

import numpy as np

from neurosc.arrays import Array
from neurosc.numerics.lanes import (
    REGISTER,
    Lanes,
    bits,
    cumulative_sum,
    full,
    inlined,
    lane,
    largest,
    load,
    store,
    unrolled,
    where,
)
from neurosc.numerics.tanh import tanh
from neurosc.numerics.taylor import ORDER, UNDERFLOW, Integrator, System, product_term

_ACTIVATIONS = ("tanh", "cubic", "linear")
_TANH, _CUBIC = 0, 1

# By the fewest units: lanes in a vector, and rings in a vector. A tiny ring alone would leave the
# processor waiting, and a large one takes the lanes for its neighbouring units.
_SIZES = {
    "large": (48, REGISTER, 1),
    "small": (8, REGISTER, REGISTER),
    "tiny": (0, 2 * REGISTER, 2 * REGISTER),
}

# Deep in saturation the series of x is lost in round-off, and cannot warn of a coming front.
# Beyond _DEEP, x is ±1 to 4e-15; nearer, the series is sound while v moves by at most _SAFE_MOVE.
_DEEP, _SAFE_MOVE = 17.0, 3.0


def _expansion(width: int, points: int, windowed: bool, activation: int) -> Any:
    # A term of the series holds k·v_k, and the coefficients of w and of the slope 1 − w².
    V, W, SLOPE, TERM = range(0, 4 * width, width)
    ROW = (ORDER + 1) * TERM

    @inlined
    def next_output(series: Array, at: int, k: int, dv: Lanes) -> Lanes:
        """Coefficient k + 1 of one unit's x, from x′ = (1 − w²)·v′.

        Loads bound the speed. So an odd order, while it has the terms in registers, also does the
        part of the next order that needs no neighbour, and leaves it in the place of the next w.
        """
        zero = full(-0.0, width)
        w, slope, v = at + W, at + SLOPE, at + TERM + V
        if k % 2:
            store(series, slope + k * TERM, zero - product_term(zero, series, w, w, TERM, k))
            inner = product_term(zero, series, w + TERM, w + TERM, TERM, k - 1)
            dx = product_term(zero, series, slope, v, TERM, k)
        else:
            prepared = load(series, w + (k + 1) * TERM, width) if k else zero
            inner, dx = zero, prepared + load(series, slope, width) * dv
        x = dx * (1 / (k + 1))
        newest = x if activation == _TANH else dv * ((activation == _CUBIC) / (k + 1))
        store(series, w + (k + 1) * TERM, newest)
        if k % 2:
            store(series, slope + (k + 1) * TERM, -2.0 * load(series, w, width) * newest - inner)
            store(series, w + (k + 2) * TERM, product_term(zero, series, slope + TERM, v, TERM, k))
        return x

    @inlined
    def next_order(
        k: int, sizes: Any, series: Array, outputs: Array, alpha: Lanes, beta: Lanes, shape: Any
    ) -> Any:
        """From the terms up to k, term k + 1 of every unit."""
        units, reach, offsets, weights = shape
        around, buffer = units * points, len(outputs) // 2
        # The x_k of all units, twice in a row so that no index wraps; and likewise the x_{k+1}.
        now, following = k % 2 * buffer, (k + 1) % 2 * buffer
        ahead, behind = now + reach * points, now + around - (reach + 1) * points

        coupling = full(0.0, width)  # of unit −1, from which a window runs round the ring
        for offset in range(reach):
            before = load(outputs, behind + offset * points, width)
            coupling += before - load(outputs, now + offset * points, width)
        carry = full(lane(coupling, 0), width)  # where the lanes share a ring

        size = zero = full(-0.0, width)
        for row in range(len(series) // ROW):
            at, unit = row * ROW, row * width
            x = load(outputs, now + unit, width)
            if windowed:
                entering = load(outputs, now + around - points + unit, width) + x
                leaving = load(outputs, behind + unit, width) + load(outputs, ahead + unit, width)
                if points == 1:
                    change = cumulative_sum(entering - leaving)
                    coupling, carry = carry + change, carry + lane(change, width - 1)
                else:
                    coupling += entering - leaving
            else:
                coupling = zero
                for j in range(len(weights)):
                    coupling += weights[j] * load(outputs, now + unit + offsets[j] * points, width)
            v = load(series, at + k * TERM + V, width) * (1 / max(k, 1))
            dv = beta * (alpha * x + coupling) - v
            store(series, at + (k + 1) * TERM + V, dv)
            size = max(size, abs(dv))
            if k == ORDER - 1:
                continue

            x = next_output(series, at, k, dv)
            store(outputs, following + unit, x)
            store(outputs, following + around + unit, x)
        return size if k == 0 else sizes[0], sizes[2], size

    @inlined
    def expand(state: Array, series: Array, parameters: Array, outputs: Array, shape: Any) -> Any:
        around, rows = shape[0] * points, len(state) // width
        for spare in range(around, len(state)):  # spare lanes repeat the first units
            state[spare] = state[spare - around]
        scale = zero = full(0.0, width)
        for row in range(rows):
            v = load(state, row * width, width)
            if activation == _TANH:
                x = w = tanh(v)
            else:
                w = v if activation == _CUBIC else zero
                x = v - v * w * w * (1 / 3)
            store(series, row * ROW + V, v)
            store(series, row * ROW + W, w)
            store(series, row * ROW + SLOPE, 1.0 - w * w)
            store(outputs, row * width, x)
            store(outputs, row * width + around, x)
            scale = max(scale, abs(v))

        alpha, beta = load(parameters, 0, width), load(parameters, width, width)
        first, next_to_last, last = unrolled(
            next_order, ORDER, (zero, zero, zero), (series, outputs, alpha, beta, shape)
        )

        approach = zero
        if activation == _TANH and bits(scale > 2 * _SAFE_MOVE):
            for row in range(rows):
                room = max(abs(load(series, row * ROW + V, width)) - _DEEP, _SAFE_MOVE)
                approach = max(approach, abs(load(series, row * ROW + TERM + V, width)) / room)
        if points == 1:
            scale, approach, first = largest(scale), largest(approach), largest(first)
            next_to_last, last = largest(next_to_last), largest(last)
        longest = where(scale > 2 * _SAFE_MOVE, 1 / approach, math.inf)
        relative = 1 / (scale + UNDERFLOW)
        return zero + 1.0, longest, first * relative, next_to_last * relative, last * relative

    return expand


def _name(size: str, weighted: bool, activation: str) -> str:
    return f"{size}{' weighted' * weighted} {activation} ring"


# Each kind of ring has a kernel of its own, since a branch in the inner loop would split it up.
# The kernel cache needs them to pickle by name.
_KINDS = SimpleNamespace()
for _kind in product(_SIZES, (False, True), _ACTIVATIONS):
    _expand = _expansion(*_SIZES[_kind[0]][1:], not _kind[1], _ACTIVATIONS.index(_kind[2]))
    _expand.__qualname__ = f"_KINDS.{_name(*_kind)}"
    setattr(_KINDS, _name(*_kind), _expand)


def integrator(units: int, reach: int, weights: dict[int, float], activation: str) -> Integrator:
    """Its parameters are α and β. Crossings are the zeros of unit 0."""
    size = next(size for size, (fewest, _, _) in _SIZES.items() if units >= fewest)
    name, (_, width, points) = _name(size, bool(weights), activation), _SIZES[size]
    system = System(name, getattr(_KINDS, name), width, points, slots=3, section=(1.0, 0.0))
    taps = np.array(list(weights), int) % units, np.array(list(weights.values()), float)
    buffer = math.ceil(2 * units * points / width + 1) * width
    shape = (units, 0 if weights else reach, *taps)
    return Integrator(system, units, shape, scratch=2 * buffer, effort=1 + len(weights) / 8)
