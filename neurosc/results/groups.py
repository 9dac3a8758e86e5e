"""Named arrays with named dimensions. Large ones stay on disk until they are asked for."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from neurosc.arrays import Array

BLOCK_NUMBERS = 4_000_000  # held at once while a large array is on its way to or from disk


@dataclass(frozen=True)
class OnDisk:
    """An array of floats that can be gone through in blocks of points."""

    sweep_shape: tuple[int, ...]
    point_shape: tuple[int, ...]
    blocks: Callable[[], Iterator[tuple[Array, Array]]]  # flat indices of points, and their values

    @property
    def shape(self) -> tuple[int, ...]:
        return self.sweep_shape + self.point_shape

    def read(self) -> Array:
        values = np.empty(self.shape)
        for rows, block in self.blocks():
            values.reshape(-1, *self.point_shape)[rows] = block
        return values


@dataclass(frozen=True)
class Variable:
    dims: tuple[str, ...]
    values: Array | OnDisk
    long_name: str


class Group(Mapping[str, Array]):
    """Maps names to arrays. A variable named like its one dimension holds that axis's values."""

    def __init__(self, variables: dict[str, Variable]) -> None:
        self.variables = variables
        self._read: dict[str, Array] = {}

    def __getitem__(self, name: str) -> Array:
        values = self.variables[name].values
        if not isinstance(values, OnDisk):
            return values
        if name not in self._read:
            self._read[name] = values.read()
        return self._read[name]

    def __contains__(self, name: object) -> bool:
        return name in self.variables

    def __iter__(self) -> Iterator[str]:
        return iter(self.variables)

    def __len__(self) -> int:
        return len(self.variables)

    def __repr__(self) -> str:
        shapes = (f"{name}: {item.values.shape}" for name, item in self.variables.items())
        return f"Group({', '.join(shapes)})"

    @property
    def axes(self) -> tuple[str, ...]:
        return max((item.dims for item in self.variables.values()), key=len, default=())

    def table(self) -> dict[str, Array]:
        """Each variable as one column, with a row for each point."""
        axes = self.axes
        shape = max((item.values.shape for item in self.variables.values()), key=len, default=())
        return {
            name: np.broadcast_to(
                self[name].reshape(
                    [n if axis in item.dims else 1 for axis, n in zip(axes, shape, strict=True)]
                ),
                shape,
            ).ravel()
            for name, item in self.variables.items()
        }
