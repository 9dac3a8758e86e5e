"""Values of expressions outside a run: constants, starts, and what a trace observes."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from neurosc.arrays import Array
from neurosc.equations.functions import EXP_CAP, SLOPES
from neurosc.equations.graph import Index, Node, walk
from neurosc.errors import UsageError

MAX_ELEMENTS = 200_000_000  # of one array, for all the runs of a batch

_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in (*SLOPES, "abs", "floor") if name != "capped_exp"},
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "pow": np.power,
    "flushed": lambda x, limit: np.where(np.abs(x) < limit, 0, x),
    "if_defined": lambda x, other: np.where(np.isnan(other), other, x),
    "capped_exp": lambda x: np.exp(np.minimum(x, EXP_CAP)),
    "positive": lambda x: (x > 0) * 1.0,
    "where": lambda condition, yes, no: np.where(condition != 0, yes, no),
}
_REDUCTIONS = {"sum": (np.add, 0), "min": (np.minimum, np.inf), "max": (np.maximum, -np.inf)}


class Evaluation:
    """Each result has one axis for the runs, which may have length 1, and one for each index.

    `values` holds a number or an array over the runs for each parameter, the table of each array
    parameter, and where they are needed `seed`, `t` and the variables, with the runs first.
    """

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values
        self._known: dict[Node, Array] = {}
        self._lengths: dict[Index, int] = {}

    def __call__(self, root: Node) -> Array:
        if root not in self._known:
            with np.errstate(all="ignore"):
                for node in walk([root], lambda node: node not in self._known):
                    if node not in self._known:
                        self._known[node] = self._compute(node)
        return self._known[root]

    def length(self, index: Index) -> int:
        if index not in self._lengths:
            self._lengths[index] = int(_whole(self(index.length), "The length of a range")[0])
        return self._lengths[index]

    def shape(self, dims: Iterable[Index]) -> tuple[int, ...]:
        return tuple(map(self.length, dims))

    def spread(self, node: Node, dims: tuple[Index, ...]) -> Array:
        """With an axis for each of these indices, of length 1 where the node lacks it."""
        return self(node)[:, *(slice(None) if index in node.dims else None for index in dims)]

    def places(self, node: Node, dims: tuple[Index, ...], length: int) -> Array:
        return _whole(self.spread(node, dims)[0], "An index") % max(length, 1)

    def _compute(self, node: Node) -> Array:
        shape, op = self.shape(node.dims), node.op
        if math.prod(shape) > MAX_ELEMENTS:
            sizes = " × ".join(f"{length:,}" for length in shape)
            raise UsageError(f"An array of {sizes} numbers exceeds the limit of {MAX_ELEMENTS:,}.")
        if op in _OPERATIONS:
            return _OPERATIONS[op](*(self.spread(arg, node.dims) for arg in node.args))
        match op:
            case "number":
                return np.array([node.detail])
            case "position":
                return np.arange(shape[0], dtype=float)[None]
            case "parameter" | "state" | "time":
                return np.asarray(self._values[node.detail or "t"], float).reshape(-1, *shape)
            case "disorder":
                seeds, which = np.unique(self._values["seed"], return_inverse=True)
                draws = (np.random.default_rng([int(seed), node.detail]) for seed in seeds)
                return np.array([draw.standard_normal(shape) for draw in draws])[which.ravel()]
            case "array" | "take":
                name, places = node.detail if op == "array" else (None, node.detail)
                source = np.asarray(self._values[name], float)[None] if name else self(node.args[0])
                pairs = zip(places, source.shape[1:], strict=True)
                chosen: list[Any] = [self.places(place, node.dims, n) for place, n in pairs]
                return source[:, *chosen]
        (kind, index), body = node.detail, node.args[0]
        function, empty = _REDUCTIONS[kind]
        return function.reduce(self(body), 1 + body.dims.index(index), initial=empty)


def _whole(values: Array, what: str) -> Array:
    broken = ~((np.abs(values - np.round(values)) < 1e-9) & (np.abs(values) < 1e15))
    if broken.any():
        raise UsageError(
            f"{what} comes to {values[broken][0]:g}, which is no whole number. To divide, use //."
        )
    return np.round(values).astype(np.int64)
