"""Columns against one setting: simulation as points, theory as lines, a colour for each family."""

import math
from itertools import cycle, groupby
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from neurosc import style
from neurosc.arrays import Array, Columns
from neurosc.models.interface import Quantity
from neurosc.results.panels import (
    colour_words,
    edges,
    is_words,
    positions,
    settings_text,
    wants_log,
    words_of,
)
from neurosc.results.view import View

_MOST_POINTS, _MOST_FACETS, _MOST_BANDS = 4000, 4, 8
_LINES, _MARKERS = ("-", "--", ":", "-."), ("o", "s", "^", "v")
_SHADES = ("#E4EEF6", "white", "#FBEBDD")


def draw_curves(figure: Figure, view: View, quantities: list[Quantity], bands: str | None) -> None:
    assert view.x
    order = np.arange(view.rows.shape[1])
    if not is_words(view.table[view.x]):
        order = np.argsort(view.table[view.x][0], kind="stable")
    order = order[:: math.ceil(len(order) / _MOST_POINTS)]
    table = {name: values[:, order] for name, values in view.table.items()}
    families = len(view.rows)
    labels = [settings_text({view.y: value}) for value in table[view.y][:, 0]] if view.y else [""]

    same_x = (table[view.x] == table[view.x][0]).all()
    shared_bands = bands and same_x and (table[bands] == table[bands][0]).all()
    if bands and not shared_bands and families <= _MOST_FACETS:
        figure.set_size_inches(0.6 + 3.7 * families, 1.1 + 2.1 * len(quantities))
        grid = figure.subplots(len(quantities), families, sharey="row", squeeze=False)
        for family, column in enumerate(grid.T):
            part = {name: values[family : family + 1] for name, values in table.items()}
            for axes, quantity in zip(column, quantities, strict=True):
                _panel(axes, part, view.x, quantity, [""], bands, table)
            column[0].set_title(labels[family], pad=16)
        return

    across = len(quantities) if len(quantities) < 4 else 2 if len(quantities) == 4 else 3
    down = math.ceil(len(quantities) / across)
    figure.set_size_inches(max(6.4, 4.3 * across), 0.6 + 3.5 * down)
    for place, quantity in enumerate(quantities, 1):
        axes = figure.add_subplot(down, across, place)
        _panel(axes, table, view.x, quantity, labels, bands if shared_bands else None, table)
    if families > 1:
        key = [
            Line2D([], [], color=c, marker="o", label=name)
            for name, c in zip(labels, style.COLOURS, strict=False)
        ]
        figure.legend(handles=key, loc="outside lower center", ncols=families, frameon=False)


def _panel(
    axes: Any,
    table: Columns,
    x_name: str,
    quantity: Quantity,
    labels: list[str],
    bands: str | None,
    everything: Columns,
) -> None:
    style.label(axes, "", quantity.label)
    x = positions(axes, "x", x_name, table[x_name])
    if quantity.name and is_words(table[quantity.name]):
        _strip(axes, x, words_of(table, quantity.name), labels)
        return
    columns = [name for name in quantity.beside if name in table and np.isfinite(table[name]).any()]
    key: dict[str, Any] = {}
    for family, colour in zip(range(len(x)), style.COLOURS, strict=False):
        row = {name: values[family] for name, values in table.items()}
        own = {"color": colour} if len(x) > 1 else {}
        if quantity.name:
            _measurements(axes, x[family], row, quantity, colour, key)
        lines, markers = cycle(_LINES), cycle(_MARKERS)
        for name, shade in zip(columns, style.COLOURS[1 if quantity.name else 0 :], strict=False):
            look: dict[str, Any] = {"linestyle": next(lines), "linewidth": 1.2, "color": shade}
            if name in quantity.measured:
                marker = "x" if quantity.name else next(markers)
                look |= {"linestyle": "", "marker": marker, "markersize": _dot_size(x[family])}
            values = (
                row[name] if quantity.name else np.where(row[name] == 0, np.nan, np.abs(row[name]))
            )
            key[quantity.beside[name]] = axes.plot(x[family], values, **look | own)[0]
    if not quantity.name:
        axes.set_yscale(
            "log" if any((np.abs(table[name]) > 0).any() for name in columns) else "linear"
        )
    elif wants_log(everything[quantity.name]):
        axes.set_yscale("log")
    if bands:
        _shade(axes, x[0], table[bands][0])
    handles = [_sample(line, name, grey=len(x) > 1) for name, line in key.items()]
    if handles:
        style.legend(axes, columns=3 if sum(map(len, key)) < 36 else 2, handles=handles)


def _sample(line: Any, name: str, grey: bool) -> Line2D:
    sample = Line2D([], [])
    sample.update_from(line)
    sample.set_label(name)
    if grey:
        sample.set_color("dimgrey")
    return sample


def _dot_size(x: Array) -> float:
    return float(np.clip(30 / math.sqrt(len(x)), 1.5, 5.5))


def _measurements(
    axes: Any, x: Array, row: Columns, quantity: Quantity, colour: str, key: dict[str, Any]
) -> None:
    name = quantity.name
    doubtful = quantity.of_the_state & (
        (row["stability"] == "unstable") | (row["outcome"] == "unsettled")
    )
    for label, rows, face in (
        ("simulation", ~doubtful, None),
        ("unstable or unsettled", doubtful, "white"),
    ):
        if np.isfinite(row[name][rows]).any():
            look = {"color": colour, "markersize": _dot_size(x), "zorder": 3} | (
                {"markerfacecolor": face} if face else {}
            )
            key[label] = axes.plot(x[rows], row[name][rows], "o", **look)[0]


def _strip(axes: Any, x: Array, words: Array, labels: list[str]) -> None:
    colours = colour_words(axes, words)
    codes = colours.pop("codes")
    for family, centres in enumerate(x):
        order = np.flatnonzero(np.isfinite(centres))
        order = order[np.argsort(centres[order], kind="stable")]
        if order.size:
            borders = edges(centres[order], axes.get_xscale() == "log")
            axes.pcolormesh(
                borders, [family - 0.4, family + 0.4], codes[None, family, order], **colours
            )
    axes.set_yticks(
        range(len(labels)) if len(labels) > 1 else [], labels if len(labels) > 1 else []
    )


def _shade(axes: Any, x: Array, words: Array) -> None:
    runs = [(word, len(list(group))) for word, group in groupby(words)]
    if len(runs) > _MOST_BANDS or not (np.diff(x) > 0).all():
        return
    limits, borders = axes.get_xlim(), edges(x, axes.get_xscale() == "log")
    borders[0], borders[-1] = limits
    start, names = 0, sorted(set(words))
    for word, length in runs:
        low, high = borders[start], borders[start + length]
        shade = _SHADES[(ord(word[0]) - ord("A")) % 3] if len(names) > 1 else "white"
        axes.axvspan(low, high, color=shade, zorder=0, linewidth=0)
        axes.annotate(
            word,
            (low, 1),
            (4, -3),
            xycoords=axes.get_xaxis_transform(),
            textcoords="offset points",
            va="top",
            color="dimgrey",
        )
        start += length
    axes.set_xlim(limits)
