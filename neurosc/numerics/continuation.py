"""Follows a solution as a parameter s goes from 0 to 1."""

from collections.abc import Callable, Iterator

import numpy as np

from neurosc.arrays import Array

_SHORTEST_STEP, _MOST_TRIALS = 1e-7, 200


def padded(values: Array, length: int) -> Array:
    """Cut, or filled up with zeros, to this length."""
    return np.concatenate([values[:length], np.zeros(max(0, length - len(values)), values.dtype)])


def follow(
    correct: Callable[[float, Array], Array | None], start: Array
) -> Iterator[tuple[float, Array]]:
    """Each s reached and its solution. Stops short of 1 where the branch cannot be followed.

    `correct(s, guess)` gives the solution near the guess, of any length, or None.
    """
    s, step, solution, slope = 0.0, 1.0, start, np.zeros(0)
    failed_last = False
    for _ in range(_MOST_TRIALS):
        ahead = min(s + step, 1.0)
        found = correct(ahead, solution + (ahead - s) * padded(slope, len(solution)))
        if found is None:
            step, failed_last = (ahead - s) / 3, True
            if step < _SHORTEST_STEP:
                return
            continue
        slope = (found - padded(solution, len(found))) / (ahead - s)
        s, solution, step, failed_last = ahead, found, step * (1 if failed_last else 2), False
        yield s, solution
        if s == 1:
            return
