"""What the driver reads and writes: a row for each run, and where a kernel keeps those numbers."""

from enum import IntEnum
from typing import NamedTuple

from neurosc.arrays import Array
from neurosc.compiler.code import ADDRESS, REAL, WHOLE, Pointer, Value


class Status(IntEnum):
    GOING = 0
    FAILED = 1  # the state, or a function of it, is no longer a finite number
    STOPPED = 2  # the system's condition holds
    STALLED = 3  # the steps have shrunk to nothing
    SLIDING = 4  # a switch flips back and forth at once


class Table(NamedTuple):
    """An empty record is not kept."""

    state: Array
    constants: Array
    clock: Array  # the fields of `Clock` that outlast a call
    pause: Array  # no step is cut for this, so pausing leaves a trajectory as it is
    status: Array
    sample_times: Array
    samples: Array
    samples_taken: Array
    crossing_times: Array  # circular, holding the latest crossings
    crossing_states: Array
    crossings_seen: Array
    profiled: Array  # which elements of the series
    profiles: Array  # for each of them: minimum, maximum, ∫x·cos(ωt)dt, ∫x·sin(ωt)dt and ω


class Places(NamedTuple):
    """In a kernel's memory, for its first run. The first three list places, then their elements."""

    state: Array
    constants: Array
    clock: Array
    homes: Array  # of each element of the state
    series: Array  # of each element of the variables, the section and the watched values


class Arrays:
    """Some arrays as generated code sees them. It is given each one's address and last length."""

    def __init__(self, descriptions: Pointer, names: tuple[str, ...], whole: set[str]) -> None:
        self._pointers, self._lengths = {}, {}
        for i, name in enumerate(names):
            address = descriptions[2 * i].read_as(ADDRESS)
            self._pointers[name] = Pointer(address, WHOLE if name in whole else REAL)
            self._lengths[name] = descriptions[2 * i + 1]

    def __getitem__(self, name: str) -> Pointer:
        return self._pointers[name]

    def length(self, name: str) -> Value:
        return self._lengths[name]

    def row(self, name: str, row: Value) -> Pointer:
        return self[name] + row * self.length(name)


def described(*arrays: Array) -> list[int]:
    return [
        x for array in arrays for x in (array.ctypes.data if array.size else 0, array.shape[-1])
    ]
