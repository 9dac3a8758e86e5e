"""The ring's equations (eqs. 1, 2 and 4), with v = βu and time in units of τ:

    v_i′ = −v_i + β·(α·x_i + Σ_{l=1..L} (x_{i−l} − x_{i+l}))

With `weights`, the sum is Σ w_o·x_{i+o} instead (eq. 3).

Each activation obeys x′ = (1 − w²)·v′: w = x for x = tanh v, w = v for x = v − v³/3 (eq. 16), and
w = 0 for x = v (eq. 8). So one recurrence gives the Taylor series of all three.
"""

import math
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


def _expansion(name: str, points: int, windowed: bool) -> Any:
    @inlined
    def next_order(
        k: int, sizes: Any, series: Array, outputs: Array, alpha: Lanes, beta: Lanes, shape: Any
    ) -> Any:
        """From the terms up to k, term k + 1 of every unit."""
        units, reach, activation, offsets, weights = shape
        around, buffer = units * points, len(outputs) // 2
        # The x_k of all units, twice in a row so that no index wraps; and likewise the x_{k+1}.
        now, following = k % 2 * buffer, (k + 1) % 2 * buffer
        ahead, behind = now + reach * points, now + around - (reach + 1) * points

        coupling = full(0.0, _WIDTH)  # of unit −1, from which a window runs round the ring
        for offset in range(reach):
            before = load(outputs, behind + offset * points, _WIDTH)
            coupling += before - load(outputs, now + offset * points, _WIDTH)
        if points == 1:
            coupling = full(lane(coupling, 0), _WIDTH)

        size = zero = full(-0.0, _WIDTH)
        for row in range(len(series) // _ROW):
            at, unit = row * _ROW, row * _WIDTH
            x = load(outputs, now + unit, _WIDTH)
            if windowed:
                entering = load(outputs, now + around - points + unit, _WIDTH) + x
                leaving = load(outputs, behind + unit, _WIDTH) + load(outputs, ahead + unit, _WIDTH)
                if points == 1:
                    coupling = full(lane(coupling, _WIDTH - 1), _WIDTH)
                    coupling += cumulative_sum(entering - leaving)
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

            square = product_term(zero, series, at + _W, at + _W, _TERM, k)
            slope = (1.0 if k == 0 else -0.0) - square
            store(series, at + k * _TERM + _SLOPE, slope)
            dx = product_term(zero, series, at + _SLOPE, at + _TERM + _V, _TERM, k)
            x = dx * (1 / (k + 1))
            w = x if activation == _TANH else dv * ((activation == _CUBIC) / (k + 1))
            store(series, at + (k + 1) * _TERM + _W, w)
            store(outputs, following + unit, x)
            store(outputs, following + around + unit, x)
        return size if k == 0 else sizes[0], sizes[2], size

    @inlined
    def expand(state: Array, series: Array, parameters: Array, outputs: Array, shape: Any) -> Any:
        units, activation = shape[0], shape[2]
        around, rows = units * points, len(state) // _WIDTH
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

    expand.__qualname__ = name  # lets it pickle by name, which the kernel cache needs
    return expand


_small_ring = _expansion("_small_ring", _WIDTH, windowed=True)
_large_ring = _expansion("_large_ring", 1, windowed=True)
_small_weighted_ring = _expansion("_small_weighted_ring", _WIDTH, windowed=False)
_large_weighted_ring = _expansion("_large_weighted_ring", 1, windowed=False)


def integrator(units: int, reach: int, weights: dict[int, float], activation: str) -> Integrator:
    """Its parameters are α and β. Crossings are the zeros of unit 0."""
    large = units >= _SHARED_FROM
    pair = (_small_weighted_ring, _large_weighted_ring) if weights else (_small_ring, _large_ring)
    name = pair[large].__qualname__.replace("_", " ").strip()
    system = System(name, pair[large], _WIDTH, 1 if large else _WIDTH, 3, section=(1.0, 0.0))
    taps = np.array(list(weights), int) % units, np.array(list(weights.values()), float)
    shape = (units, 0 if weights else reach, _ACTIVATIONS.index(activation), *taps)
    buffer = math.ceil(2 * units * system.points / _WIDTH + 1) * _WIDTH
    return Integrator(system, units, shape, scratch=2 * buffer, effort=1 + len(weights) / 8)
