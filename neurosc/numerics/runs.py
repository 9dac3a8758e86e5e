"""A batch of runs of one system, and what is recorded as they advance."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from neurosc.arrays import Array

Monitor = Callable[[], None]  # called between kernel calls; raises to cancel the work

DEFAULT_TOLERANCE, FINEST_TOLERANCE = 1e-10, 1e-14


def unmonitored() -> None:
    """The monitor of work that is not cancelled."""


class Table(NamedTuple):
    """What a kernel reads and writes, one row for each run. An empty record is not kept."""

    parameters: Array
    tolerance: Array
    state: Array  # NaN once the run has overflowed
    t: Array
    end: Array  # the last step is cut to land here
    pause: Array  # no step is cut for this, so pausing leaves a trajectory as it is
    sample_times: Array
    samples: Array
    samples_taken: Array
    crossing_times: Array  # circular, holding the latest crossings
    crossing_states: Array
    crossings_seen: Array
    noise: Array  # σ, dt, seed, and the number of kicks so far
    profile: Array  # of the first variable: ω, minimum, maximum, ∫x·cos(ωt)dt, ∫x·sin(ωt)dt


class Stepper(Protocol):
    def __call__(self, table: Table, queue: Array) -> None:
        """Advance the queued rows towards their pause, returning within about 0.1 s."""


class Runs:
    """Runs from t = 0. Each row's numbers depend on that row alone."""

    def __init__(
        self,
        stepper: Stepper,
        parameters: Array,
        state: Array,
        end: Array | float,
        tolerance: Array | float,
        monitor: Monitor,
    ) -> None:
        self._stepper, self._monitor = stepper, monitor
        count, size = state.shape
        self.table = Table(
            parameters=np.array(parameters, float, order="C"),
            tolerance=np.full(count, tolerance, float),
            state=np.array(state, float, order="C"),
            t=np.zeros(count),
            end=np.full(count, end, float),
            pause=np.zeros(count),
            sample_times=np.empty((count, 0)),
            samples=np.empty((count, 0, size)),
            samples_taken=np.zeros(count, np.int64),
            crossing_times=np.empty((count, 0)),
            crossing_states=np.empty((count, 0, size)),
            crossings_seen=np.zeros(count, np.int64),
            noise=np.empty((count, 0)),
            profile=np.empty((count, 0)),
        )

    def __len__(self) -> int:
        return len(self.table.t)

    @property
    def state(self) -> Array:
        return self.table.state

    @property
    def t(self) -> Array:
        return self.table.t

    @property
    def diverged(self) -> Array:
        return np.isnan(self.state[:, 0])

    def probe(
        self, rows: Array, state: Array, duration: Array | float, tolerance: float | None = None
    ) -> "Runs":
        """Separate runs with these rows' parameters, from other states and without noise."""
        accuracy = self.table.tolerance[rows] if tolerance is None else tolerance
        parameters = self.table.parameters[rows]
        return Runs(self._stepper, parameters, state, duration, accuracy, self._monitor)

    def add_noise(self, sigma: Array | float, dt: Array | float, seed: Array) -> None:
        noise = np.column_stack(np.broadcast_arrays(sigma, dt, seed, 0.0))
        self.table = self.table._replace(noise=np.ascontiguousarray(noise, float))

    def keep_samples(self, times: Array) -> Array:
        """The array that will hold the state at these ascending times; NaN where not reached."""
        samples = np.full((*times.shape, self.state.shape[1]), np.nan)
        self.table = self.table._replace(
            sample_times=np.array(times, float, order="C"), samples=samples
        )
        self.table.samples_taken[:] = 0
        return samples

    def keep_crossings(self, count: int) -> None:
        self.table = self.table._replace(
            crossing_times=np.full((len(self), count), np.nan),
            crossing_states=np.full((len(self), count, self.state.shape[1]), np.nan),
        )

    def crossings(self, rows: Array) -> tuple[Array, Array]:
        """Times and states of the latest crossings, newest first; NaN where there were fewer."""
        table, count = self.table, self.table.crossing_times.shape[1]
        index = rows[:, None], (table.crossings_seen[rows, None] - 1 - np.arange(count)) % count
        return table.crossing_times[index], table.crossing_states[index]

    def keep_profile(self, omega: Array | float = 0.0) -> Array:
        """The array that will hold the first variable's extremes and, for a flow, two integrals."""
        profile = np.zeros((len(self), 5))
        profile[:, 0], profile[:, 1:3] = omega, self.state[:, :1]
        self.table = self.table._replace(profile=profile)
        return profile[:, 1:]

    def advance(self, rows: Array | None = None, until: Array | float = np.inf) -> None:
        """Go on to the end of the first step that reaches `until`, or to the run's end."""
        table = self.table
        queue = np.arange(len(self)) if rows is None else rows
        table.pause[queue] = np.minimum(until, table.end[queue])
        while True:
            queue = queue[(table.t[queue] < table.pause[queue]) & ~np.isnan(table.state[queue, 0])]
            if not queue.size:
                return
            self._monitor()
            self._stepper(table, queue)


def aligned_zeros(size: int) -> Array:
    """Zeros that start on a cache line, so that no vector straddles two."""
    buffer = np.zeros(size + 8)
    start = -buffer.ctypes.data % 64 // 8
    return buffer[start : start + size]
