"""The first zero of a polynomial in each lane, found so that none is stepped over."""

from neurosc.compiler.code import Cell, Value, larger, smaller, where

_CLOSE = 2.0**-50
_MOST_ADVANCES = 200  # then the step simply ends where the search has got to


def horner(terms: list[Value], x: Value) -> Value:
    total = x.like(0.0)
    for term in reversed(terms):
        total = total * x + term
    return total


def first_zero(terms: list[Value], shortest: Value, step: Cell) -> None:
    """Shortens the step to where the polynomial, positive at 0, first is negative."""
    code, h = shortest.code, step.value
    falling = [smaller(term, 0.0) for term in terms]
    with code.when((horner([terms[0], *falling[1:]], h) < 0.0).anywhere()):
        slopes = [term * k for k, term in enumerate(terms)][1:]
        bends = [term * (-k * (k - 1)) for k, term in enumerate(falling)][2:]
        reached, window, advances = Cell(shortest), Cell(h), Cell(code.whole(0))
        with code.repeat() as leave_if:
            x, width = reached.value, window.value
            value, slope = horner(terms, x), horner(slopes, x)
            going = (x < h) & (value >= 0.0) & (value + slope * (x * _CLOSE) >= 0.0)
            leave_if(~going.anywhere() | (advances.value > _MOST_ADVANCES))
            # Within the window, the polynomial stays above a parabola with this much bend.
            bend = horner(bends, x + width)
            root = (slope * slope + 2.0 * bend * value).intrinsic("sqrt")
            safe = where(slope < 0.0, 2.0 * value / (root - slope), (root + slope) / bend)
            advance = larger(smaller(width, safe), x * _CLOSE)
            reached.value = where(going, x + advance, x)
            window.value = where(
                advance < width, 2.0 * (advance * width).intrinsic("sqrt"), 4 * width
            )
            advances.value += 1
        step.value = smaller(h, where(value.equals(value), x * (1 + 2 * _CLOSE), h))
