"""Array types and helpers that every layer uses."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Columns: TypeAlias = dict[str, Array]


def first_true(*cases: tuple[Any, Any]) -> Array:
    """For each row, the words of the first case whose condition holds; else an empty word."""
    conditions, words = zip(*cases, strict=True)
    return np.select(
        [np.asarray(c) for c in conditions], [np.asarray(w, object) for w in words], ""
    )


def joined(*sentences: Array) -> Array:
    """For each row, its words that are not empty, with semicolons between them."""
    return np.array(["; ".join(filter(None, row)) for row in zip(*sentences, strict=True)], object)


def write_rows(columns: Columns, rows: Array, **values: Any) -> None:
    for name, value in values.items():
        columns[name][rows] = value


def states(summary: Columns) -> Array:
    """Each outcome, marked where its state is not known to be stable."""
    words = summary["outcome"].copy()
    doubtful = (summary["stability"] == "unstable") | (summary["stability"] == "marginal")
    words[doubtful] += " (" + summary["stability"][doubtful] + ")"
    return words
