"""The rule with several patterns. Its parameters are η, b and the index of the watched pattern."""

import math
from typing import Any

import numpy as np

from neurosc.arrays import Array
from neurosc.models.bcm.patterns.inputs import DRIVE, THETA, WATCHED, WEIGHTS, Inputs
from neurosc.models.bcm.settings import RULES
from neurosc.numerics.lanes import compiled, full, inlined, load, store, where
from neurosc.numerics.noise import uniform
from neurosc.numerics.runs import Stepper
from neurosc.numerics.taylor import ORDER, UNDERFLOW, Integrator, System, product_term
from neurosc.numerics.vector_map import VectorMap

_WIDTH = 4
_ROW = (ORDER + 1) * _WIDTH
_THETA_FIRST, _WEIGHT_FIRST = RULES.index("theta_first"), RULES.index("weight_first")
_NEGLIGIBLE = 1e-250
# After a giant spike, θ drives every response far below the round-off of its terms. What is left of
# one would hold the step to the inverse of that rate, so beyond this rate it counts as 0.
_CRUSHING, _CANCELLED = 1e3, 1e-9
# In units of τ. A response that passes through 0 is judged by its motion in this time.
_BRIEF = 1e-3


@inlined
def _expand(state: Array, series: Array, parameters: Array, terms: Array, shape: Any) -> Any:
    """`terms` holds the series of θ, and then that of each response. Time is in units of τ."""
    x, p = shape
    eta, watched = load(parameters, 0, _WIDTH), load(parameters, 2 * _WIDTH, _WIDTH)
    first = next_to_last = last = zero = full(0.0, _WIDTH)
    for i in range(THETA, len(state) // _WIDTH):
        store(series, i * _ROW, load(state, i * _WIDTH, _WIDTH))
    for k in range(ORDER + 1):
        at, times = k * _WIDTH, max(k, 1)
        theta = load(series, THETA * _ROW + at, _WIDTH) / times
        store(terms, at, theta)
        drive, seen, size = zero - theta, zero, zero
        for i in range(len(p)):
            c, scale, norm, own = zero, zero, 0.0, (i + 1) * _ROW
            for j in range(x.shape[1]):
                c += x[i, j] * load(series, (WEIGHTS + j) * _ROW + at, _WIDTH)
                norm += x[i, j] ** 2
                scale += abs(x[i, j] * load(series, (WEIGHTS + j) * _ROW, _WIDTH))
            if k == 0:
                crushed = p[i] * eta * norm * theta > _CRUSHING
                c = where(abs(c) < where(crushed, _CANCELLED, 0.0) * scale, 0.0, c)
            # A response that no cancellation makes small keeps its relative accuracy, and its sign.
            store(terms, own + at, c / times)
            speed = abs(load(terms, own + min(at, _WIDTH), _WIDTH))
            size = max(size, abs(c) / (scale + _BRIEF * speed + UNDERFLOW))
            seen += where(abs(watched - i) < 0.5, c, 0.0)
            square = product_term(zero, terms, own, own, _WIDTH, k)
            drive += p[i] * square
            learning = p[i] * eta * (square - product_term(zero, terms, own, 0, _WIDTH, k))
            for j in range(x.shape[1] * (k < ORDER)):
                place = (WEIGHTS + j) * _ROW + at + _WIDTH
                store(
                    series, place, x[i, j] * learning + (load(series, place, _WIDTH) if i else zero)
                )
        store(series, WATCHED * _ROW + at, seen)
        store(series, DRIVE * _ROW + at, drive * times)
        if k < ORDER:
            store(series, THETA * _ROW + at + _WIDTH, drive)
        level = abs(load(terms, 0, _WIDTH)) + abs(load(series, DRIVE * _ROW, _WIDTH)) + _NEGLIGIBLE
        next_to_last, last = last, max(size, abs(theta) * times / level)
        if k == 1:
            first = last
    return zero + 1.0, zero + math.inf, first, next_to_last, last


_ODE = System("BCM patterns ode", _expand, _WIDTH, _WIDTH, slots=1, section=(0.0, 1.0))


@inlined
def _response(state: Array, x: Array, i: int) -> float:
    c = 0.0
    for j in range(x.shape[1]):
        c += state[WEIGHTS + j] * x[i, j]
    return c


@compiled
def _iterate(state: Array, parameters: Array, noise: Array, t: int, shape: Any) -> None:
    """One iteration: with the mean over the patterns or, given a seed, with one that is drawn."""
    x, p, order, c = shape
    eta, b, theta = parameters[0], parameters[1], state[THETA]
    first, last = 0, len(p)
    if len(noise):
        chance = uniform(noise[2], t) - p[0]
        while chance > 0 and first < last - 1:
            first += 1
            chance -= p[first]
        last = first + 1
    square = 0.0
    for i in range(first, last):
        c[i] = _response(state, x, i)
        square += (1.0 if len(noise) else p[i]) * c[i] ** 2
    threshold = theta + b * (square - theta) if order == _THETA_FIRST else theta
    for i in range(first, last):
        change = eta * (1.0 if len(noise) else p[i]) * c[i] * (c[i] - threshold)
        for j in range(x.shape[1]):
            m = state[WEIGHTS + j] + change * x[i, j]
            state[WEIGHTS + j] = 0.0 if abs(m) < UNDERFLOW else m
    if order == _WEIGHT_FIRST:
        square = 0.0
        for i in range(first, last):
            square += (1.0 if len(noise) else p[i]) * _response(state, x, i) ** 2
    state[THETA], state[DRIVE] = theta + b * (square - theta), square - theta
    state[WATCHED] = _response(state, x, int(parameters[2]))


def stepper(rule: str, inputs: Inputs) -> Stepper:
    x, p = inputs.x, inputs.p
    size, effort = WEIGHTS + x.shape[1], len(p)
    if rule == "ode":
        return Integrator(_ODE, size, (x, p), (len(p) + 1) * _ROW, effort)
    shape = (x, p, RULES.index(rule), np.zeros(len(p)))
    return VectorMap("BCM patterns iterated", _iterate, size, shape, effort)
