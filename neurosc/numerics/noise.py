"""Random numbers that depend on a seed and a count alone, so that no pause or lane changes them."""

import math

import numpy as np

from neurosc.numerics.lanes import compiled

_GOLDEN, _FIRST, _SECOND = map(
    np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
)


@compiled
def _mix(z: np.uint64) -> np.uint64:
    """The output function of SplitMix64 (Steele, Lea and Flood)."""
    z = (z ^ (z >> np.uint64(30))) * _FIRST
    z = (z ^ (z >> np.uint64(27))) * _SECOND
    return z ^ (z >> np.uint64(31))


@compiled
def uniform(seed: float, count: int) -> float:
    """Strictly between 0 and 1."""
    word = _mix(_mix(np.uint64(seed) + _GOLDEN) + np.uint64(count) * _GOLDEN)
    return (float(np.int64(word >> np.uint64(12))) + 0.5) * 2.0**-52


@compiled
def normal_pair(seed: float, count: int) -> tuple[float, float]:
    """By Marsaglia's polar method, with a wide stride between the pairs' counts."""
    at = count << 6
    while True:
        x, y = 2 * uniform(seed, at) - 1, 2 * uniform(seed, at + 1) - 1
        square = x * x + y * y
        if square < 1:
            scale = math.sqrt(-2 * math.log(square) / square)
            return x * scale, y * scale
        at += 2
