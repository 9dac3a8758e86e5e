"""Solves for the fixed point that a run is near, and tells whether the run ends there."""

from dataclasses import dataclass

import numpy as np

from neurosc.arrays import Array
from neurosc.attractors import spectra
from neurosc.attractors.coordinates import Coordinates
from neurosc.attractors.findings import SAFETY
from neurosc.attractors.newton import (
    FOLDS_TO_STAY,
    NEAR,
    Solution,
    inverses,
    is_in_reach,
    is_linear_approach,
    is_there,
)
from neurosc.attractors.probing import Probes, applied, largest

_ROUNDS = 8
# Rates are judged against the terms that cancel in them, so a slow variable is not a still one.
_AT_REST = 1e-12
# A continuous attractor on a lattice creeps. Below these it counts as a line of fixed points.
_NEUTRAL, _CREEPING, _ALONG_THE_LINE = 1e-6, 1e-7, 1e-2
_STILL = 1e-3  # share of the goal that a state too large to solve for may move in a stage


@dataclass(frozen=True)
class Approach:
    """A run's latest stage."""

    earlier: Array
    state: Array
    elapsed: Array
    scale: Array  # of each element
    time_left: Array
    goal: Array


def solve(probes: Probes, run: Approach, coordinates: Coordinates, with_spectrum: bool) -> Solution:
    count, size = run.state.shape
    if coordinates.is_dense(size):
        state, error, blocks, on_a_line = _newton(probes, run, coordinates)
        distance = largest((run.state - state) / run.scale)
    else:
        state, blocks, on_a_line = run.state, None, np.zeros(count, bool)
        speed = largest(probes.rates(state) / run.scale) * run.elapsed
        moved = np.maximum(largest((state - run.earlier) / run.scale), speed)
        distance = error = np.where(moved <= _STILL * run.goal, moved / _STILL / SAFETY, np.nan)
    near = np.flatnonzero((distance <= NEAR) & (error <= run.goal))
    spectrum = spectra.Spectrum.blank(count)
    if near.size and (with_spectrum or blocks is not None):
        own = spectra.of_rest(
            probes[near], state[near], coordinates, None if blocks is None else blocks[near]
        )
        slack = (
            np.abs(own.leading).max(axis=1, initial=0, where=np.isfinite(own.leading)) * _NEUTRAL
        )
        own = own.of_rates(own.leading, np.maximum(own.error, slack * on_a_line[near]))
        spectrum.fill(near, own)
    found, word = np.isin(np.arange(count), near), spectrum.stability
    # Near a marginal state that stands alone, a run may well be on its way out.
    unmoved = (distance == 0) & (probes.by_variable(np.abs(state)) + 1e-280 >= run.scale).all(
        axis=1
    )
    reached = found & is_there(distance, run.goal) & ((word != "marginal") | on_a_line | unmoved)
    if (unsure := np.flatnonzero(reached & (word == "unstable"))).size:
        stay = np.minimum(FOLDS_TO_STAY / spectrum.growth, run.time_left)[unsure]
        later = probes[unsure].flow(
            run.state[unsure], np.ceil(stay) if probes.iterated else stay, 1e-10
        )
        reached[unsure] = is_there(
            largest((later - state[unsure]) / run.scale[unsure]), run.goal[unsure]
        )
    approached = np.zeros(count, bool)
    if (i := np.flatnonzero(found & ~reached & (word == "stable"))).size:
        before = (run.earlier - state)[i, None]
        predicted = state[i] + probes[i].tangents(state[i], run.elapsed[i], before, 1e-8)[1][:, 0]
        mismatch = largest((run.state[i] - predicted) / run.scale[i])
        growth = (spectrum.growth * run.elapsed)[i]
        approached[i] = is_linear_approach(distance[i], mismatch, growth, run.goal[i])
        approached[i] &= is_in_reach(spectrum.growth[i], probes.time[i] + run.time_left[i])
    distance = np.where(found, distance, np.nan)
    return Solution(state, np.full(count, np.nan), distance, error, spectrum, reached, approached)


def _newton(probes: Probes, run: Approach, coordinates: Coordinates) -> tuple[Array, ...]:
    """The fixed point, its error, the Jacobian's blocks, and whether it is in a line of them."""
    state, scale = coordinates.symmetric(run.state).copy(), run.scale
    count, directions = len(state), coordinates.directions(state.shape[1])
    units = (
        np.sqrt(coordinates.of(scale**2))
        if coordinates.basis is None
        else _along(directions, scale)
    )
    motion, images = probes.rates_and_slopes(state, directions)
    blocks = coordinates.blocks(images)
    # What cancels in each rate at the run's own state. For a fading variable it is next to nothing.
    terms = (np.abs(blocks[:, 0].real) * _along(directions, np.abs(run.state))[:, None]).sum(axis=2)
    terms += 1e-300
    error, left, going = np.full(count, np.nan), np.full(count, np.nan), np.arange(count)
    inverse, neutral = np.empty((count, *[len(directions)] * 2)), np.zeros((count, len(directions)))
    for _ in range(_ROUNDS):
        matrix = blocks[going, 0].real * units[going, None]
        weights = 1 / np.maximum(largest(matrix), 1e-300)
        inverse[going], neutral[going] = inverses(matrix * weights[..., None], _NEUTRAL)
        inverse[going] *= weights[:, None]
        rates = coordinates.of(motion)
        step = applied(inverse[going], rates)
        error[going], left[going] = largest(step), largest(rates / terms[going])
        state[going] -= coordinates.lifted(step * units[going])
        sound = largest((state - run.state)[going] / scale[going]) <= 2 * NEAR
        error[going[~sound]] = np.nan
        if not (
            going := going[sound & ((error[going] > _AT_REST) | _falls(left, neutral)[going])]
        ).size:
            break
        motion, images = probes[going].rates_and_slopes(state[going], directions)
        blocks[going] = coordinates.blocks(images)
    on_a_line = neutral.any(axis=1) & (left <= _CREEPING)
    if (i := np.flatnonzero(on_a_line)).size:
        aside = state[i] + coordinates.lifted(_ALONG_THE_LINE * neutral[i] * units[i])
        for _ in range(_ROUNDS):
            rates = coordinates.of(probes[i].rates(aside))
            aside -= coordinates.lifted(applied(inverse[i], rates) * units[i])
        on_a_line[i] = largest(rates / terms[i]) <= 10 * _CREEPING
    state[np.abs(state) <= _AT_REST * np.abs(run.state)] = 0  # what is left of a fading variable
    error = np.maximum(error, np.where(on_a_line, left, 1e-16))
    return state, np.where(on_a_line | (left <= 100 * _AT_REST), error, np.nan), blocks, on_a_line


def _falls(left: Array, neutral: Array) -> Array:
    """Whether another round may yet bring the rates to rest."""
    return (left > _AT_REST) & ~neutral.any(axis=1)


def _along(directions: Array, sizes: Array) -> Array:
    """By row and direction, the largest of the sizes that the direction touches."""
    if len(directions) == sizes.shape[1] and (directions.diagonal() == 1).all():
        return sizes
    return np.stack([sizes[:, direction != 0].max(axis=1) for direction in directions], axis=1)
