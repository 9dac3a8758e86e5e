"""The language's functions: how each is built, and its slope."""

from collections.abc import Callable
from functools import reduce

from neurosc.equations.graph import (
    ONE,
    ZERO,
    Node,
    Switch,
    contains,
    factored,
    make,
    number,
    positive,
    size_of,
    substituted,
    where,
)

# Whole powers up to this are multiplied out. The series of a higher one can be 0 in all the terms
# that a step has, so the step's length must know of it.
LONGEST_PRODUCT = 11
_DEEPEST_FACTOR = 6  # in a product, at which a factor that cancels is looked for


def _quotient(a: Node, b: Node) -> Node:
    """a/b, or 0 where b is 0. A root of something that stays 0 then stays 0 too."""
    return make("div_or_0", a, b)


# The slope of each smooth function, from its argument x and its value y. Series and tangents both
# follow from this table.
SLOPES: dict[str, Callable[[Node, Node], Node]] = {
    "exp": lambda x, y: y,
    "capped_exp": lambda x, y: y,
    "log": lambda x, y: 1 / x,
    "sqrt": lambda x, y: _quotient(number(0.5), y),
    "sin": lambda x, y: make("cos", x),
    "cos": lambda x, y: -make("sin", x),
    "tan": lambda x, y: 1 + y * y,
    "sinh": lambda x, y: make("cosh", x),
    "cosh": lambda x, y: make("sinh", x),
    "tanh": lambda x, y: 1 - y * y,
    "atan": lambda x, y: 1 / (1 + x * x),
}
RESTRICTED = ("sqrt", "log", "pow")  # in their domains
EXP_CAP = 400.0  # e to this power makes a sigmoid 0, and leaves room for its series


def slope(node: Node) -> Node:
    """With respect to the first argument."""
    if node.op == "pow":
        x, exponent = node.args
        return exponent * _quotient(node, x)
    return SLOPES[node.op](node.args[0], node)


def power(x: Node, exponent: Node) -> Node:
    if exponent.varies:
        return make("exp", exponent * make("log", x))
    if not x.varies or exponent.op != "number":
        return make("pow", x, exponent)
    count = exponent.detail
    if count % 1 or abs(count) > LONGEST_PRODUCT:
        return make("sqrt", x) if count == 0.5 else make("pow", x, exponent)
    if count <= 0:
        return 1 / power(x, -exponent) if count else ONE
    half = power(x, number(count // 2))
    return half * half * (x if count % 2 else ONE)


def _unless_undefined(value: Node, other: Node) -> Node:
    """NaN if the other is. Otherwise max(0, sqrt(x)) would hide that x has left the domain."""
    can_fail = other.varies or contains([other], *RESTRICTED)
    return make("if_defined", value, other) if can_fail and value is not other else value


def larger(a: Node, b: Node) -> Node:
    return where(positive(b - a, Switch.KINK), b, _unless_undefined(a, b))


def smaller(a: Node, b: Node) -> Node:
    return where(positive(a - b, Switch.KINK), b, _unless_undefined(a, b))


def _smooth(name: str) -> Callable[[Node], Node]:
    return lambda x: make(name, x)


# By name: the fewest and the most arguments, and how the node is built.
FUNCTIONS: dict[str, tuple[int, int, Callable[..., Node]]] = {
    **{name: (1, 1, _smooth(name)) for name in SLOPES if name != "capped_exp"},
    "abs": (1, 1, lambda x: where(positive(x, Switch.KINK), x, -x)),
    "sign": (1, 1, lambda x: positive(x, Switch.JUMP) - positive(-x, Switch.JUMP)),
    "min": (2, 99, lambda *xs: reduce(smaller, xs)),
    "max": (2, 99, lambda *xs: reduce(larger, xs)),
    "clip": (3, 3, lambda x, low, high: smaller(larger(x, low), high)),
}


def quotient(a: Node, b: Node) -> Node:
    """a/b, in a form that survives the two traps of rate functions: overflow, and 0/0."""
    scale, denominator = factored(b)
    if denominator.op not in ("add", "sub") or not denominator.varies:
        return a / b
    for term, constant in (denominator.args, denominator.args[::-1]):
        weight, exponential = factored(term)
        if exponential.op != "exp" or constant.varies:
            continue
        z = exponential.args[0]
        capped = make("capped_exp", z)
        first = term is denominator.args[0]
        if denominator.op == "sub":
            weight, constant = (weight, -constant) if first else (-weight, constant)
        if weight + constant is ZERO and (ratio := _cancelled(a, z)):
            return ratio / (scale * weight) * _ramp(z, capped)
        a, b = substituted((a, b), {exponential: capped})
        break
    return a / b


def _proportional(node: Node) -> tuple[Node, tuple[Node, Node | float]]:
    """A constant factor, and a key that is equal for 25 − V and (V − 25)/10."""
    factor, rest = factored(node)
    if rest.op in ("add", "sub"):
        moving, fixed = sorted(rest.args, key=lambda arg: not arg.varies)
        if not fixed.varies:
            weight, core = factored(moving)
            if rest.op == "sub":
                weight, fixed = (weight, -fixed) if moving is rest.args[0] else (-weight, fixed)
            offset = fixed * weight if weight.detail in (1, -1) else fixed / weight
            # 0.1·V + 4 and V + 40 may differ in the last digit.
            key = float(f"{offset.detail:.14g}") if offset.op == "number" else offset
            return factor * weight, (core, key)
    return factor, (rest, 0.0)


def _cancelled(a: Node, z: Node, depth: int = _DEEPEST_FACTOR) -> Node | None:
    """a/z, if z is a factor of a."""
    (ours, key), (theirs, wanted) = _proportional(a), _proportional(z)
    if key == wanted:
        return ours / theirs
    for part, other in (a.args, a.args[::-1]) if a.op == "mul" and depth else ():
        if part.varies and (ratio := _cancelled(part, z, depth - 1)):
            return ratio * other
    return None


def _ramp(z: Node, exponential: Node) -> Node:
    """z/(eᶻ − 1). Near 0 it is x·coth x − x with x = z/2, from Lambert's continued fraction."""
    square = z * z
    fourth = square * square
    sixth = fourth * square
    even = 1 + square * (3 / 26) + fourth * (5 / 3432) + sixth * (1 / 308_880)
    odd = 1 + square * (5 / 156) + fourth * (1 / 5720) + sixth * (1 / 8_648_640)
    far = positive(size_of(z) - 0.5)
    return where(far, z, even) / where(far, exponential - 1, odd) - where(far, 0, z * 0.5)
