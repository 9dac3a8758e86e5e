"""How nearly a run repeats itself from crossing to crossing, and how far it still has to go."""

import numpy as np

from neurosc.arrays import Array

FAR_FROM_PERIODIC = 1e-2
_RETURNS = 3  # compared at each lag, since one could be small by chance
_CLEARLY_BETTER = 1e-3  # a longer lag must fit this much better to be believed

# The share of the remaining distance that one return removes is estimated from the residual's
# decay. A slower mode may hide under it, hence the cap; in round-off it stops falling, hence the
# floor.
LARGEST_GAP, SMALLEST_GAP = 0.05, 1e-3


def largest(values: Array) -> Array:
    return np.abs(values).max(axis=-1)


def best_return(
    times: Array, states: Array, size: Array, goal: Array, odd: bool
) -> tuple[Array, Array, Array]:
    """The number of crossings after which the state repeats, the residual, and the period.

    With `odd`, the equations keep their form under a change of sign, so minus the state counts too.
    A return within `goal` stands, since in round-off a multiple of it can fit better by chance.
    """
    lag, residual = np.full(len(times), 2 - odd), np.full(len(times), np.inf)
    for candidate in range(2 - odd, times.shape[1] // 2 + 1, 2 - odd):
        earlier = states[:, candidate : candidate + _RETURNS] * (-1) ** candidate
        spans = times[:, :2] - times[:, candidate : candidate + 2]
        miss = np.maximum(
            largest(states[:, :_RETURNS] - earlier).max(axis=1) / size,
            np.abs(spans[:, 1] / spans[:, 0] - 1),
        )
        better = (miss < _CLEARLY_BETTER * residual) & (residual > goal)
        lag[better], residual[better] = candidate, miss[better]
    # Far from periodic, the mean over all crossings is the steadier estimate.
    turns = np.where(residual < FAR_FROM_PERIODIC, 0, (np.isfinite(times).sum(axis=1) - 1) // 2)
    back = np.where(turns > 0, 2 * turns, lag * (1 + lag % 2))
    period = (times[:, 0] - times[np.arange(len(times)), back]) / np.maximum(turns, 1)
    return lag, np.where(np.isinf(residual), np.nan, residual), period


def gap(decay_rate: Array, interval: Array) -> Array:
    return np.clip(np.nan_to_num(decay_rate) * interval, SMALLEST_GAP, LARGEST_GAP)
