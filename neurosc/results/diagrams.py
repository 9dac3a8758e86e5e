"""Figures of what a sweep adds up to: branches of orbits, and shares of the basins."""

import math
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from neurosc import style
from neurosc.arrays import Array, Columns
from neurosc.results import panels
from neurosc.results.groups import Group
from neurosc.results.view import View

_MARKS = ("o", "s", "^", "D", "v", "P")
_MOST_STATES = 12


def draw_branch(
    axes: Any, x: Array, values: Array, stability: Array, colour: str
) -> dict[str, Any]:
    """Stable solid and unstable dashed, each up to the middle between two points."""
    x, values = (np.insert(a, range(1, len(a)), (a[1:] + a[:-1]) / 2) for a in (x * 1.0, values))
    key = {}
    for word, line in (("stable", "-"), ("unstable", "--"), ("marginal", ":"), ("", "-.")):
        own = np.flatnonzero((stability == word) & np.isfinite(values[::2]))
        if own.size:
            shown = np.isin(np.arange(len(x)), 2 * own[:, None] + (-1, 0, 1))
            look = {"linestyle": line, "color": colour, "linewidth": 1.6, "zorder": 3}
            key[word or "orbit"] = axes.plot(x, np.where(shown, values, np.nan), **look)[0]
    gap = np.isnan(np.pad(values, 1, constant_values=np.nan))
    alone = gap[:-2] & gap[2:]
    axes.plot(x[alone], values[alone], ".", color=colour, markersize=3)
    return key


def events_in(view: View, bifurcations: Group) -> Columns:
    """Those on the view's slice, with their settings under the settings' own names."""
    events = {name.removeprefix("at_"): values for name, values in bifurcations.items()}
    keep = np.ones(len(events.get("kind", ())), bool)
    for name, value in view.fixed.items():
        keep &= events.get(name, value) == value
    drawable = view.x in events and not panels.is_words(events[view.x])
    return {name: values[keep] for name, values in events.items()} if drawable else {}


def mark_on_curves(axes: Any, x: Array, kinds: Array, colour: str, named: bool) -> None:
    for place, kind in zip(x, kinds, strict=True):
        axes.axvline(place, color=colour, linewidth=0.6, alpha=0.6, zorder=1)
        if named:
            corner = {"xycoords": axes.get_xaxis_transform(), "textcoords": "offset points"}
            inwards = 1 if place < np.dot(axes.get_xlim(), (0.85, 0.15)) else -1
            side = "left" if inwards > 0 else "right"
            look = {"rotation": 90, "ha": side, "va": "top", "fontsize": "small"}
            axes.annotate(
                kind.replace("_", " "),
                (place, 1),
                (2 * inwards, -2),
                color="dimgrey",
                **look,
                **corner,
            )


def mark_on_map(axes: Any, x: Array, y: Array, kinds: Array) -> list[Line2D]:
    key = []
    for kind, mark in zip(dict.fromkeys(kinds), cycle(_MARKS)):
        look = {"markersize": 3.5, "markerfacecolor": "white", "markeredgewidth": 0.6}
        own, label = kinds == kind, kind.replace("_", " ")
        key += axes.plot(x[own], y[own], mark, color="black", label=label, **look)
    return key


def draw_basins(figure: Figure, view: View, names: Array, basins: Columns) -> None:
    """`basins` holds a row for each x, and the states along its last axis."""
    axes: Any = figure.add_subplot()
    figure.set_size_inches(8.5, 4.6)
    share = basins["share"]
    common = np.sort(np.argsort(-share.max(axis=0), kind="stable")[:_MOST_STATES])
    common = common[share[:, common].any(axis=0)]
    labels = [style.literal(name.replace("_", " ")) for name in names[common]]
    looks = [{"color": colour, "hatch": hatch} for hatch in ("", "///") for colour in style.COLOURS]
    if view.x is None:
        spread = np.abs([basins[f"share_{end}"][0] - share[0] for end in ("low", "high")])[
            :, common
        ]
        axes.bar(labels, share[0, common], yerr=spread, capsize=3, color=style.BLUE)
        axes.tick_params("x", labelrotation=30 * (len(labels) > 6))
        style.label(axes, "state reached", "share of the starts, with 95% interval")
        return

    x = panels.positions(axes, "x", view.x, view.table[view.x][0])
    order = np.argsort(x, kind="stable")
    borders = panels.edges(x[order] * 1.0, axes.get_xscale() == "log")
    bottom = np.zeros(len(x))
    for state, label, look in zip(common, labels, looks, strict=False):
        height, width = share[order, state], np.diff(borders)
        axes.bar(
            borders[:-1],
            height,
            width,
            bottom,
            align="edge",
            label=label,
            edgecolor="white",
            linewidth=0.4,
            **look,
        )
        bottom += height
    if "predicted_share" in basins:
        won, low, high = (basins[f"predicted_share{end}"][order] for end in ("", "_low", "_high"))
        dots = {"color": "black", "markerfacecolor": "white", "capsize": 2, "clip_on": False}
        axes.errorbar(
            x[order], won, [won - low, high - won], fmt="o", label="predicted state won", **dots
        )
    axes.set(xlim=borders[[0, -1]], ylim=(0, 1))
    starts = math.floor(basins["count"][0].sum())
    style.label(axes, axes.get_xlabel(), f"share of {starts:,} starts")
    style.legend(axes, beside=True)


def draw_waveforms(
    figure: Figure, waveform: Columns, multipliers: Array, labels: list[str]
) -> None:
    """One period of each orbit, and its multipliers against the unit circle."""
    figure.set_size_inches(10, 4.2)
    time, plane = figure.subplots(1, 2, width_ratios=(1.7, 1))
    names = [name for name in waveform if name != "t"]
    for row, (label, colour) in enumerate(zip(labels, style.COLOURS, strict=False)):
        t = waveform["t"][row].copy()
        if t[-1] > 10 * t[-2]:  # the rest of a long cycle is all trough
            t[-1] = np.nan
        for name, line in zip(names, cycle(("-", "--"))):
            text = ", ".join(filter(None, (label, style.symbol(name))))
            time.plot(t, waveform[name][row], line, color=colour, label=text)
        plane.plot(multipliers[row].real, multipliers[row].imag, "o", color=colour, markersize=5)
    style.label(time, "time", "one period")
    style.legend(time)
    circle = np.exp(2j * np.pi * np.linspace(0, 1, 200))
    plane.plot(circle.real, circle.imag, color=style.GREY, linewidth=0.8, zorder=1)
    plane.set_aspect("equal", adjustable="datalim")
    style.label(plane, "real part", "imaginary part", "Largest nontrivial multipliers")
