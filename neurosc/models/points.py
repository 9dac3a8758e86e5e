"""The settings of many runs at once."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from neurosc.arrays import Array, Columns
from neurosc.models.declarations import AUTO


@dataclass(frozen=True)
class Points:
    count: int
    fixed: dict[str, Any]
    swept: Columns = field(default_factory=dict)

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, name: str) -> Array:
        """The setting at each point: NaN where it is `auto` or not given, "list" for a list."""
        if name in self.swept:
            return self.swept[name]
        value = self.fixed[name]
        if isinstance(value, list):
            value = "list"
        return np.broadcast_to(np.nan if value is None or value == AUTO else value, self.count)

    def common(self, name: str) -> Any:
        """The value of a setting that these points share."""
        return self.swept[name][0].item() if name in self.swept else self.fixed[name]

    def given(self, name: str) -> bool:
        return name in self.swept or self.fixed[name] is not None

    def or_else(self, name: str, automatic: Array | float) -> Array:
        return np.where(np.isnan(self[name]), automatic, self[name])

    def take(self, rows: Array) -> "Points":
        return Points(len(rows), self.fixed, {name: v[rows] for name, v in self.swept.items()})

    def with_fixed(self, **settings: Any) -> "Points":
        swept = {name: values for name, values in self.swept.items() if name not in settings}
        return Points(self.count, self.fixed | settings, swept)

    def with_swept(self, **settings: Array) -> "Points":
        return Points(self.count, self.fixed, self.swept | settings)
