"""Measures ω, g and the slow rate at the fixed point, by simulation.

Short runs from nudges of c and of θ give the linear map over that time, and its eigenvalues give
the rates. No starting guess is needed, and real and complex pairs are treated alike.
"""

import numpy as np

from neurosc.arrays import Array, Columns
from neurosc.models.bcm import theory
from neurosc.models.points import Points
from neurosc.numerics.linearisation import flow_derivative
from neurosc.numerics.runs import Runs

# Two sizes of nudge cancel the cubic term. What is left, the nudge⁴, is as small as round-off.
_NUDGE = 2.0**-11
_ERROR = 2e-12  # of the map's entries; iterating adds round-off as the root of the length
_RESOLVED = 1e-3


def local_rates(points: Points, runs: Runs, unit: Array, discrete: bool) -> tuple[Columns, Array]:
    """The rates in the user's time, NaN where round-off swamps them; and their absolute error."""
    count = len(points)
    duration = points["tau"] / np.maximum(1, theory.alpha(points)) / unit  # well under half a turn
    if discrete:
        duration = np.maximum(1, np.floor(duration))
    nudges = np.broadcast_to(_NUDGE * np.vstack([np.eye(2), 2 * np.eye(2)]), (count, 4, 2))
    change = flow_derivative(runs, np.arange(count), np.ones((count, 2)), duration, nudges)
    matrix = (8 * change[:, :2] - change[:, 2:]) / (6 * _NUDGE) - np.eye(2)
    (a, b), (c, d) = matrix.transpose(1, 2, 0)
    rates = theory.rates_of_map(a + d, a + d + a * d - b * c, (a - d) ** 2 + 4 * b * c)

    error = _ERROR * (np.sqrt(duration) if discrete else np.ones(count))
    leading = np.hypot(rates["omega"], rates["slow_rate"])
    rates["slow_rate"][~(error < _RESOLVED * leading)] = np.nan
    rates["g"][~(error < _RESOLVED * np.exp(-2 * rates["g"]))] = np.nan
    elapsed = duration * unit
    return {name: rate / elapsed for name, rate in rates.items()}, error / elapsed
