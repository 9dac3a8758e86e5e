"""tanh on lanes. The C library's version takes one number at a time."""

import math

from neurosc.numerics.lanes import Lanes, copysign, inlined, rough_exp2

_SATURATED = 20.0  # tanh rounds to 1 from 19.1 on
_ROUNDER = 1.5 * 2.0**52  # adding this leaves no bits for a fraction
_LN2 = math.log(2)


@inlined
def tanh(x: Lanes) -> Lanes:
    """(e²ˣ − 1)/(e²ˣ + 1) with one division, to a few ulp everywhere, near 0 too.

    With 2x = n·ln 2 + r, e²ˣ = 2ⁿ·(even + odd)/(even − odd), the [6/6] Padé fraction of eʳ.
    """
    size = min(abs(x), _SATURATED)
    n = (size * (2 / _LN2) + _ROUNDER) - _ROUNDER
    r = (size + size) - n * _LN2
    r2 = r * r
    even = 1.0 + r2 * (5 / 44 + r2 * (1 / 792 + r2 * (1 / 665280)))
    odd = r * (1 / 2 + r2 * (1 / 66 + r2 * (1 / 15840)))
    power = rough_exp2(n)
    below, above = power - 1.0, power + 1.0
    return copysign((below * even + above * odd) / (above * even + below * odd), x)
