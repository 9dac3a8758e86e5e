"""How long a step may be, and the switches that may end it sooner."""

from collections.abc import Iterable, Iterator
from functools import reduce

from neurosc.compiler.series import ORDER, Series
from neurosc.equations.derivatives import is_linear
from neurosc.equations.graph import (
    ZERO,
    Node,
    Switch,
    make,
    number,
    over_all,
    positive,
    size_of,
    where,
    with_args,
)
from neurosc.equations.system import System

UNDERFLOW = 1e-280  # smaller values become 0, because subnormal arithmetic is slow
LONGEST_STEP = 8  # log₂, in units of about the last step

# Near a fixed point any step meets the tolerance, and steps would grow until they were unstable.
# Holding the last term to this share of the first keeps abs(λh) < 2.7, so the approach goes on.
_SHARE_OF_MOTION = 1e-4
# Deep in saturation a function's series is lost in round-off, and cannot warn of a coming front.
# Beyond these arguments it is flat to 4e-15; nearer, its series is sound for a move of _SAFE_MOVE.
_DEEP, _SAFE_MOVE = {"tanh": 17.0, "exp": 34.0, "capped_exp": 34.0, "cosh": 34.0}, 3.0
_LEAVING_ZERO = 2.0**40  # a root has no series at 0, so the step from there is this much shorter
_ROUND_OFF = 2.0**-50  # a comparison is past its switch once it is this far past, relatively
_OVERTAKEN = 1e-13  # and so is an element that becomes the largest


def _log2(node: Node) -> Node:
    return make("rough_log2", node)


def _extreme(kind: str, nodes: Iterable[Node], start: float) -> Node:
    """Over all elements of all nodes. A NaN is passed over: it may lie in a branch not taken."""
    by_dims: dict[object, Node] = {}
    for node in nodes:
        if node is not number(start):
            known = by_dims.get(node.dims, number(start))
            by_dims[node.dims] = make(kind, known, node)
    parts = [over_all(kind, node) for node in by_dims.values()]
    return reduce(lambda a, b: make(kind, a, b), parts or [number(start)])


def _largest(nodes: Iterable[Node]) -> Node:
    return _extreme("max", nodes, 0)


def _relative_term(system: System, series: Series, k: int) -> Node:
    """The largest weighted term k of any variable, against that variable's own size."""
    count, ratios = len(system.variables) - system.nudges, []
    for group in filter(None, (*zip(system.variables[:count]), system.variables[count:])):
        terms = [size_of(series.weighted(variable, k)) for variable in group]
        if len(group) == 1 and (group[0] in system.elementwise or not group[0].dims):
            term, size = terms[0], size_of(group[0])
        else:
            term, size = _largest(terms), _largest(map(size_of, group))
        ratios.append(term * make("rough_inverse", size + UNDERFLOW))
    return _largest(ratios)


def log_step(system: System, series: Series, tolerance: Node) -> Node:
    """log₂ of the longest step, in the series' unit of time.

    Two terms are held to the tolerance, because symmetry can make every other term vanish.
    """
    first, next_to_last, last = (_relative_term(system, series, k) for k in (1, ORDER - 1, ORDER))
    allowed, log_last = _log2(tolerance), _log2(last * (1 / ORDER))
    speed, acceleration = map(_largest, _approaches(series))
    limits = [
        *(-_log2(speed),) * (speed is not ZERO),
        *(_log2(acceleration) * -0.5,) * (acceleration is not ZERO),
        *_resolving_switches(system, series, allowed),
        (_log2(first * _SHARE_OF_MOTION + 1e-100) - log_last) * (1 / (ORDER - 1)),
        (allowed - _log2(next_to_last * (1 / (ORDER - 1)))) * (1 / (ORDER - 1)),
        (allowed - log_last) * (1 / ORDER),
    ]
    return _extreme("min", limits, LONGEST_STEP)


def _approaches(series: Series) -> tuple[list[Node], list[Node]]:
    """Bounds on 1/h and on 1/h², from functions whose series can be blind to what lies ahead."""
    speeds, accelerations = [], []
    for node in series.nodes:
        if node.op in _DEEP and node.varies:
            x = node.args[0]
            room = make("max", number(_SAFE_MOVE), size_of(x) - _DEEP[node.op])
            speeds.append(size_of(series.term(x, 1)) * make("rough_inverse", room))
            accelerations.append(size_of(series.term(x, 2)) * make("rough_inverse", room))
        elif node.op in ("sqrt", "pow") and node.varies:
            x = node.args[0]
            motion = sum((size_of(series.term(x, k)) for k in range(1, ORDER)), ZERO)
            speeds.append(where(positive(size_of(x)), 0, positive(motion) * _LEAVING_ZERO))
    return speeds, accelerations


def _term_sizes(series: Series) -> dict[Node, Node]:
    """For each value, the size of the terms that it is the sum of. Its round-off follows that."""
    sizes: dict[Node, Node] = {}
    for node in series.nodes:
        parts = [sizes[arg] for arg in node.args]
        if node.op == "sub":
            sizes[node] = parts[0] + parts[1]
        elif (is_linear(node) and node.op != "scan") or node.op == "mul":
            sizes[node] = with_args(node, parts)
        else:
            sizes[node] = size_of(node)
    return sizes


def _switches(series: Series) -> dict[Node, tuple[Node, float]]:
    """Each expression whose change of sign ends a step: the size of its terms, and the share of
    that by which it must get past 0."""
    sizes, switches = _term_sizes(series), {}
    for node in series.nodes:
        if node.detail in (Switch.JUMP, Switch.KINK):
            switches[node.args[0]] = sizes[node.args[0]], _ROUND_OFF
        elif node.op == "reduce" and node.varies and not is_linear(node):
            lead = node.args[0] - node if node.detail[0] == "max" else node - node.args[0]
            switches[lead] = sizes[node.args[0]] + sizes[node], _OVERTAKEN
    return switches


def _resolving_switches(system: System, series: Series, allowed: Node) -> Iterator[Node]:
    """A switch is found on its series, so that must be sound even where the state is at rest.
    The same goes for a watched value."""
    sizes = _term_sizes(series)
    switches = {x: size for x, (size, _) in _switches(series).items()}
    for x, size in ({x: sizes[x] for x in system.watched} | switches).items():
        if not series.is_affine(x):
            value, speed = (_log2(y + UNDERFLOW) for y in (size, size_of(series.term(x, 1))))
            for k in (ORDER - 2, ORDER - 1):
                room = allowed - _log2(size_of(series.term(x, k)))
                yield make("max", (room + value) * (1 / k), (room + speed) * (1 / (k - 1)))


def switch_polynomials(series: Series) -> list[list[Node]]:
    """For each switch, the terms of a polynomial that is positive until just past it."""
    polynomials = []
    for x, (size, share) in _switches(series).items():
        side = where(positive(x), 1, -1)
        terms = [side * series.term(x, k) for k in range(1, series.degree(x) + 1)]
        while terms and terms[-1] is ZERO:
            terms.pop()
        if terms:
            polynomials.append([size_of(x) + size * share, *terms])
    return polynomials
