"""Arrays of numbers in .npy and .csv files."""

import hashlib
import io
import re
import warnings
from pathlib import Path

import numpy as np

from neurosc.arrays import Array
from neurosc.config.values import Refusal, shown
from neurosc.models.formulas import FileArray

MAX_BYTES = 2_000_000_000
_SUFFIXES = (".npy", ".csv")
_CSV_REMEDY = "Save numbers alone, in UTF-8, with commas between them and decimal points."


def names_a_file(value: object) -> bool:
    return isinstance(value, str | Path) and str(value).strip().lower().endswith(_SUFFIXES)


def read_array(name: str, folder: Path, rank: int) -> FileArray:
    """`name` is as the config gives it."""
    try:
        path = folder / Path(name).expanduser()
        if not path.is_file():
            raise Refusal(f"there is no file {path}. A path is taken from the config's folder.")
        if path.stat().st_size > MAX_BYTES:
            raise Refusal(f"{path} is larger than the limit of {MAX_BYTES // 10**9} GB.")
        data = path.read_bytes()
    except (OSError, ValueError, RuntimeError) as error:
        raise Refusal(f"cannot read {shown(name)}: {getattr(error, 'strerror', error)}.") from None
    numbers = _npy(data, name) if path.suffix.lower() == ".npy" else _csv(data, name)
    if rank == 1 and numbers.ndim == 2 and 1 in numbers.shape:
        numbers = numbers.ravel()
    if numbers.ndim != rank or not numbers.size:
        wanted = "one row or column of numbers" if rank == 1 else "rows of numbers"
        raise Refusal(f"{name} has the shape {numbers.shape}. It must hold {wanted}.")
    for place in np.argwhere(~np.isfinite(numbers))[:1] + 1:
        where = f"row {place[0]}, column {place[1]}" if rank == 2 else f"place {place[0]}"
        raise Refusal(f"{name} holds {numbers[tuple(place - 1)]} at {where}. Write a number there.")
    return FileArray(name, hashlib.sha256(data).hexdigest(), numbers)


def _npy(data: bytes, name: str) -> Array:
    try:
        numbers = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
        return numbers.astype(float, casting="same_kind", order="C")
    except (ValueError, TypeError, MemoryError, SyntaxError):
        raise Refusal(
            f"{name} is no whole array of real numbers. Write it with numpy.save."
        ) from None


def _csv(data: bytes, name: str) -> Array:
    try:
        rows = data.decode("utf-8-sig").replace("−", "-").splitlines()
        # A spreadsheet writes an empty row as separators alone. Its #N/A is no comment.
        rows = [row.strip(" ") for row in rows if not re.fullmatch(r'[,;\s"]*|\s*#(\s.*)?', row)]
        if not any("," in row for row in rows):  # then no comma can be a decimal one
            rows = [re.sub(r" *[;\t] *| +", ",", row) for row in rows]
        if all(row.endswith(",") for row in rows):
            rows = [row[:-1] for row in rows]
        with warnings.catch_warnings(action="ignore"):  # of an empty file, which is refused later
            return np.loadtxt(rows, delimiter=",", comments=None, quotechar='"', ndmin=2)
    except ValueError as error:
        cause = str(error).partition("; use")[0].rstrip(".")
        raise Refusal(f"cannot read {name}: {cause[:200]}. {_CSV_REMEDY}") from None
