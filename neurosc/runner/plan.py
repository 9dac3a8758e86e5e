"""The tasks that make up each command, and the Result that they add up to."""

import platform
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Any

import numpy as np

from neurosc import __version__
from neurosc.arrays import Array
from neurosc.config.experiment import Experiment
from neurosc.digest import code_digest, digest, library_versions
from neurosc.errors import UsageError
from neurosc.models.declarations import AUTO
from neurosc.models.traces import samples_to_show
from neurosc.results.groups import Group, OnDisk, Variable
from neurosc.results.hdf5 import SUMMARY
from neurosc.results.result import Result
from neurosc.runner import tasks
from neurosc.runner.collector import Collector

MAX_TRACE_NUMBERS = 200_000_000  # of one run, whose trace is held in memory as it is computed
MAX_NUMBERS_IN_MEMORY = 1_000_000_000

_BYTES_IN_A_CELL = 30  # in the HDF5 file and the CSV together


@dataclass(frozen=True)
class Plan:
    command: str
    experiment: Experiment
    options: dict[str, Any] = field(default_factory=dict)
    earlier: Result | None = None  # stored runs to use again

    @cached_property
    def config(self) -> str:
        return self.experiment.to_yaml()

    @cached_property
    def digest(self) -> str:
        runs = self.earlier.attributes["digest"] if self.earlier else ""
        return digest(self.command, self.config, repr(self.options), runs, code_digest())

    def samples(self, t_final: Array | float = np.inf) -> int:
        """In each trace; at most, while t_final is unknown."""
        fixed, points = self.experiment.fixed, self.experiment.points
        if not fixed["traces"]:
            return 0
        if fixed["samples"] != AUTO:
            return fixed["samples"]
        return samples_to_show(self.experiment.model, points, points.or_else("t_end", t_final))

    def expected_bytes(self) -> tuple[int, int]:
        """On disk: of the summary and final states, and of the traces."""
        model, count = self.experiment.model, len(self.experiment)
        size = int(model.size(self.experiment.points).max())
        cells = len(model.columns_of(self.command)) + len(self.experiment.axes)
        return count * (cells * _BYTES_IN_A_CELL + 8 * size), 8 * count * self.samples() * (
            size + 1
        )

    def check_size(self, *, on_disk: bool) -> None:
        numbers, count = self.expected_bytes()[1] // 8, len(self.experiment)
        if numbers // count > MAX_TRACE_NUMBERS:
            raise UsageError(
                f"One trace would hold {numbers // count:,} numbers, and the limit is "
                f"{MAX_TRACE_NUMBERS:,}. Ask for fewer samples."
            )
        if numbers > MAX_NUMBERS_IN_MEMORY and not on_disk:
            raise UsageError(
                f"The traces would hold {numbers:,} numbers, and the limit in memory is "
                f"{MAX_NUMBERS_IN_MEMORY:,}. Name an output, and they go to disk."
            )

    def carry_out(self, collector: Collector) -> Result:
        began, experiment = time.perf_counter(), self.experiment
        if self.earlier:
            table = self.earlier.summary.table()
            collector.adopt(
                {column.name: table[column.name] for column in experiment.model.columns}
            )
        elif self.samples() and np.isnan(experiment.points["t_end"]).any():
            collector.run("running", tasks.run)
            samples = self.samples(collector.columns("summary")["t_final"])
            collector.run("tracing", partial(tasks.trace, samples=samples), samples)
        else:
            collector.run("running", partial(tasks.run, samples=self.samples()), self.samples())
        if self.command == "compare-theory":
            collector.run("comparing", partial(tasks.compare, **self.options))

        groups = {SUMMARY: self._summary(collector)}
        if self.earlier:
            groups = self.earlier.groups | groups
        else:
            final = {
                k: v.reshape(experiment.shape + v.shape[1:])
                for k, v in collector.columns("final").items()
            }
            groups["final"] = self._variables(final, ())
            if traces := collector.traces():
                groups["traces"] = self._variables(traces, ("sample",))
        return Result(self._attributes(time.perf_counter() - began), groups)

    def _summary(self, collector: Collector) -> Group:
        experiment, model = self.experiment, self.experiment.model
        meaning = {setting.name: setting.description for setting in model.settings}
        variables, members = {}, {}
        for axis in experiment.axes:
            along = {
                name: Variable((axis.name,), values, meaning[name])
                for name, values in axis.members.items()
            }
            index = Variable((axis.name,), np.arange(len(axis)), "Position along this axis")
            variables[axis.name] = along.pop(axis.name, index)
            members |= along
        variables = variables or {"point": Variable(("point",), np.arange(1), "The one run")}
        dims, summary = tuple(variables), collector.columns("summary")
        variables |= members
        for column in model.columns_of(self.command):
            if column.name not in variables:
                values = summary[column.name].reshape(experiment.shape or 1)
                variables[column.name] = Variable(dims, values, column.description)
        return Group(variables)

    def _variables(self, arrays: Mapping[str, Array | OnDisk], inner: tuple[str, ...]) -> Group:
        model = self.experiment.model
        dims = (*(axis.name for axis in self.experiment.axes), *inner, model.element)
        meaning = {"t": "Time"} | {
            variable.name: variable.description for variable in model.variables
        }
        return Group({k: Variable(dims[: len(v.shape)], v, meaning[k]) for k, v in arrays.items()})

    def _attributes(self, elapsed: float) -> dict[str, Any]:
        return {
            "model": self.experiment.model.name,
            "command": self.command,
            "config": self.config,
            "swept": " ".join(self.experiment.points.swept),
            **self.options,
            "digest": self.digest,
            "neurosc_version": __version__,
            "python_version": platform.python_version(),
            **{f"{name}_version": version for name, version in library_versions().items()},
            "platform": platform.platform(),
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "elapsed_seconds": elapsed,
        }
