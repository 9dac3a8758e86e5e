"""Solves for the cycle that a run is near, and tells whether the run ends on it."""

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
from neurosc.attractors.probing import Probes, across, applied, largest, unit_length

_MATRICES, _STEPS_WITH_EACH = 4, 6
_CONVERGED, _MOVED = 1e-10, 3e-9  # a matrix is as good as new after a move of less than the second
_NEUTRAL = 1e-8  # share of a nudge that a return removes, below which it is not known to remove any
_FLOW_ERROR = 3e-14


@dataclass(frozen=True)
class Guess:
    state: Array
    period: Array
    scale: Array  # of each element; a distance of 1 is about the cycle's swing
    time_left: Array
    goal: Array
    fixed_period: bool  # as under forcing, or where a few iterates take turns


def solve(probes: Probes, guess: Guess, coordinates: Coordinates) -> Solution:
    count = len(guess.state)
    state, period, error, headings, blocks = _newton(probes, guess, coordinates)
    spectrum = spectra.Spectrum.blank(count)
    distance, reached, approached = np.full(count, np.nan), *np.zeros((2, count), bool)
    if (i := np.flatnonzero(error <= guess.goal)).size:
        near, on_it, scale, goal = probes[i], state[i], guess.scale[i], guess.goal[i]
        heading = headings[i]
        own = spectra.of_cycles(near, on_it, period[i], heading, coordinates, blocks[i])
        spectrum.fill(i, own)
        along, word = unit_length(heading / scale), own.stability

        def off(states: Array, j: Array | slice = slice(None)) -> Array:
            return largest(across(along[j], states / scale[j]))

        distance[i] = off(guess.state[i] - on_it)
        # Where the nudges overflow, what repeats is the error of the steps.
        reached[i] = is_there(distance[i], goal) & (word != "")
        if (j := np.flatnonzero(reached[i] & (word == "unstable"))).size:
            turns = np.minimum(
                np.ceil(FOLDS_TO_STAY / own.growth), guess.time_left[i] // period[i]
            )[j]
            later = near[j].flow(guess.state[i[j]], turns * period[i[j]], 1e-12)
            reached[i[j]] = is_there(off(later - on_it[j], j), goal[j])
        if (j := np.flatnonzero(~reached[i] & (word == "stable"))).size:
            duration, start = period[i[j]] / coordinates.turns, guess.state[i[j]]
            images = near[j].tangents(on_it[j], duration, (start - on_it[j])[:, None])[1]
            mismatch = (
                coordinates.moved_back(near[j].flow(start, duration) - images[:, 0]) - on_it[j]
            )
            growth, share = own.growth[j] / coordinates.turns, goal[j] / coordinates.turns
            linear = is_linear_approach(distance[i[j]], off(mismatch, j), growth, share)
            if coordinates.cells == 1 and (k := np.flatnonzero(~linear)).size:
                units = _units(scale[j[k]], coordinates)
                matrix = blocks[i[j[k]], 0].real * units[:, None] / units[..., None]
                flow = unit_length(coordinates.of(heading[j[k]]) / units)
                lasting = _lasting_effect(matrix, flow, coordinates.of(mismatch[k]) / units)
                linear[k] = is_linear_approach(distance[i[j[k]]], lasting, -np.inf, share[k])
            approached[i[j]] = linear
            approached[i] &= is_in_reach(own.growth / period[i], near.time + guess.time_left[i])
    return Solution(state, period, distance, error, spectrum, reached, approached)


def _units(scale: Array, coordinates: Coordinates) -> Array:
    return scale[:, np.abs(coordinates.directions(scale.shape[1])).argmax(axis=1)]


def _lasting_effect(matrix: Array, flow: Array, mismatch: Array) -> Array:
    """How far a mismatch in every return adds up. Mostly it lies in modes that die at once."""
    factors, modes = np.linalg.eig(across(flow[:, None], matrix.swapaxes(1, 2)).swapaxes(1, 2))
    shares = applied(np.linalg.pinv(modes.astype(complex)), across(flow, mismatch))
    return (np.abs(shares) / np.maximum(1 - np.abs(factors), 1e-300)).sum(axis=1)


def _heading(probes: Probes, state: Array, guess: Guess) -> Array:
    return np.zeros_like(state) if guess.fixed_period else probes.velocity(state)


def _newton(probes: Probes, guess: Guess, coordinates: Coordinates) -> tuple[Array, ...]:
    """The cycle's state and period, their error or NaN, and the derivative of its return."""
    state, period = coordinates.symmetric(guess.state).copy(), guess.period.copy()
    count, turns = len(state), coordinates.turns
    units = _units(guess.scale, coordinates)
    error, going = np.full(count, np.nan), np.arange(count)
    headings = _heading(probes, state, guess)
    blocks = spectra.cycle_blocks(probes, state, period, headings, coordinates)
    for _ in range(_MATRICES):
        heading = coordinates.of(headings[going]) / units[going]
        speed = np.sqrt((heading**2).sum(axis=1))
        matrix = blocks[going, 0].real * units[going, None] / units[going, :, None]
        # A lead counts as a share of the period: a long trough makes it huge in units of the state.
        path = np.maximum(speed * period[going] / turns, 1)
        inverse, neutral = inverses(_bordered(matrix, unit_length(heading), path), _NEUTRAL)
        noise = _FLOW_ERROR * np.abs(inverse).max(axis=(1, 2)) * largest(state / guess.scale)[going]
        moved, last, active = (
            np.zeros(len(going)),
            np.full(len(going), np.inf),
            np.arange(len(going)),
        )
        for _ in range(_STEPS_WITH_EACH):
            i = going[active]
            end = coordinates.moved_back(probes[i].flow(state[i], period[i] / turns))
            miss = coordinates.of(end - state[i]) / units[i]
            step = applied(inverse[active, :, :-1], miss)
            delay = np.where(speed[active] > 0, step[:, -1] * (path / speed)[active], 0) * turns
            change = np.maximum(largest(step[:, :-1]), np.abs(delay / period[i]))
            # Along a neutral direction nothing is corrected, so nothing may be missing there.
            unmended = np.where(neutral[active].any(axis=1), largest(miss) / _NEUTRAL * 1e-5, 0)
            error[i] = SAFETY * np.maximum(np.maximum(change, unmended), noise[active])
            better = change < np.minimum(last[active] / 2, 3 * NEAR)
            state[i[better]] -= coordinates.lifted(step[better, :-1] * units[i[better]])
            period[i[better]] -= delay[better]
            moved[active[better]] += change[better]
            last[active] = change
            if not (active := active[better & (change > _CONVERGED)]).size:
                break
        strayed = ~(largest((state - guess.state) / guess.scale)[going] <= 3 * NEAR)
        error[going[strayed]] = np.nan
        if not (going := going[~strayed & (moved > _MOVED)]).size:
            break
        headings[going] = _heading(probes[going], state[going], guess)
        blocks[going] = spectra.cycle_blocks(
            probes[going], state[going], period[going], headings[going], coordinates
        )
    error[going] = np.nan
    return state, period, error, headings, blocks


def _bordered(matrix: Array, along: Array, path: Array) -> Array:
    """The unknowns are the state and its lead along the flow. The state moves across the flow."""
    count = matrix.shape[1]
    bordered = np.zeros((len(matrix), count + 1, count + 1))
    bordered[:, :count, :count] = matrix - np.eye(count)
    bordered[:, :count, count], bordered[:, count, :count] = along * path[:, None], along
    bordered[:, count, count] = ~along.any(axis=1)
    return bordered
