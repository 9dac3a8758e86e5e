"""The ring's initial states."""

import numpy as np

from neurosc.arrays import Array
from neurosc.models.points import Points
from neurosc.models.ring import theory

_WAVE_BELOW_ONSET, _RANDOM_SPREAD = 0.1, 0.01
# Run after run below onset would shrink a carried state to exactly 0, from which nothing grows.
_FAINTEST = 1e-9


def initial_state(points: Points) -> Array:
    """u at t = 0, indexed by point and unit. The points share N and the kind of start."""
    N, kind, K = points.common("N"), points.common("u0"), points["K"]
    if kind == "wave":
        units = np.arange(N)[:, None]
        shape = np.where(
            theory.is_static(points, K),
            np.where(units * (K > 0) % 2, -1, 1),
            theory.sine(points, K, units),
        )
        amplitude = points["amplitude0"]
        if np.isnan(amplitude).any():
            predicted = np.nan_to_num(theory.amplitude_describing(points, K), nan=_WAVE_BELOW_ONSET)
            amplitude = points.or_else("amplitude0", predicted)
        u = (shape * amplitude).T
    elif kind == "random":
        u = points.or_else("amplitude0", _RANDOM_SPREAD)[:, None] * _normal(points, stream=0)
    else:
        u = points.array("u0", (N,))
    if points.carried:
        carried = points.carried["u"][:, :N]
        size = np.abs(carried).max(axis=1, keepdims=True)
        lifted = carried * np.maximum(1, _FAINTEST / size)
        u = np.where(size > 0, lifted, u)
    if points["jitter"].any():
        u = u + points["jitter"][:, None] * _normal(points, stream=1)
    return np.ascontiguousarray(u)


def _normal(points: Points, stream: int) -> Array:
    seeds, which = np.unique(points.leg_seed(), return_inverse=True)
    generators = (np.random.default_rng([seed, stream]) for seed in seeds.tolist())
    return np.array([generator.standard_normal(points.common("N")) for generator in generators])[
        which
    ]
