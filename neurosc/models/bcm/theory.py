"""Closed forms for the BCM neuron, on arrays of points."""

import numpy as np

from neurosc.arrays import Array, Columns, first_true
from neurosc.models.points import Points

OVERDAMPED_UP_TO = 3 - 2 * np.sqrt(2)
ON_BORDER = 1e-12  # τηd² can round to either side of a border that the user meant to hit
_NORMAL_FORM_UP_TO = 1.5


def alpha(points: Points) -> Array:
    if points.given("alpha"):
        return points["alpha"]
    return points["tau"] * points["eta"] * points["d"] ** 2


def eta(points: Points) -> Array:
    return (
        points["eta"]
        if points.given("eta")
        else points["alpha"] / (points["tau"] * points["d"] ** 2)
    )


def region(points: Points) -> Array:
    a = alpha(points)
    return first_true(
        (a <= OVERDAMPED_UP_TO + ON_BORDER, "A"), (a < 1 - ON_BORDER, "B"), (True, "C")
    )


def memory_step(points: Points) -> Array:
    """b: the share of the way to c² that θ goes in one iteration."""
    return np.where(points["decay"] == "exp", -np.expm1(-1 / points["tau"]), 1 / points["tau"])


def step_sizes(points: Points) -> tuple[Array, Array]:
    """k and b of one iteration."""
    return alpha(points) / points["tau"], memory_step(points)


def rates_of_map(trace_less_2: Array, det_less_1: Array, discriminant: Array) -> Columns:
    """Rates of a 2 × 2 matrix. Near the identity, these differences keep the digits."""
    half, root = trace_less_2 / 2, np.sqrt(np.abs(discriminant)) / 2
    spiral = discriminant < 0
    g = -np.log1p(det_less_1) / 2
    larger_less_1 = np.where(half > -1, half + root, -2 - half + root)  # in modulus
    return {
        "omega": np.arctan2(np.where(spiral, root, 0), 1 + half),
        "g": g,
        "slow_rate": np.where(spiral, g, -np.log1p(larger_less_1)),
    }


def linear_rates(points: Points) -> Columns:
    """From τλ = (α − 1 ± √(α² − 6α + 1))/2."""
    a, tau = alpha(points), points["tau"]
    discriminant = np.where(np.abs(a - OVERDAMPED_UP_TO) <= ON_BORDER, 0, a * a - 6 * a + 1)
    g, split = (1 - a) / 2, np.sqrt(np.maximum(discriminant, 0)) / 2
    slow = np.where((split > 0) & (g > 0), a / (g + split), g - split)
    return {
        "omega": np.sqrt(np.maximum(-discriminant, 0)) / (2 * tau),
        "g": g / tau,
        "slow_rate": slow / tau,
    }


def map_rates(points: Points) -> Columns:
    """The exact rates of the iterated rule; NaN for the ODE."""
    k, b = step_sizes(points)
    k = np.where(points["rule"] == "ode", np.nan, k)
    simultaneous = points["rule"] == "simultaneous"
    trace_less_2 = k - b - np.where(simultaneous, 0, 2 * k * b)
    return rates_of_map(trace_less_2, trace_less_2 + k * b, trace_less_2**2 - 4 * k * b)


def alpha_hopf(points: Points) -> Array:
    _, b = step_sizes(points)
    k = b / np.where(points["rule"] == "simultaneous", 1 + b, 1 - b)
    return np.where(points["rule"] == "ode", 1.0, np.where(np.isinf(k), np.nan, k * points["tau"]))


def normal_form(points: Points) -> Columns:
    """The small cycle beyond the ODE's Hopf point."""
    excess = alpha(points) - 1
    excess = np.where(
        (excess >= -ON_BORDER) & (excess <= _NORMAL_FORM_UP_TO - 1), np.maximum(excess, 0), np.nan
    )
    swing = 2 * np.sqrt(excess)
    return {
        "period_hopf": 2 * np.pi * points["tau"] / (1 - 5 / 3 * excess),
        "c_min_hopf": np.where(swing < 1, 1 - swing, np.nan),
        "c_max_hopf": 1 + swing,
    }
