"""The summary for a terminal: the columns that matter, in 80 characters."""

import re
from collections import Counter
from typing import Any

import numpy as np
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

from neurosc.arrays import Array, Columns, states
from neurosc.models import MODELS
from neurosc.results.result import Result

_WIDTH = 80
_MOST_ROWS, _ROWS_AT_EACH_END, _MOST_REASONS = 40, 8, 6


def print_table(result: Result) -> None:
    console = Console(width=_WIDTH, markup=False, highlight=False, emoji=False)
    table = result.summary.table()
    table["outcome"] = states(table)
    if len(table["outcome"]) == 1:
        _print_run(console, table)
    else:
        _print_sweep(console, table, result)


def _cell(name: str, value: Any) -> str:
    if not isinstance(value, float):
        return str(value).lower() if isinstance(value, bool) else str(value)
    rough = (
        name.endswith("_error") or name.startswith(("validity_", "uncertainty")) or "_gap_" in name
    )
    return "" if np.isnan(value) else f"{value + 0.0:.{2 if rough else 6}g}"


def _cells(name: str, values: Array) -> list[str]:
    return [_cell(name, value) for value in values.tolist()]


def _print_run(console: Console, table: Columns) -> None:
    cells = {name: _cells(name, values)[0] for name, values in table.items() if name != "point"}
    listing = Table(box=None, show_header=False, pad_edge=False)
    listing.add_column(no_wrap=True)
    for name, cell in cells.items():
        predicted = name.removesuffix("_error")
        if cell and (predicted == name or predicted not in cells):
            error = cells.get(f"{name}_error")
            listing.add_row(name, f"{cell:<12} error {error}" if error else cell)
    console.print(listing)


def _print_sweep(console: Console, table: Columns, result: Result) -> None:
    count = len(table["outcome"])
    rows = np.arange(count)
    if count > _MOST_ROWS:
        rows = np.concatenate([rows[:_ROWS_AT_EACH_END], rows[-_ROWS_AT_EACH_END:]])
    swept = result.swept
    names = dict.fromkeys((*swept, *MODELS[result.attributes["model"]].headline(table)))
    cells = {name: _cells(name, table[name][rows]) for name in names if name in table}
    essential = {*swept, "outcome", "verdict"} & cells.keys()
    cells = {name: column for name, column in cells.items() if name in essential or any(column)}

    def heading(name: str) -> str:
        return name if name in swept or len(name) <= 8 else name.replace("_", "\n")

    def width(name: str) -> int:
        return max(map(cell_len, (*heading(name).split("\n"), *cells[name]))) + 2

    room = _WIDTH + 2 - sum(map(width, essential))
    for name in [name for name in cells if name not in essential]:
        room -= width(name)
        if room < 0:
            del cells[name]

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for name in cells:
        is_word = table[name].dtype.kind in "OUb"
        grid.add_column(heading(name), justify="left" if is_word else "right", overflow="fold")
    for position, row in enumerate(zip(*cells.values(), strict=True)):
        if count > _MOST_ROWS and position == _ROWS_AT_EACH_END:
            grid.add_row("...")
        grid.add_row(*row)
    console.print(grid)

    if count > _MOST_ROWS:
        for name in ("outcome", "verdict")[: 1 + ("verdict" in table)]:
            counts = ", ".join(f"{n:,} {word}" for word, n in Counter(table[name]).most_common())
            console.print(f"{name} of all {count:,} points: {counts}")
    _print_reasons(console, table, swept)


def _print_reasons(console: Console, table: Columns, swept: tuple[str, ...]) -> None:
    """One example of each kind; reasons that differ only in their numbers are of one kind."""
    examples: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for reason, count in Counter(table["reason"]).items():
        if reason:
            kind = re.sub(r"\d[\d.e+-]*", "", reason)
            examples.setdefault(kind, reason)
            counts[kind] += count
    for kind, count in counts.most_common(_MOST_REASONS):
        first = [int(np.argmax(table["reason"] == examples[kind]))]
        place = ", ".join(f"{name} = {_cells(name, table[name][first])[0]}" for name in swept)
        console.print(
            f"- {place}: {examples[kind]}" + f" ({count - 1:,} more like it)" * (count > 1)
        )
    if len(counts) > _MOST_REASONS:
        console.print(f"- The column reason has {len(counts) - _MOST_REASONS} other kinds of note.")
