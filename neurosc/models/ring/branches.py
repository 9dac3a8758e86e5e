"""Follows wave K from onset, or from a neighbouring setting, to where it is wanted."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from neurosc.arrays import Array
from neurosc.models.points import Points
from neurosc.models.ring import pinning, theory
from neurosc.models.ring.harmonics import AT_ONSET, MOST_HARMONICS, Balance
from neurosc.numerics.continuation import follow
from neurosc.numerics.runs import Monitor

_SLOW = 0.7  # of eq. 15's frequency: from here on, look ahead for pinning

_PINNED = "pinned: the wave has come to a halt, and left a static pattern"
_LOST = (
    "the solver failed at alpha = {0.alpha:.6g}, beta = {0.beta:.6g} on its way here, "
    "where the branch may turn back; the wave may still exist"
)
_UNRESOLVED = f"the solver failed to resolve the wave with {MOST_HARMONICS} harmonics"


@dataclass(frozen=True)
class Found:
    """A wave `z`, or the reason why there is none."""

    balance: Balance
    z: Array | None = None
    reason: str = ""
    pinned_state: Array | None = None
    ended_at: float = np.nan  # share of the way here at which it pinned


def balances(points: Points, K: Array) -> list[Found]:
    """Each point's equations, with a reason where the settings alone rule the wave out."""
    N, L, kind = (points.common(name) for name in ("N", "L", "activation"))
    reasons = np.select(
        [theory.mu(points) <= 0, np.full(len(points), kind == "linear"), theory.S(points, K) == 0],
        [
            "below onset: waves need alpha*beta > 1",
            "the linear network grows without bound, and has no isolated orbit",
            "no frequency: S_K = 0, so this mode does not travel",
        ],
        "",
    )
    settings = (np.minimum(K, N - K), points["alpha"], points["beta"], reasons)
    return [
        Found(Balance(N, L, wave, kind, alpha, beta), reason=reason)
        for wave, alpha, beta, reason in zip(*(x.tolist() for x in settings), strict=True)
    ]


def straight(start: Balance, end: Balance) -> Callable[[float], Balance]:
    def path(s: float) -> Balance:
        alpha = start.alpha + s * (end.alpha - start.alpha)
        beta = start.beta + s * (end.beta - start.beta)
        return end if s == 1 else replace(end, alpha=alpha, beta=beta)

    return path


def from_onset(balance: Balance, monitor: Monitor) -> Found:
    """At fixed α, up in gain. On a log scale, the wave changes about evenly."""

    def path(s: float) -> Balance:
        gain = (balance.alpha * balance.beta) ** s
        return balance if s == 1 else replace(balance, beta=gain / balance.alpha)

    return travel(path, AT_ONSET, monitor)


def from_neighbour(neighbour: Found, balance: Balance, monitor: Monitor) -> Found:
    if neighbour.pinned_state is not None:
        state = pinning.still_pinned(balance, neighbour.pinned_state)
        if state is not None:
            return Found(balance, reason=_PINNED, pinned_state=state)
    elif neighbour.z is not None:
        found = travel(straight(neighbour.balance, balance), neighbour.z, monitor)
        if found.z is not None or found.pinned_state is not None:
            return found
    return replace(from_onset(balance, monitor), ended_at=np.nan)


def travel(path: Callable[[float], Balance], start: Array, monitor: Monitor) -> Found:
    def correct(s: float, guess: Array) -> Array | None:
        monitor()
        return path(s).correct(guess) if path(s).alpha * path(s).beta > 1 else None

    end, reached = path(1), 0.0
    for reached, z in follow(correct, start):
        if reached == 1:
            fine = end.finish(z)
            return Found(end, fine, _UNRESOLVED * (fine is None))
        if z[1] < _SLOW and pinning.cell_size(end) <= pinning.LARGEST_CELL:
            halt = pinning.halt(path, reached, z)
            if halt and halt[0] <= 1:
                return Found(end, reason=_PINNED, pinned_state=halt[1], ended_at=halt[0])
    return Found(end, reason=_LOST.format(path(reached)))
