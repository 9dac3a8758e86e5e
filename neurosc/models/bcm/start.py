"""Where a BCM run starts: from its own settings, or from the end of the run before."""

import numpy as np

from neurosc.arrays import Array
from neurosc.models.points import Points

_RECIPE = 1 / 1.2  # the slides' first response
# A run can end on a fixed point to the last digit, and the next would stay there even if the point
# had become unstable. This relative step is far above round-off and far below what is measured.
_NUDGE = 1e-9
_JITTER_STREAM = 1  # apart from the random numbers of the default start


def single_input(points: Points) -> Array:
    """c and θ at t = 0, as two columns. The default is the slides' recipe."""
    m = points.carried_or("m", points["m0"])
    c = np.where(np.isnan(m), _RECIPE, m * points["d"]) + jitter(points, 1)[:, 0] * points["d"]
    return np.column_stack([c, threshold(points, c**2)])


def threshold(points: Points, mean_square: Array) -> Array:
    """θ at t = 0. One that is carried in at rest, and so equals the mean of c², is nudged."""
    carried = points.carried_or("theta", np.full(len(points), np.nan))
    at_rest = np.abs(carried - mean_square) < _NUDGE * mean_square
    theta = points.carried_or("theta", points["theta0"])
    return np.where(at_rest, (1 + _NUDGE) * mean_square, theta)


def jitter(points: Points, synapses: int) -> Array:
    """What is added to the weights, by point and synapse."""
    if not points["jitter"].any():
        return np.zeros((len(points), synapses))
    seeds, which = np.unique(points.leg_seed(), return_inverse=True)
    generators = (np.random.default_rng([seed, _JITTER_STREAM]) for seed in seeds.tolist())
    normal = np.array([generator.standard_normal(synapses) for generator in generators])
    return points["jitter"][:, None] * normal[which]
