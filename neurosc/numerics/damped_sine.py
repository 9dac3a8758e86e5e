"""Fits offset + e^(−gt)·(a·cos ωt + b·sin ωt) to many traces at once."""

from dataclasses import dataclass

import numpy as np

from neurosc.arrays import Array, first_true

_NOISE = 1e-9  # of a trace's size: smaller movements are not counted
_ROUNDS = 100
_MOST_GROWTH = 200  # e-folds over a trace, which keeps the envelope finite
_DAMPING_GUESSES = (-0.02, 0.0, 0.02, 0.1, 0.3, 1.0)  # g/ω


@dataclass(frozen=True)
class Fit:
    """Rates are per unit of `t`. Where there is a `problem`, everything else is NaN."""

    omega: Array
    g: Array
    residual: Array  # root mean square, relative to that of the trace about its mean
    offset: Array
    phasor: Array  # a − ib
    problem: Array

    def curve(self, t: Array) -> Array:
        """At these times since each trace's start."""
        swing = self.phasor[:, None] * np.exp((1j * self.omega - self.g)[:, None] * t)
        return self.offset[:, None] + swing.real


def fit_damped_sine(t: Array, x: Array, last_weight: Array | float = 1.0) -> Fit:
    """Each row of t is about evenly spaced. Its last sample can stand for a long constant tail."""
    count, samples = x.shape
    span = t[:, -1] - t[:, 0]
    s = (t - t[:, :1]) / span[:, None]
    problem = _obstacle(x)
    rows = np.flatnonzero(problem == "")
    weight = np.ones_like(x)
    weight[:, -1] = np.sqrt(last_weight)
    mean = (x * weight**2).sum(axis=1, keepdims=True) / (weight**2).sum(axis=1, keepdims=True)
    spread = np.sqrt((((x - mean) * weight) ** 2).sum(axis=1, keepdims=True))
    y = (x - mean) * weight / spread

    rates, terms, misfit = (np.full((count, n), np.nan) for n in (2, 3, samples))
    if rows.size:
        rates[rows], terms[rows], misfit[rows] = _least_squares(s[rows], y[rows], weight[rows])
    omega, g = np.abs(rates[:, 0]), rates[:, 1]
    problem = first_true(
        (problem != "", problem),
        (g > 20 * omega, "overdamped"),
        (omega < np.pi, "too short"),
        (~(omega < np.pi * samples / 2), "too coarsely sampled"),
    )
    failed = np.where(problem == "", 1, np.nan)
    residual = np.sqrt((misfit**2).sum(axis=1))
    offset, a, b = (terms * spread).T * failed
    phasor = (a - 1j * b * np.sign(rates[:, 0])) * np.exp(np.minimum(g, 0))
    return Fit(
        omega / span * failed,
        g / span * failed,
        residual * failed,
        offset + mean[:, 0],
        phasor,
        problem,
    )


def _obstacle(x: Array) -> Array:
    steps, size = np.diff(x), np.abs(x).max(axis=1, keepdims=True)
    reach = np.ptp(x, axis=1)
    signs = np.sign(steps) * (np.abs(steps) > _NOISE * size / x.shape[1] + 1e-4 * _NOISE * size)
    latest = np.maximum.accumulate(np.arange(signs.shape[1]) * (signs != 0), axis=1)
    held = np.take_along_axis(signs, latest, axis=1)
    turns = (held[:, 1:] * held[:, :-1] < 0).sum(axis=1)
    levelled = np.ptp(x[:, -max(2, x.shape[1] // 4) :], axis=1) < 0.01 * reach
    return first_true(
        (~np.isfinite(reach), "not finite"),
        (reach <= _NOISE * size[:, 0], "flat"),
        ((turns < 2) & levelled, "overdamped"),
        ((turns < 2) | (x.shape[1] < 10), "too short"),
    )


def _linear_fit(s: Array, y: Array, weight: Array, rates: Array) -> tuple[Array, Array, Array]:
    """The best offset, a and b for these ω and g: the basis, the coefficients and the misfit."""
    phase, decay = rates[:, :1] * s, rates[:, 1:] * s
    envelope = np.exp(np.minimum(decay[:, -1:], 0) - decay) * weight
    basis = np.stack([weight, envelope * np.cos(phase), envelope * np.sin(phase)], axis=1)
    coefficients = _solve(basis, y, np.zeros(len(y)))
    return basis, coefficients, y - (coefficients[:, None] @ basis)[:, 0]


def _solve(basis: Array, y: Array, damping: Array) -> Array:
    normal = basis @ basis.swapaxes(1, 2)
    diagonal = np.arange(basis.shape[1])
    normal[:, diagonal, diagonal] *= 1 + 1e-13 + damping[:, None] * (diagonal >= 3)
    normal[:, diagonal, diagonal] += 1e-300
    return np.linalg.solve(normal, basis @ y[..., None])[..., 0]


def _fourier_guess(s: Array, y: Array, weight: Array) -> Array:
    samples = y.shape[1]
    trace = y / weight
    spectrum = np.abs(
        np.fft.rfft(trace - trace[:, samples // 2 :].mean(axis=1, keepdims=True), 4 * samples)
    )
    omega = (spectrum[:, 4:].argmax(axis=1) + 4) * (np.pi / 2) * (samples - 1) / samples
    guesses = np.array(
        [
            np.column_stack([omega, np.maximum(ratio * omega, -_MOST_GROWTH)])
            for ratio in _DAMPING_GUESSES
        ]
    )
    costs = [(_linear_fit(s, y, weight, guess)[2] ** 2).sum(axis=1) for guess in guesses]
    return guesses[np.argmin(costs, axis=0), np.arange(len(y))]


def _least_squares(s: Array, y: Array, weight: Array) -> tuple[Array, Array, Array]:
    """Levenberg-Marquardt in ω and g, with the other three solved exactly at each trial."""
    rates = _fourier_guess(s, y, weight)
    basis, coefficients, misfit = _linear_fit(s, y, weight, rates)
    damping, rows = np.full(len(y), 1e-3), np.arange(len(y))
    for _ in range(_ROUNDS):
        a, b, cosine, sine = *coefficients[rows, 1:].T[..., None], *basis[rows, 1:].swapaxes(0, 1)
        slopes = s[rows, None] * np.stack([b * cosine - a * sine, -a * cosine - b * sine], axis=1)
        step = _solve(np.concatenate([basis[rows], slopes], axis=1), misfit[rows], damping[rows])[
            :, 3:
        ]
        trial = np.maximum(rates[rows] + step, -_MOST_GROWTH)
        fitted = _linear_fit(s[rows], y[rows], weight[rows], trial)
        better = (fitted[2] ** 2).sum(axis=1) < (misfit[rows] ** 2).sum(axis=1)
        for kept, new in zip((rates, basis, coefficients, misfit), (trial, *fitted), strict=True):
            kept[rows[better]] = new[better]
        damping[rows] *= np.where(better, 0.2, 10)
        rows = rows[np.abs(step).max(axis=1) > 1e-7 * np.abs(trial).max(axis=1)]
        if not rows.size:
            break
    return rates, coefficients, misfit
