"""The result file. Every axis of every array has a dimension scale, which xarray needs."""

import math
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import h5py
import numpy as np

from neurosc.arrays import Array
from neurosc.errors import UsageError
from neurosc.results.groups import Group, OnDisk, Variable

FORMAT_VERSION = 1
SUMMARY = "/"

_BLOCK_NUMBERS = 4_000_000
_SIGNATURE = b"\x89HDF"


def is_hdf5(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():  # peeking into a pipe would eat a config
            with path.open("rb") as file:
                return file.read(len(_SIGNATURE)) == _SIGNATURE
    return False


def write(file: BinaryIO, attributes: dict[str, Any], groups: dict[str, Group]) -> None:
    """Through a Python file, so that no lock is needed and a full disk is a plain OSError."""
    with h5py.File(file, "w", track_order=True) as root:
        root.attrs.update({"format_version": FORMAT_VERSION} | attributes)
        for name, group in groups.items():
            place = root if name == SUMMARY else root.create_group(name, track_order=True)
            _write_group(root, place, group)


def _write_group(root: Any, place: Any, group: Group) -> None:
    datasets = {name: _write_variable(place, name, item) for name, item in group.variables.items()}
    for name, item in group.variables.items():
        if item.dims == (name,):
            datasets[name].make_scale(name)
    for name, item in group.variables.items():
        for position, dim in enumerate(item.dims if item.dims != (name,) else ()):
            if dim not in place and dim not in root:
                index = place.create_dataset(dim, data=np.arange(item.values.shape[position]))
                index.make_scale(dim)
            datasets[name].dims[position].attach_scale(place[dim] if dim in place else root[dim])


def _write_variable(place: Any, name: str, item: Variable) -> Any:
    values = item.values
    if isinstance(values, OnDisk):
        dataset = place.create_dataset(name, values.shape, float)
        for rows, block in values.blocks():
            for index, part in _slabs(rows, values.sweep_shape):
                dataset[index] = block[part] if index else block[0]
    elif values.dtype.kind in "OU":
        dataset = place.create_dataset(name, data=values.astype(object), dtype=h5py.string_dtype())
    elif values.dtype == bool:
        dataset = place.create_dataset(name, data=values.astype(np.int8))
        dataset.attrs["dtype"] = "bool"
    else:
        dataset = place.create_dataset(name, data=values)
    dataset.attrs["long_name"] = item.long_name
    return dataset


def _slabs(rows: Array, shape: tuple[int, ...]) -> Iterator[tuple[tuple[Any, ...], slice]]:
    """Runs of consecutive points: where each lies in the file, and where among these rows."""
    if not shape:
        yield (), slice(1)
        return
    cuts = np.flatnonzero((np.diff(rows) != 1) | (rows[1:] % shape[-1] == 0)) + 1
    for start, stop in zip([0, *cuts], [*cuts, len(rows)], strict=True):
        *outer, last = map(int, np.unravel_index(rows[start], shape))
        yield (*outer, slice(last, last + stop - start)), slice(start, stop)


class Reader:
    """Holds the file open, so that what it reads later is still this result if it is replaced."""

    def __init__(self, path: Path) -> None:
        try:
            self._file = path.open("rb")
        except OSError as error:
            raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
        weakref.finalize(self, self._file.close)
        self._path = path
        if not is_hdf5(path):
            raise UsageError(f"{path} is not an HDF5 file. Name the .h5 file of a result.")
        with self._open() as root:
            self.attributes = {
                k: v.item() if isinstance(v, np.generic) else v for k, v in root.attrs.items()
            }
        version = self.attributes.pop("format_version", None)
        if (
            not isinstance(version, int)
            or not {"model", "command", "config"} <= self.attributes.keys()
        ):
            raise UsageError(f"{path} is an HDF5 file, but not a neurosc result.")
        if version > FORMAT_VERSION:
            raise UsageError(
                f"{path} has format {version}, and this neurosc reads up to {FORMAT_VERSION}. "
                "Upgrade neurosc."
            )

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            with h5py.File(self._file, "r") as root:
                yield root
        except (OSError, KeyError, RuntimeError, ValueError) as error:
            raise UsageError(
                f"{self._path} is truncated or damaged. Copy it again, or run its experiment again."
            ) from error

    def groups(self) -> dict[str, Group]:
        with self._open() as root:
            summary = self._group(root, ())
            inner = (item for item in root.items() if isinstance(item[1], h5py.Group))
            return {SUMMARY: summary} | {
                name: self._group(group, summary.axes) for name, group in inner
            }

    def _group(self, place: Any, axes: tuple[str, ...]) -> Group:
        variables = {}
        for name, dataset in place.items():
            if not isinstance(dataset, h5py.Dataset) or "long_name" not in dataset.attrs:
                continue
            dims = (
                (name,)
                if dataset.is_scale
                else tuple(dim[0].name.rpartition("/")[2] for dim in dataset.dims)
            )
            values: Array | OnDisk
            if place.name == "/traces" or (
                place.name == "/final" and dataset.size > _BLOCK_NUMBERS
            ):
                values = self._on_disk(dataset.name, dataset.shape, len(set(dims) & set(axes)))
            elif dataset.dtype.kind == "O":
                values = dataset.asstr()[...]
            else:
                values = dataset[...].astype(dataset.attrs.get("dtype", dataset.dtype), copy=False)
            variables[name] = Variable(dims, values, dataset.attrs["long_name"])
        return Group(variables)

    def _on_disk(self, name: str, shape: tuple[int, ...], axes: int) -> OnDisk:
        sweep_shape, point_shape = shape[:axes], shape[axes:]

        def blocks() -> Iterator[tuple[Array, Array]]:
            count, step = math.prod(sweep_shape), max(1, _BLOCK_NUMBERS // math.prod(point_shape))
            for start in range(0, count, step):
                rows = np.arange(start, min(start + step, count))
                block = np.empty((len(rows), *point_shape))
                with self._open() as root:
                    dataset = root[name]
                    for index, part in _slabs(rows, sweep_shape):
                        block[part] = dataset[index]
                yield rows, block

        return OnDisk(sweep_shape, point_shape, blocks)
