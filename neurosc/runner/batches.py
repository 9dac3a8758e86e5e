"""Cuts points into batches whose size follows the measured cost of a point."""

import math
import time
from dataclasses import dataclass

import numpy as np

from neurosc.arrays import Array
from neurosc.models.interface import Model
from neurosc.models.points import Points

_SHORTEST, _LONGEST = 0.2, 3.0  # seconds: little overhead, and little lost to a kill
_GROWTH = 8
_NUMBERS_IN_A_BATCH = 4_000_000
_WORKING_COPIES = 40  # of its state, that measuring a point holds


@dataclass
class Family:
    """Points that one kernel can run side by side."""

    rows: Array
    smallest: int
    largest: int
    rate: float = 0  # points a second, in the latest batch
    proven: int = 0  # the largest batch so far

    def note_speed(self, count: int, seconds: float) -> None:
        self.rate, self.proven = count / max(seconds, 1e-6), max(self.proven, count, self.smallest)


class Batches:
    def __init__(self, model: Model, points: Points, rows: Array, samples: int) -> None:
        self._began = time.monotonic()
        family = np.zeros(len(rows), int)
        names = {*model.structure, "measure", "multipliers", "lyapunov"} & points.swept.keys()
        for values in (model.noisy(points), *(points[name] for name in sorted(names))):
            kinds, kind = np.unique(values[rows], return_inverse=True)
            family = family * len(kinds) + kind
        order = np.argsort(family, kind="stable")
        self._families = []
        sizes = model.size(points)
        for members in np.split(rows[order], np.flatnonzero(np.diff(family[order])) + 1):
            if members.size:
                size = int(sizes[members[0]])
                largest = max(1, _NUMBERS_IN_A_BATCH // ((size + 1) * (samples + _WORKING_COPIES)))
                smallest = min(int(np.clip(256 // size, 1, 16)), largest)
                self._families.append(Family(_mixed(members, smallest), smallest, largest))
        self._families.reverse()

    def take(self, workers: int) -> tuple[Family, Array] | None:
        if not self._families:
            return None
        family = self._families[-1]
        fair_share = math.ceil(len(family.rows) / workers / 4) * 4
        size = min(family.smallest, fair_share if len(self._families) == 1 else family.smallest)
        if rate := family.rate:
            seconds = np.clip((time.monotonic() - self._began) / 4, 2 * _SHORTEST, _LONGEST)
            size = int(np.clip(fair_share, _SHORTEST * rate, seconds * rate))
            size = min(size, _GROWTH * family.proven, family.largest)
            size = max(1, size // family.smallest) * family.smallest
        rows, family.rows = np.sort(family.rows[:size]), family.rows[size:]
        if not family.rows.size:
            self._families.pop()
        return family, rows


def _mixed(rows: Array, block: int) -> Array:
    """Shuffled in blocks, so that one batch's cost predicts the next one's."""
    order = np.random.default_rng(0).permutation(math.ceil(len(rows) / block))
    positions = (order[:, None] * block + np.arange(block)).ravel()
    return rows[positions[positions < len(rows)]]
