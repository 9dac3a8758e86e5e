"""A validated experiment: a model, its fixed settings and its sweep axes."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import yaml

from neurosc.arrays import Array
from neurosc.config.axes import Axis
from neurosc.models.interface import Model
from neurosc.models.points import Points

SECTIONS = ("params", "initial", "run", "output")


@dataclass(frozen=True)
class Experiment:
    model: Model
    fixed: dict[str, Any]  # every setting that is not swept, defaults included
    axes: tuple[Axis, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(axis) for axis in self.axes)

    def __len__(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def points(self) -> Points:
        """The whole grid, with the last axis varying fastest."""
        swept: dict[str, Array] = {}
        for position, axis in enumerate(self.axes):
            along = [-1 if other == position else 1 for other in range(len(self.axes))]
            for name, values in axis.members.items():
                swept[name] = np.broadcast_to(values.reshape(along), self.shape).ravel()
        return Points(len(self), self.fixed, swept)

    def to_yaml(self) -> str:
        """A config for the same numbers. It leaves out where they were stored."""
        config: dict[str, Any] = {"model": self.model.name} | {name: {} for name in SECTIONS}
        for setting in self.model.settings:
            if self.fixed.get(setting.name) is not None and setting.name != "path":
                config[setting.section][setting.name] = self.fixed[setting.name]
        if self.axes:
            config["sweep"] = {axis.name: axis.spec for axis in self.axes}
        return yaml.dump(
            config, Dumper=yaml.CSafeDumper, sort_keys=False, default_flow_style=None, width=100
        )
