"""The elementary functions on lanes. The C library's take one number at a time."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction

from neurosc.compiler.code import REAL, WHOLE, Value, larger, smaller, where
from neurosc.equations.functions import EXP_CAP

_ROUNDER = 1.5 * 2.0**52  # adding this leaves no bits for a fraction
_LN2 = Fraction("0.693147180559945309417232121458176568075500134360255")
_HALF_PI = Fraction("1.570796326794896619231321691639751442098584699687552910487472")
_EXPONENT_ONE = 1023 << 52


def _pieces(constant: Fraction, count: int) -> list[float]:
    """They add up to it. All but the last are so short that their whole multiples are exact."""
    pieces = []
    for _ in range(count - 1):
        fraction, exponent = math.frexp(constant)
        pieces.append(math.ldexp(round(fraction * 2**26), exponent - 26))
        constant -= Fraction(pieces[-1])
    return [*pieces, float(constant)]


def _polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    """From the constant term up. Two chains, of the even and the odd powers, halve the wait."""
    square = x * x
    chains = []
    for part in (coefficients[::2], coefficients[1::2]):
        chains.append(x.like(part[-1]))
        for coefficient in part[-2::-1]:
            chains[-1] = chains[-1] * square + coefficient
    return chains[0] + x * chains[1]


def _series(first: int, last: int, step: int, sign: int = 1) -> list[float]:
    return [sign**i / math.factorial(n) for i, n in enumerate(range(first, last + 1, step))]


def rounded(x: Value) -> Value:
    return (x + _ROUNDER) - _ROUNDER


def _real(whole: Value) -> Value:
    """Of a whole number below 2⁵², without an instruction that only AVX-512 has."""
    return (whole | (1023 + 52 << 52)).read_as(REAL) - 2.0**52


def rough_log2(x: Value) -> Value:
    """log₂ x within 0.09 for x > 0, and −1023 at 0. Its bits, read as whole, are just that."""
    return _real(x.read_as(WHOLE) >> 12) * 2.0**-40 - 1023.0


def rough_exp2(x: Value) -> Value:
    """2ˣ within 7%, and exact at whole numbers, for abs(x) < 1023."""
    return ((x + (1023.0 + 2.0**12)).read_as(WHOLE) << 12).read_as(REAL)


def rough_inverse(x: Value) -> Value:
    """1/x within 13%, for x > 0."""
    return (2 * _EXPONENT_ONE - x.read_as(WHOLE)).read_as(REAL)


def power_of_two_below(x: Value) -> Value:
    return (x.read_as(WHOLE) & (2047 << 52)).read_as(REAL)


def exp(x: Value, correction: Value | float = 0.0, *, halved: bool = False) -> Value:
    """With x = n·ln 2 + r, this is 2ⁿ·eʳ. The correction is a small addition to x."""
    x = smaller(larger(x, -750.0), 750.0)
    n, (high, low) = rounded(x * float(1 / _LN2)), _pieces(_LN2, 2)
    r = (x - n * high) + (correction - n * low)
    half = rounded(n * 0.5)  # in two steps, the result can overflow and underflow as it should
    near_one = 1.0 + (r + r * r * _polynomial(r, _series(2, 13, 1)))
    return near_one * rough_exp2(half - 1.0 if halved else half) * rough_exp2(n - half)


def _log_parts(x: Value) -> tuple[Value, Value, Value]:
    """Three numbers of falling size that add up to ln x, for finite x > 0. The first two are exact.

    With x = 2ⁿ·(1 + f), ln(1 + f) is 2·atanh(s) for s = f/(2 + f).
    """
    subnormal = x < 2.0**-1022
    pattern = where(subnormal, x * 2.0**54, x).read_as(WHOLE)
    exponent = (pattern + int((2 - math.sqrt(2)) * 2**52)) >> 52
    f = (pattern - (exponent << 52) + _EXPONENT_ONE).read_as(REAL) - 1.0
    n, s = _real(exponent) - where(subnormal, 1077.0, 1023.0), f / (2.0 + f)
    tail = s * s * _polynomial(s * s, [2 / (2 * k + 3) for k in range(10)])
    half_square, (high, low) = 0.5 * f * f, _pieces(_LN2, 2)
    return n * high, f, (s * (half_square + tail) + n * low) - half_square


def log(x: Value) -> Value:
    whole, f, rest = _log_parts(x)
    special = where(x.equals(0.0), -math.inf, where(x > 0.0, x, math.nan))
    return where((x > 0.0) & (x < math.inf), whole + (f + rest), special)


def _upper_half(x: Value) -> Value:
    return (x.read_as(WHOLE) & -(1 << 27)).read_as(REAL)


def _is_whole(x: Value) -> Value:
    size = abs(x)
    return (size >= 2.0**52) | ((size + 2.0**52) - 2.0**52).equals(size)


def power(x: Value, y: Value) -> Value:
    """e^(y·ln x), with the product kept in two parts, since exp magnifies its rounding.

    The error is within 1.5 + abs(y)/8 ulp. The rounding of x itself costs abs(y)/2.
    """
    size = abs(x)
    whole, f, rest = _log_parts(size)
    high, y_high = _upper_half(whole + (f + rest)), _upper_half(y)
    low = ((whole - high) + f) + rest
    exact, small = y_high * high, (y - y_high) * high + y * low
    ordinary = exp(exact, where(abs(exact) < 750.0, small, 0.0))
    extreme = where((size > 0.0) ^ (y > 0.0), 0.0, math.inf)
    extreme = where(x.equals(x) & y.equals(y), extreme, math.nan)
    result = where((size > 0.0) & (size < math.inf), ordinary, extreme)
    result = where(size.equals(1.0), 1.0, result)
    sign = where(_is_whole(y), where(_is_whole(y * 0.5), 1.0, -1.0), math.nan)
    return where(y.equals(0.0), 1.0, where(x < 0.0, sign * result, result))


def sin_and_cos(x: Value) -> tuple[Value, Value]:
    """With x = n·π/2 + r, they are ± the sine or cosine of r."""
    shifted = x * float(1 / _HALF_PI) + _ROUNDER
    n, quadrant, r = shifted - _ROUNDER, shifted.read_as(WHOLE), x
    for piece in _pieces(_HALF_PI, 4):
        r = r - n * piece
    r = smaller(larger(r, -1.0), 1.0)  # beyond 3e15, where x has hardly any phase left
    square = r * r
    sine = r - r * square * _polynomial(square, _series(3, 17, 2, -1))
    cosine = 1.0 - square * _polynomial(square, _series(2, 16, 2, -1))

    def turned(quarters: Value) -> Value:
        value = where((quarters & 1).equals(0), sine, cosine)
        return (value.read_as(WHOLE) ^ ((quarters & 2) << 62)).read_as(REAL)

    return turned(quadrant), turned(quadrant + 1)


def tan(x: Value) -> Value:
    sine, cosine = sin_and_cos(x)
    return sine / cosine


def sinh(x: Value) -> Value:
    half = exp(abs(x), halved=True)  # which is finite for as long as the result is
    near = x + x * (x * x) * _polynomial(x * x, _series(3, 19, 2))
    return where(abs(x) < 1.0, near, (half - 0.25 / half).intrinsic("copysign", x))


def cosh(x: Value) -> Value:
    half = exp(abs(x), halved=True)
    return half + 0.25 / half


def tanh(x: Value) -> Value:
    """(e²ˣ − 1)/(e²ˣ + 1) with one division, to a few ulp everywhere, near 0 too.

    With 2x = n·ln 2 + r, e²ˣ = 2ⁿ·(even + odd)/(even − odd), the [6/6] Padé fraction of eʳ.
    """
    size = smaller(abs(x), 20.0)  # tanh rounds to 1 from 19.1 on
    n = rounded(size * float(2 / _LN2))
    r = (size + size) - n * float(_LN2)
    r2 = r * r
    even = 1.0 + r2 * (5 / 44 + r2 * (1 / 792 + r2 * (1 / 665280)))
    odd = r * (1 / 2 + r2 * (1 / 66 + r2 * (1 / 15840)))
    below, above = (scale := rough_exp2(n)) - 1.0, scale + 1.0
    return ((below * even + above * odd) / (above * even + below * odd)).intrinsic("copysign", x)


def atan(x: Value) -> Value:
    """Turned back by 0, π/4 or π/2, the angle is at most π/8."""
    size = abs(x)
    steep, flat = size > 1 + math.sqrt(2), size < math.sqrt(2) - 1
    above = where(flat, size, where(steep, -1.0, size - 1.0))
    r = above / where(flat, 1.0, where(steep, size, size + 1.0))
    tail = _polynomial(r * r, [(-1) ** k / (2 * k + 3) for k in range(21)])
    turns = where(flat, 0.0, where(steep, 1.0, 0.5))
    high, low = _pieces(_HALF_PI, 2)
    return (turns * high + (r + (turns * low - r * (r * r) * tail))).intrinsic("copysign", x)


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "exp": exp,
    "capped_exp": lambda x: exp(smaller(x, EXP_CAP)),
    "log": log,
    "pow": power,
    "sqrt": lambda x: x.intrinsic("sqrt"),
    "sin": lambda x: sin_and_cos(x)[0],
    "cos": lambda x: sin_and_cos(x)[1],
    "tan": tan,
    "sinh": sinh,
    "cosh": cosh,
    "tanh": tanh,
    "atan": atan,
}
