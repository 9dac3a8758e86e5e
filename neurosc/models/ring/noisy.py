"""Averages and their standard errors for a ring that noise keeps in motion.

After the transient, the run is cut into blocks. The scatter of their means gives the errors.
"""

from dataclasses import dataclass

import numpy as np

from neurosc.arrays import Array, Columns, first_true, write_rows
from neurosc.models.points import Points
from neurosc.models.ring import theory
from neurosc.numerics.blocks import BLOCKS, SIGNIFICANT, mean_and_error
from neurosc.numerics.runs import Runs

_TRANSIENT, _SHORTEST_TRANSIENT = 40, 100  # in units of τ/μ, and of τ
_AVERAGED, _SHORTEST_AVERAGED = 4, 2000  # in transients, and in units of τ
_FEWEST_SAMPLES, _SAMPLES_IN_A_PERIOD = 64, 8
_NUMBERS_AT_ONCE = 2000  # for each run
_STEADY = 0.35  # spread of an amplitude over its mean; that of mere noise is 0.52 or more
_HARMONICS = np.array([1, 3, 5])


@dataclass(frozen=True)
class _BlockMeans:
    """By run, block and mode."""

    amplitude: Array
    square: Array
    omega: Array


def measure_noisy(points: Points, runs: Runs, summary: Columns) -> None:
    mu, dt, N = theory.mu(points), runs.table.noise[:, 1], points.common("N")
    transient = np.maximum(_TRANSIENT / np.abs(mu), _SHORTEST_TRANSIENT)
    enough = transient + np.maximum(_AVERAGED * transient, _SHORTEST_AVERAGED)
    end = np.where(np.isnan(points["t_end"]), np.minimum(enough, runs.table.end), runs.table.end)
    fastest = np.pi / (points["beta"] * theory.reach(points))
    # Whole steps fall midway between kicks, where the state is right to second order.
    stride = np.clip(np.floor(np.minimum(fastest / _SAMPLES_IN_A_PERIOD, 1) / dt), 1, None)
    first = np.ceil(np.minimum(transient, end / 2) / dt)
    samples = np.maximum((end / dt - first) // (stride * BLOCKS), 0) * BLOCKS
    means = _block_means(runs, first * dt, stride * dt, samples)
    runs.advance(until=end)

    weight = np.where(theory.is_static(points, theory.modes(points)), 1, 1 / 2).T[:, None]
    power = means.square * weight
    K, each = power.mean(axis=1).argmax(axis=1), np.arange(len(points))
    amplitude, amplitude_error, drifting = mean_and_error(means.amplitude[each, :, K])
    omega, omega_error, _ = mean_and_error(means.omega[each, :, K])
    spread = np.sqrt(np.abs(means.square[each, :, K].mean(axis=1) / amplitude**2 - 1))
    one_mode = (power.argmax(axis=2) == K[:, None]).all(axis=1) & (spread < _STEADY)
    growing = (points["activation"] == "linear") & (mu >= 0)
    competing = ~one_mode & (mu > 0) & (end > transient)
    unsettled = (samples < _FEWEST_SAMPLES) | (drifting & ~competing) | growing
    wave = one_mode & (np.abs(omega) > SIGNIFICANT * omega_error) & ~theory.is_static(points, K)
    folded = np.minimum(K[:, None] * _HARMONICS % N, -K[:, None] * _HARMONICS % N)
    own = (theory.modes(points).T[..., None] == folded[:, None]).any(axis=2)
    total = power.mean(axis=1).sum(axis=1)

    period = np.where(wave, 2 * np.pi * points["tau"] / np.abs(omega), np.nan)
    amplitude = np.where(one_mode, amplitude, np.nan)
    relative = np.where(wave, omega_error / np.abs(omega), np.nan), amplitude_error / amplitude
    columns = {
        "outcome": first_true(
            (unsettled, "unsettled"),
            (wave, "wave"),
            (one_mode | (mu < 0), "fixed_point"),
            (True, "mixed"),
        ),
        "reason": first_true(
            (growing, "the linear network grows without bound"),
            (unsettled, "the averages still drift; set a longer t_end"),
            (wave, "averaged over noise"),
            (one_mode, "a static pattern, averaged over noise"),
            (mu < 0, "noise about u = 0"),
            (True, "under this noise no one mode lasts"),
        ),
        "wavenumber": np.where(one_mode | (mu >= 0), K, np.nan),
        "direction": np.where(wave, -np.sign(omega), np.nan),
        "period": period,
        "omega": 2 * np.pi / period,
        "period_standard_error": period * relative[0],
        "amplitude": amplitude / points["beta"],
        "amplitude_standard_error": amplitude * relative[1] / points["beta"],
        "purity": (power.mean(axis=1) * own).sum(axis=1) / total,
        "rms": np.sqrt(total) / points["beta"],
        "uncertainty": np.fmax(*relative),
    }
    rows = np.flatnonzero(~runs.diverged)
    write_rows(summary, rows, **{name: values[rows] for name, values in columns.items()})


def _block_means(runs: Runs, begin: Array, interval: Array, samples: Array) -> _BlockMeans:
    N = runs.state.shape[1]
    sums = np.zeros((3, len(runs), BLOCKS, N // 2 + 1))
    latest = np.zeros((len(runs), 1, N // 2 + 1), complex)
    at_once = max(4, _NUMBERS_AT_ONCE // N)
    for start in range(0, int(samples.max()) + 1, at_once):
        rows = np.flatnonzero((samples >= start) & (samples > 0) & ~runs.diverged)
        index = start + np.arange(at_once)  # sample 0 only gives the first phase
        times = begin[:, None] + interval[:, None] * index
        states = runs.keep_samples(np.where(index <= samples[:, None], times, np.inf))
        runs.advance(rows, (begin + interval * np.minimum(index[-1], samples))[rows])
        states = np.nan_to_num(states[rows])
        spectrum, size = np.fft.rfft(states), theory.mode_amplitudes(states)
        # Named, as numpy multiplies into a large temporary with other rounding than a small one.
        before = np.concatenate([latest[rows], spectrum[:, :-1]], axis=1).conj()
        turn = np.angle(spectrum * before)
        latest[rows] = spectrum[:, -1:]
        block = (index - 1) * BLOCKS // samples[rows, None]
        inside = (block[:, None] == np.arange(BLOCKS)[:, None]).astype(float)
        for total, values in zip(sums, (size, size**2, turn), strict=True):
            total[rows] += inside @ values
    amplitude, square, turn = sums * BLOCKS / samples[:, None, None]
    return _BlockMeans(amplitude, square, turn / interval[:, None, None])
