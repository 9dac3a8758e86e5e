"""Rewrites a system so that a step has less to do."""

from neurosc.equations import graph
from neurosc.equations.graph import MINUS_ONE, ONE, Index, Node, make, walk
from neurosc.equations.system import System


def prepared(system: System) -> System:
    roots = graph.rewritten(system.roots, _with_running_window)
    return system.with_roots(graph.substituted(roots, _constants(roots)))


def _constants(roots: list[Node]) -> dict[Node, Node]:
    """A leaf for each expression that is constant in time, and so can be computed beforehand.

    Each run has its "own" value, but an array that follows from sizes and tables is "shared".
    """
    lengths = [index.length for node in walk(roots) for index in node.dims]
    sizes = {node for node in walk(lengths) if node.op == "parameter"}

    def leaf(constant: Node) -> Node:
        differing = (n.op in ("disorder", "parameter") and n not in sizes for n in walk([constant]))
        kind = "own" if any(differing) or not constant.dims else "shared"
        return make(kind, detail=constant, dims=constant.dims)

    found = walk(roots, lambda node: node.varies)
    return {node: leaf(node) for node in found if not node.varies and node.op != "number"}


def _with_running_window(node: Node) -> Node:
    """A sum over neighbours gains one term and loses one from each element to the next.

    So it is a running total, a "scan", whose cost does not depend on its reach.
    """
    if not (node.op == "reduce" and node.detail[0] == "sum" and node.varies):
        return node
    parts = len(node.dims) == 1 and _window(node.args[0], node.dims[0], node.detail[1])
    if not parts:
        return node
    return make("scan", graph.reduce("sum", parts[0], node.detail[1]), parts[1], dims=node.dims)


def _window(term: Node, element: Index, neighbour: Index) -> tuple[Node, Node] | None:
    """The term for element −1, and the change of its sum from the element before."""

    def is_linear(node: Node) -> bool:
        return node.op in ("add", "sub") or graph.factored(node)[0] is not ONE

    found: dict[Node, tuple[Node, Node]] = {}
    for node in walk([term], lambda node: node.varies and is_linear(node)):
        if node.varies and is_linear(node):
            factor, rest = graph.factored(node)
            if factor is not ONE and rest in found:
                found[node] = factor * found[rest][0], factor * found[rest][1]
            elif all(arg in found for arg in node.args):
                firsts, steps = zip(*(found[arg] for arg in node.args), strict=True)
                found[node] = graph.with_args(node, firsts), graph.with_args(node, steps)
        elif parts := _window_of_elements(node, element, neighbour):
            found[node] = parts
    return found.get(term)


def _window_of_elements(term: Node, element: Index, neighbour: Index) -> tuple[Node, Node] | None:
    if term.op != "take" or [index.length for index in term.args[0].dims] != [element.length]:
        return None
    own = graph.slope_in(term.detail[0], element)
    other = own and own[0] == 1 and graph.slope_in(own[1], neighbour)
    if not (own and other and abs(other[0]) == 1):
        return None

    def at(place: Node) -> Node:
        return graph.take(term.args[0], [place])

    offset, length, i = other[1], neighbour.length, graph.position(element)
    if other[0] == 1:
        entering, leaving = (offset - 1) + length, offset - 1
    else:
        entering, leaving = offset, offset - length
    return at(MINUS_ONE + own[1]), at(i + entering) - at(i + leaving)
