"""Follows wave K from onset, or from a neighbouring setting, to where it is wanted."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from neurosc.arrays import Array, first_true
from neurosc.integration.runs import Monitor
from neurosc.models.points import Points
from neurosc.models.ring import pinning, theory
from neurosc.models.ring.harmonics import AT_ONSET, MOST_HARMONICS, Balance, Wiring
from neurosc.numerics.continuation import follow

_SLOW = 0.7  # of eq. 15's frequency: from here on, look ahead for pinning
_NEAR = 0.15  # relative distance in α and β, within which a neighbour's wave is a good guess
_PINNED = "pinned: the wave that is born at onset halts in a static pattern before it gets here"
_LOST = (
    "solver failed: it lost the wave at alpha = {0.alpha:.6g}, beta = {0.beta:.6g} on its way "
    "here, where the branch may turn back; the wave may still exist"
)
_UNRESOLVED = f"solver failed: {MOST_HARMONICS} harmonics do not resolve the wave"


@dataclass(frozen=True)
class Found:
    """A wave `z`, or the reason why there is none."""

    balance: Balance
    z: Array | None = None
    reason: str = ""
    pinned_state: Array | None = None
    pinned_at: float = np.nan  # share of the way here


def unsolved(points: Points, K: Array) -> list[Found]:
    """Each point's equations, with a reason where the settings alone rule the wave out."""
    ring = Wiring.of(points)
    reasons = first_true(
        (theory.S(points, K) == 0, "no frequency: S_K = 0, so this mode does not travel"),
        (theory.mu(points, K) <= 0, "below onset: this mode does not grow from rest"),
        (points["activation"] == "linear", "linear: it grows without bound, to no orbit"),
    )
    settings = (np.minimum(K, ring.N - K), points["alpha"], points["beta"], reasons)
    return [
        Found(Balance(ring, wave, points.common("activation"), alpha, beta), reason=reason)
        for wave, alpha, beta, reason in zip(*(x.tolist() for x in settings), strict=True)
    ]


def solve(points: Points, K: Array, monitor: Monitor) -> list[Found]:
    """Each point's wave, continued from the last one solved for that K where that is near."""
    waves: list[Found] = []
    latest: dict[int, Found] = {}
    for wave in unsolved(points, K):
        if not wave.reason:
            here, last = wave.balance, latest.get(wave.balance.K)
            near = last and all(
                abs(a - b) <= _NEAR * abs(b)
                for a, b in ((last.balance.alpha, here.alpha), (last.balance.beta, here.beta))
            )
            wave = latest[here.K] = from_neighbour(last if last and near else wave, wave, monitor)
        waves.append(wave)
    return waves


def from_neighbour(neighbour: Found, wanted: Found, monitor: Monitor) -> Found:
    """If the neighbour does not lead here, from onset instead."""
    balance = wanted.balance
    if neighbour.pinned_state is not None:
        state = pinning.still_pinned(balance, neighbour.pinned_state)
        if state is not None:
            return Found(balance, reason=_PINNED, pinned_state=state)
    elif neighbour.z is not None:
        found = _travel(_straight(neighbour.balance, balance), neighbour.z, monitor)
        if found.z is not None or found.pinned_state is not None:
            return found

    def up_in_gain(s: float) -> Balance:  # on a log scale, the wave changes about evenly
        return replace(balance, beta=balance.beta * balance.gain ** (s - 1))

    return _travel(up_in_gain, AT_ONSET, monitor)


def share_until_pinned(start: Found, end: Balance, monitor: Monitor) -> float:
    """On the straight way from a wave, or from its onset."""
    z = AT_ONSET if start.z is None else start.z
    return _travel(_straight(start.balance, end), z, monitor).pinned_at


def _straight(start: Balance, end: Balance) -> Callable[[float], Balance]:
    def path(s: float) -> Balance:
        alpha, beta = (1 - s) * start.alpha + s * end.alpha, (1 - s) * start.beta + s * end.beta
        return replace(end, alpha=alpha, beta=beta)

    return path


def _travel(path: Callable[[float], Balance], start: Array, monitor: Monitor) -> Found:
    def correct(s: float, guess: Array) -> Array | None:
        monitor()
        here = path(s)
        return here.correct(guess) if here.gain > 1 else None

    end, reached = path(1), 0.0
    for reached, z in follow(correct, start):
        if reached == 1:
            fine = end.finish(z)
            return Found(end, fine, _UNRESOLVED * (fine is None))
        if z[1] < _SLOW and pinning.cell_size(end) <= pinning.LARGEST_CELL:
            halt = pinning.halt(path, reached, z)
            if halt and halt[0] <= 1:
                return Found(end, reason=_PINNED, pinned_state=halt[1], pinned_at=halt[0])
    return Found(end, reason=_LOST.format(path(reached)))
