"""The ring looks the same from every unit, and that shortens the work on its states.

Wave K repeats in space after n = N/gcd(K, N) units, and is itself again, shifted, after 1/n of its
period. So n nudges, each followed for that short time, tell all about its neighbourhood.
"""

import math
from collections.abc import Iterator

import numpy as np

from neurosc.arrays import Array
from neurosc.attractors.coordinates import Coordinates
from neurosc.attractors.newton import NEAR
from neurosc.attractors.probing import Probes, largest
from neurosc.models.ring.waveform import dominant_mode


def of_wave(N: int, K: int) -> Coordinates:
    """K is negative for a wave towards decreasing i, and 0 for a cycle that is no wave."""
    if not K:
        return Coordinates()
    cells = math.gcd(K, N)
    return Coordinates(cells, N // cells, pow(K // cells, -1, N // cells))


def symmetries(
    probes: Probes, state: Array, scale: Array, period: Array | None
) -> Iterator[tuple[Array, Coordinates]]:
    N = state.shape[1]
    if period is None:
        cell = np.full(len(state), N)
        for n in (n for n in range(N // 2, 0, -1) if N % n == 0):
            cell[largest((state - Coordinates(N // n).symmetric(state)) / scale) <= NEAR] = n
        for n in np.unique(cell).tolist():
            yield np.flatnonzero(cell == n), Coordinates(N // n)
        return
    K, each = dominant_mode(state[:, None]), np.arange(len(state))
    turning = np.fft.rfft(probes.rates(state))[each, K] / np.fft.rfft(state)[each, K]
    K = np.where(2 * K % N == 0, 0, np.where(turning.imag < 0, K, -K))
    for wave in np.unique(K[K != 0]).tolist():
        i, coordinates = np.flatnonzero(wave == K), of_wave(N, wave)
        later = probes[i].flow(state[i], period[i] / coordinates.turns, 1e-6)
        miss = coordinates.moved_back(later) - coordinates.symmetric(state[i])
        K[i[~(largest(miss / scale[i]) <= NEAR)]] = 0
    for wave in np.unique(K).tolist():
        yield np.flatnonzero(wave == K), of_wave(N, wave)


def same_pattern(states: Array, example: Array, within: float, *, sliding: bool) -> Array:
    """Which static states are the example, turned round the ring or with its sign changed.

    A pattern that is `sliding` can stand anywhere between the units.
    """
    spectra, own = np.fft.rfft(states), np.fft.rfft(example)
    if sliding:
        return largest(np.abs(spectra) - np.abs(own)) <= within * largest(own)
    overlaps = largest(np.fft.irfft(spectra * own.conj(), len(example)))
    power = (example**2).sum()
    return (states**2).sum(axis=1) + power - 2 * overlaps <= within**2 * power
