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

_WIDTH = REGISTER
_SHARED_FROM = 48  # units; from here on, the lanes hold neighbouring units of one ring

# A term of the series holds k·v_k, and the coefficients of w and of the slope 1 − w².
_V, _W, _SLOPE, _TERM = range(0, 4 * _WIDTH, _WIDTH)
_ROW = (ORDER + 1) * _TERM

# Deep in saturation the series of x is lost in round-off, and cannot warn of a coming front.
# Beyond _DEEP, x is ±1 to 4e-15; nearer, the series is sound while v moves by at most _SAFE_MOVE.
_DEEP, _SAFE_MOVE = 17.0, 3.0


@inlined
def _next_output(series: Array, at: int, k: int, dv: Lanes, activation: int) -> Lanes:
    """Coefficient k + 1 of one unit's x, from x′ = (1 − w²)·v′.

    Loads bound the speed. So an odd order, while it has the terms in registers, also does all of
    the next order that needs no neighbour, and leaves that sum in the place of the next w.
    """
    zero = full(-0.0, _WIDTH)
    w, slope, v = at + _W, at + _SLOPE, at + _TERM + _V
    if k % 2:
        store(series, slope + k * _TERM, zero - product_term(zero, series, w, w, _TERM, k))
        inner = product_term(zero, series, w + _TERM, w + _TERM, _TERM, k - 1)
        dx = product_term(zero, series, slope, v, _TERM, k)
    else:
        prepared = load(series, w + (k + 1) * _TERM, _WIDTH) if k else zero
        inner, dx = zero, prepared + load(series, slope, _WIDTH) * dv
    x = dx * (1 / (k + 1))
    newest = x if activation == _TANH else dv * ((activation == _CUBIC) / (k + 1))
    store(series, w + (k + 1) * _TERM, newest)
    if k % 2:
        store(series, slope + (k + 1) * _TERM, -2.0 * load(series, w, _WIDTH) * newest - inner)
        store(series, w + (k + 2) * _TERM, product_term(zero, series, slope + _TERM, v, _TERM, k))
    return x


def _expansion(points: int, windowed: bool, activation: int) -> Any:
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

        coupling = full(0.0, _WIDTH)  # of unit −1, from which a window runs round the ring
        for offset in range(reach):
            before = load(outputs, behind + offset * points, _WIDTH)
            coupling += before - load(outputs, now + offset * points, _WIDTH)
        carry = full(lane(coupling, 0), _WIDTH)  # where the lanes share a ring

        size = zero = full(-0.0, _WIDTH)
        for row in range(len(series) // _ROW):
            at, unit = row * _ROW, row * _WIDTH
            x = load(outputs, now + unit, _WIDTH)
            if windowed:
                entering = load(outputs, now + around - points + unit, _WIDTH) + x
                leaving = load(outputs, behind + unit, _WIDTH) + load(outputs, ahead + unit, _WIDTH)
                if points == 1:
                    change = cumulative_sum(entering - leaving)
                    coupling, carry = carry + change, carry + lane(change, _WIDTH - 1)
                else:
                    coupling += entering - leaving
            else:
                coupling = zero
                for j in range(len(weights)):
                    coupling += weights[j] * load(outputs, now + unit + offsets[j] * points, _WIDTH)
            v = load(series, at + k * _TERM + _V, _WIDTH) * (1 / max(k, 1))
            dv = beta * (alpha * x + coupling) - v
            store(series, at + (k + 1) * _TERM + _V, dv)
            size = max(size, abs(dv))
            if k == ORDER - 1:
                continue

            x = _next_output(series, at, k, dv, activation)
            store(outputs, following + unit, x)
            store(outputs, following + around + unit, x)
        return size if k == 0 else sizes[0], sizes[2], size

    @inlined
    def expand(state: Array, series: Array, parameters: Array, outputs: Array, shape: Any) -> Any:
        around, rows = shape[0] * points, len(state) // _WIDTH
        for spare in range(around, len(state)):  # spare lanes repeat the first units
            state[spare] = state[spare - around]
        scale = zero = full(0.0, _WIDTH)
        for row in range(rows):
            v = load(state, row * _WIDTH, _WIDTH)
            if activation == _TANH:
                x = w = tanh(v)
            else:
                w = v if activation == _CUBIC else zero
                x = v - v * w * w * (1 / 3)
            store(series, row * _ROW + _V, v)
            store(series, row * _ROW + _W, w)
            store(series, row * _ROW + _SLOPE, 1.0 - w * w)
            store(outputs, row * _WIDTH, x)
            store(outputs, row * _WIDTH + around, x)
            scale = max(scale, abs(v))

        alpha, beta = load(parameters, 0, _WIDTH), load(parameters, _WIDTH, _WIDTH)
        first, next_to_last, last = unrolled(
            next_order, ORDER, (zero, zero, zero), (series, outputs, alpha, beta, shape)
        )

        approach = zero
        if activation == _TANH and bits(scale > 2 * _SAFE_MOVE):
            for row in range(rows):
                room = max(abs(load(series, row * _ROW + _V, _WIDTH)) - _DEEP, _SAFE_MOVE)
                approach = max(approach, abs(load(series, row * _ROW + _TERM + _V, _WIDTH)) / room)
        if points == 1:
            scale, approach, first = largest(scale), largest(approach), largest(first)
            next_to_last, last = largest(next_to_last), largest(last)
        longest = where(scale > 2 * _SAFE_MOVE, 1 / approach, math.inf)
        relative = 1 / (scale + UNDERFLOW)
        return zero + 1.0, longest, first * relative, next_to_last * relative, last * relative

    return expand


def _name(large: bool, weighted: bool, activation: str) -> str:
    return f"{'large' if large else 'small'}{' weighted' * weighted} {activation} ring"


# Each kind of ring has a kernel of its own, since a branch in the inner loop would split it up.
# The kernel cache needs them to pickle by name.
_KINDS = SimpleNamespace()
for _large, _weighted, _code in product((False, True), (False, True), range(len(_ACTIVATIONS))):
    _expand = _expansion(1 if _large else _WIDTH, not _weighted, _code)
    _expand.__qualname__ = f"_KINDS.{_name(_large, _weighted, _ACTIVATIONS[_code])}"
    setattr(_KINDS, _name(_large, _weighted, _ACTIVATIONS[_code]), _expand)


def integrator(units: int, reach: int, weights: dict[int, float], activation: str) -> Integrator:
    """Its parameters are α and β. Crossings are the zeros of unit 0."""
    large = units >= _SHARED_FROM
    name = _name(large, bool(weights), activation)
    system = System(name, getattr(_KINDS, name), _WIDTH, 1 if large else _WIDTH, 3, (1.0, 0.0))
    taps = np.array(list(weights), int) % units, np.array(list(weights.values()), float)
    buffer = math.ceil(2 * units * system.points / _WIDTH + 1) * _WIDTH
    shape = (units, 0 if weights else reach, *taps)
    return Integrator(system, units, shape, scratch=2 * buffer, effort=1 + len(weights) / 8)
