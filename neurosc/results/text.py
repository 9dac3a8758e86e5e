"""The summary as CSV and JSON: every row and column, at full precision."""

import csv
import json
from collections.abc import Iterator
from typing import Any, TextIO

import numpy as np

from neurosc.arrays import Array, Columns

_ROWS_AT_ONCE = 20_000


def _cells(values: Array) -> list[Any]:
    if values.dtype.kind != "f":
        return values.tolist()
    cells = values.astype(object)
    cells[np.isnan(values)] = None
    return cells.tolist()


def _rows(table: Columns) -> Iterator[tuple[Any, ...]]:
    for start in range(0, len(next(iter(table.values()))), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        yield from zip(*(_cells(values[part]) for values in table.values()), strict=True)


def write_csv(table: Columns, stream: TextIO) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    # Axis names are the only text that comes from users. The quote keeps a spreadsheet from
    # taking one for a formula.
    writer.writerow("'" * name.startswith(("=", "+", "-", "@")) + name for name in table)
    writer.writerows(_rows(table))


def write_json(table: Columns, stream: TextIO) -> None:
    separator = "[\n"
    for row in _rows(table):
        cells = (None if cell == "" else cell for cell in row)
        line = json.dumps(dict(zip(table, cells, strict=True)))
        # JSON has no infinity, but its readers take a number too large for a double as one.
        stream.write(
            separator + line.replace('": Infinity', '": 1e999').replace('": -Infinity', '": -1e999')
        )
        separator = ",\n"
    stream.write("\n]\n")
