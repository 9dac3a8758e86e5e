"""What a solver for periodic orbits returns, and how it finds a change between two points."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from neurosc.arrays import Array, Columns

WAVEFORM_SAMPLES, MULTIPLIERS_KEPT = 201, 8
NUMBERS_IN_AN_ORBIT = 3 * WAVEFORM_SAMPLES + 2 * MULTIPLIERS_KEPT
NO_MULTIPLIERS = "the eigensolver did not converge, so stability is unknown"


@dataclass(frozen=True)
class Orbits:
    """NaN where there is no orbit. A reason names its kind before a colon."""

    summary: Columns
    start: Columns  # the variables at t = 0
    waveform: Columns  # t, and the variables of one element, with both ends of the period
    multipliers: Array  # complex, by point, largest first


def zero_crossing(
    function: Callable[[float], float], low: float = 0, high: float = 1, within: float = 1e-14
) -> float:
    """Where it changes sign; NaN if it does not, or if it is NaN on the way."""
    from scipy.optimize import brentq

    try:
        return brentq(function, low, high, xtol=within)
    except ValueError:
        return np.nan
