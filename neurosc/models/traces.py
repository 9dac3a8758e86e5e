"""Evenly sampled time series of any model, in the user's units."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from neurosc.arrays import Array, Columns
from neurosc.models.interface import Model
from neurosc.models.points import Points
from neurosc.numerics.runs import Monitor, Runs, unmonitored

_SAMPLES_IN_A_PERIOD, _FEWEST_SAMPLES, _MOST_SAMPLES = 24, 1001, 50_001
_NUMBERS_IN_ALL_TRACES, _BARE_SAMPLES = 10_000_000, 101


def samples_to_show(model: Model, points: Points, span: Array | float) -> int:
    """Enough samples to show the waveform over this time, within a bound on the traces' size."""
    wanted = np.max(_SAMPLES_IN_A_PERIOD * span / model.shortest_period(points))
    wanted = np.clip(np.ceil(wanted / 100) * 100 + 1, _FEWEST_SAMPLES, _MOST_SAMPLES)
    room = _NUMBERS_IN_ALL_TRACES // (len(points) * (int(model.size(points).max()) + 1))
    iterates = np.where(model.discrete(points), span, np.inf).max() + 1
    return int(max(2, min(wanted, max(room, _BARE_SAMPLES), iterates)))


def keep_traces(
    model: Model, points: Points, runs: Runs, span: Array, samples: int
) -> Callable[[], Columns]:
    """Call the result once the runs have advanced."""
    t = np.arange(samples) * (span[:, None] / (samples - 1))
    t[:, -1] = span
    if model.discrete(points)[0]:
        t = t.round()
    times = t / model.time_unit(points)[:, None]
    states = runs.keep_samples(np.minimum(times, runs.table.end[:, None], out=times))
    return lambda: {"t": t} | model.unpack(points, states)


def run_traces(
    model: Model,
    points: Points,
    span: Array,
    samples: int,
    monitor: Monitor,
) -> Columns:
    """No step is cut short at `span`, so the steps are those of the run that was measured."""
    runs = model.start(points, monitor)
    read = keep_traces(model, points, runs, span, samples)
    runs.advance(until=runs.table.sample_times[:, -1])
    return read()


@dataclass(frozen=True)
class SingleRun:
    """A stored run, and the views of it that a figure can ask for."""

    model: Model
    point: Points
    label: str  # its swept settings
    summary: Columns  # of one row
    final: Columns
    stored: Columns | None

    def __getitem__(self, column: str) -> Any:
        return self.summary[column][0]

    @property
    def compared(self) -> bool:
        return "verdict" in self.summary

    def whole(self) -> Columns:
        return self.stored or self.opening(self["t_final"])

    def opening(self, span: float) -> Columns:
        return self._trace(self.point, span)

    def following(self, span: float) -> Columns:
        """From the final state on, with time counted from there."""
        onwards = self.model.undisturbed(self.point.starting_from(self.final), np.array([span]))
        return self._trace(onwards, span)

    def _trace(self, point: Points, span: float) -> Columns:
        samples = samples_to_show(self.model, point, span)
        traces = run_traces(self.model, point, np.array([span]), samples, unmonitored)
        return {name: values[0] for name, values in traces.items()}
