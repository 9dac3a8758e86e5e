"""Polynomials in kernels, as arrays of coefficients from the constant term up."""

from neurosc.arrays import Array
from neurosc.numerics.lanes import compiled


@compiled
def evaluate(polynomial: Array, x: float) -> tuple[float, float, float]:
    """The value at x, and its first two derivatives."""
    value = slope = half_curvature = 0.0
    for k in range(len(polynomial) - 1, -1, -1):
        half_curvature = half_curvature * x + slope
        slope = slope * x + value
        value = value * x + polynomial[k]
    return value, slope, 2 * half_curvature


@compiled
def zero_between(polynomial: Array, derivative: int, low: float, high: float) -> float:
    """Where the polynomial (derivative 0) or its slope (1) changes sign: Newton, kept in bounds."""
    positive_at_low = evaluate(polynomial, low)[derivative] > 0
    resolution = 1e-9 * (high - low)  # the last Newton step squares this
    x = (low + high) / 2
    for _ in range(60):
        values = evaluate(polynomial, x)
        if (values[derivative] > 0) == positive_at_low:
            low = x
        else:
            high = x
        newton = x - values[derivative] / values[derivative + 1]
        if abs(newton - x) < resolution:
            return newton
        x = newton if low < newton < high else (low + high) / 2
    return x


@compiled
def interpolate(values: Array) -> None:
    """Replace the values at x = 0, 1, 2, … by the polynomial through them."""
    degree = len(values) - 1
    for order in range(1, degree + 1):
        for i in range(degree, order - 1, -1):
            values[i] = (values[i] - values[i - 1]) / order
    for node in range(degree - 1, 0, -1):
        for i in range(node, degree):
            values[i] -= node * values[i + 1]
