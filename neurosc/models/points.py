"""The settings of many runs at once."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from neurosc.arrays import Array, Columns, rows_of
from neurosc.models.declarations import AUTO

LIST = "list"  # stands for the value of a setting that is a list or a map

_SEEDS = 2**53  # a float holds every whole number below this, and kernels keep a seed as one


@dataclass(frozen=True)
class Points:
    count: int
    fixed: dict[str, Any]
    swept: Columns = field(default_factory=dict)
    carried: Columns = field(default_factory=dict)  # variables to start from, where not NaN

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, name: str) -> Array:
        """The setting at each point: NaN where it is `auto` or not given."""
        if name in self.swept:
            return self.swept[name]
        value = self.fixed[name]
        if isinstance(value, list | dict):
            value = LIST
        return np.broadcast_to(np.nan if value is None or value == AUTO else value, self.count)

    def common(self, name: str) -> Any:
        """The value of a setting that these points share."""
        return self.swept[name][0].item() if name in self.swept else self.fixed[name]

    def given(self, name: str) -> bool:
        """Whether the setting is swept, or is anything but absent, false or 0."""
        return name in self.swept or bool(self.fixed.get(name))

    def or_else(self, name: str, automatic: Array | float) -> Array:
        return np.where(np.isnan(self[name]), automatic, self[name])

    def carried_or(self, variable: str, own: Array) -> Array:
        carried = self.carried.get(variable, own)
        return np.where(np.isnan(carried), own, carried)

    def leg_seed(self) -> Array:
        """`seed` where nothing is carried to a point, and else a seed of that leg's own.

        It is a hash of `seed`, the carried state and the value on the carried axis. A stored result
        holds all three, so a leg that is run again draws the same numbers.
        """
        seeds = self["seed"].astype(np.int64)
        if not self.carried:
            return seeds
        state = np.column_stack([self.carried[name] for name in sorted(self.carried)])
        along = self.swept.get(self.fixed.get("carry", ""), np.zeros(self.count))
        known = ~np.isnan(state)  # NaN also pads a state to the size of the sweep's largest
        for row in np.flatnonzero(known.any(axis=1)):
            label = f"{seeds[row]} {along[row]}".encode()
            digest = hashlib.sha256(label + state[row, known[row]].astype("<f8").tobytes())
            seeds[row] = int.from_bytes(digest.digest(), "little") % _SEEDS
        return seeds

    def take(self, rows: Array) -> "Points":
        return Points(len(rows), self.fixed, rows_of(self.swept, rows), rows_of(self.carried, rows))

    def with_fixed(self, **settings: Any) -> "Points":
        swept = {name: values for name, values in self.swept.items() if name not in settings}
        return replace(self, fixed=self.fixed | settings, swept=swept)

    def with_swept(self, **settings: Array) -> "Points":
        return replace(self, swept=self.swept | settings)

    def starting_from(self, variables: Columns) -> "Points":
        return replace(self, carried=variables)

    def towards(self, ahead: Columns, share: Array | float) -> "Points":
        """This share of the way to other values of some settings."""
        moved = {name: (1 - share) * self[name] + share * end for name, end in ahead.items()}
        return self.with_swept(**moved)
