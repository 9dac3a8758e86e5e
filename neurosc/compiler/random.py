"""Random numbers that depend on a seed and counts alone, so that no pause or lane changes them."""

import math

import numpy as np

from neurosc.arrays import Array
from neurosc.compiler.code import REAL, WHOLE, Value
from neurosc.compiler.elementary import log, sin_and_cos

_GOLDEN, _FIRST, _SECOND = 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB


def _mixed(z: Value) -> Value:
    """The output function of SplitMix64 (Steele, Lea and Flood)."""
    z = (z ^ (z >> 30)) * _FIRST
    z = (z ^ (z >> 27)) * _SECOND
    return z ^ (z >> 31)


def key(seed: Value, count: Value, stream: int) -> Value:
    """Names one sequence of random numbers. The seed and the count are whole, but held as reals."""
    own = _mixed(seed.read_as(WHOLE) + (stream + 1) * _GOLDEN)
    return _mixed(own + (count + 2.0**52).read_as(WHOLE) * _GOLDEN)


def uniform(sequence: Value, place: Value | int) -> Value:
    """Strictly between 0 and 1."""
    word = _mixed(sequence + place * _GOLDEN)
    return ((word >> 12) | (1023 << 52)).read_as(REAL) - (1 - 2.0**-53)


def normal(sequence: Value, place: Value) -> Value:
    """By the method of Box and Muller."""
    radius = (-2.0 * log(uniform(sequence, place * 2))).intrinsic("sqrt")
    return radius * sin_and_cos(uniform(sequence, place * 2 + 1) * (2 * math.pi))[0]


def alias_table(probabilities: Array) -> Array:
    """Walker's table: pick a row evenly, and keep it with the chance in its first column.

    Otherwise take the row that its second column names.
    """
    chance = probabilities * (len(probabilities) / probabilities.sum())
    other = np.arange(len(chance))
    short, ample = (np.flatnonzero(side).tolist() for side in (chance < 1, chance >= 1))
    while short and ample:
        row = short.pop()
        other[row] = ample[-1]
        chance[ample[-1]] -= 1 - chance[row]
        if chance[ample[-1]] < 1:
            short.append(ample.pop())
    return np.column_stack([chance, other])
