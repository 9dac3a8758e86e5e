"""The BCM rule in terms of the response c = m·d.

The ODE, with time in units of τ:   c′ = α·c·(c − θ),   θ′ = c² − θ
One iteration, with k = ηd²:        c += k·c·(c − θ),   θ += b·(c² − θ)
"""

import math
from typing import Any

from neurosc.arrays import Array
from neurosc.numerics.iteration import Iteration
from neurosc.numerics.lanes import REGISTER, Lanes, full, inlined, load, store, unrolled, where
from neurosc.numerics.runs import Stepper
from neurosc.numerics.taylor import ORDER, UNDERFLOW, Integrator, System, product_term

# Each term waits for the last, so one register's worth of runs would leave gaps.
_WIDTH = 2 * REGISTER

# A term of a variable's series holds k times its coefficient, then the coefficient itself.
_TERM = 2 * _WIDTH
_C, _THETA = _WIDTH, _WIDTH + (ORDER + 1) * _TERM

_NEGLIGIBLE_THETA = 1e-250  # well above the level at which θ is flushed to 0


@inlined
def _next_order(k: int, unit: Lanes, series: Array, alpha: Lanes) -> Lanes:
    zero = full(-0.0, _WIDTH)
    square = product_term(zero, series, _C, _C, _TERM, k)
    product = product_term(zero, series, _C, _THETA, _TERM, k)
    per_order = unit * (1 / (k + 1))  # scaled first, as the next order waits for these products
    _store_term(series, _C, k + 1, (alpha * per_order) * (square - product))
    _store_term(
        series, _THETA, k + 1, per_order * (square - load(series, _THETA + k * _TERM, _WIDTH))
    )
    return unit


@inlined
def _store_term(series: Array, variable: int, k: int, value: Lanes) -> None:
    store(series, variable + k * _TERM - _WIDTH, value * max(k, 1))
    store(series, variable + k * _TERM, value)


@inlined
def _size(series: Array, k: int, per_c: Lanes, per_theta: Lanes) -> Lanes:
    at = k * _TERM - _WIDTH
    c, theta = load(series, _C + at, _WIDTH), load(series, _THETA + at, _WIDTH)
    return max(abs(c) * per_c, abs(theta) * per_theta)


@inlined
def _expand(state: Array, series: Array, parameters: Array, scratch: Array, shape: Any) -> Any:
    c, theta, alpha = (
        load(state, 0, _WIDTH),
        load(state, _WIDTH, _WIDTH),
        load(parameters, 0, _WIDTH),
    )
    _store_term(series, _C, 0, c)
    _store_term(series, _THETA, 0, theta)
    # Below α = 4 a bounded spike can pass 1e100. A short unit of time keeps its terms finite.
    unit = 1 / (1.0 + where(abs(c) > 0.0, alpha * (abs(c) + abs(theta)), 0.0))
    unrolled(_next_order, ORDER, unit, (series, alpha))
    # The error of c is relative to c itself, so c never changes sign however deep the trough.
    per_c = 1 / (abs(c) + UNDERFLOW)
    per_theta = 1 / (abs(theta) + min(c * c, abs(c)) + _NEGLIGIBLE_THETA)
    return (
        unit,
        full(math.inf, _WIDTH),
        _size(series, 1, per_c, per_theta),
        _size(series, ORDER - 1, per_c, per_theta),
        _size(series, ORDER, per_c, per_theta),
    )


_ODE = System("BCM ode", _expand, _WIDTH, _WIDTH, _TERM // _WIDTH, section=(1.0, -1.0))


@inlined
def _learn(c: Lanes, theta: Lanes, k: Lanes) -> Lanes:
    return c + (k * c) * (c - theta)


@inlined
def _remember(c: Lanes, theta: Lanes, b: Lanes) -> Lanes:
    return theta + b * (c * c - theta)


@inlined
def simultaneous(c: Lanes, theta: Lanes, k: Lanes, b: Lanes) -> tuple[Lanes, Lanes]:
    return _learn(c, theta, k), _remember(c, theta, b)


@inlined
def theta_first(c: Lanes, theta: Lanes, k: Lanes, b: Lanes) -> tuple[Lanes, Lanes]:
    theta = _remember(c, theta, b)
    return _learn(c, theta, k), theta


@inlined
def weight_first(c: Lanes, theta: Lanes, k: Lanes, b: Lanes) -> tuple[Lanes, Lanes]:
    c = _learn(c, theta, k)
    return c, _remember(c, theta, b)


_ITERATED = {rule.__name__: rule for rule in (simultaneous, theta_first, weight_first)}


def stepper(rule: str) -> Stepper:
    """Its parameters are k and b; the ODE reads k as α. Crossings are the turning points of c."""
    if rule == "ode":
        return Integrator(_ODE, size=2, shape=(), scratch=0)
    return Iteration(f"BCM {rule}", _ITERATED[rule])
