"""Figures of single runs with several patterns."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from neurosc import style
from neurosc.arrays import Array, Columns
from neurosc.models.bcm import theory
from neurosc.models.bcm.inputs import Inputs
from neurosc.models.traces import SingleRun

_TURNS_SHOWN, _PATTERNS_SHOWN = 25, 6
_IRREGULAR_SPAN = 1000  # in units of τ: some dozens of swings


def draw(figure: Figure, runs: list[SingleRun]) -> None:
    figure.set_size_inches(11, 0.8 + (3.4 if len(runs) == 1 else 2.5) * len(runs))
    grid = figure.subplots(len(runs), 2, width_ratios=(3, 1), squeeze=False)
    for run, (traces, bars) in zip(runs, grid, strict=True):
        learning = 60 / (theory.eta(run.point)[0] * Inputs.of(run.point).weakest)
        trace = run.opening(float(np.fmin(learning + _TURNS_SHOWN * run["period"], run["t_final"])))
        c, theta = _responses(run, trace)
        kept = theta < 1e6
        t, c = trace["t"][kept], c[kept]
        shown = np.sort(np.argsort(-c.max(axis=0, initial=0), kind="stable")[:_PATTERNS_SHOWN])
        traces.plot(t, theta[kept], color=style.GREY, linewidth=0.8, label="threshold θ")
        for i, colour in zip(shown, style.COLOURS, strict=False):
            traces.plot(t, c[:, i], color=colour, linewidth=1.2, label=f"pattern {i}")
        unit = "iterations" if run.model.discrete(run.point)[0] else "time"
        style.label(traces, unit, "responses c, θ", run.label if len(runs) > 1 else "")
        style.legend(traces)
        _responses_reached(bars, run, shown)


def _responses(run: SingleRun, trace: Columns) -> tuple[Array, Array]:
    """c by sample and pattern, and θ."""
    variables, t = {name: trace[name][None] for name in run.final}, trace["t"][None]
    values = run.model.dynamics(run.point).named(["c", "theta"], variables, t)
    return values["c"].reshape(t.size, -1), values["theta"].reshape(t.size, -1).mean(axis=1)


def _responses_reached(axes: Any, run: SingleRun, shown: Array) -> None:
    """Where the responses keep moving, the last ones are an accident, so a bar is their range."""
    if run["outcome"] == "diverged":
        axes.text(0.5, 0.5, "diverged", ha="center", va="center", transform=axes.transAxes)
        axes.set_axis_off()
        return
    names, colours = [str(i) for i in shown], style.COLOURS[: len(shown)]
    if span := _span_of_motion(run):
        c = _responses(run, run.following(span))[0][:, shown]
        low, high = np.fmin.reduce(c), np.fmax.reduce(c)
        axes.use_sticky_edges = False  # else the lowest bar would seem to stand on the axis
        # The edge keeps a narrow range visible.
        axes.bar(names, high - low, bottom=low, color=colours, edgecolor=colours, linewidth=1)
        label = "range over the cycle" if run["outcome"] == "cycle" else "range of the response"
    else:
        c, _ = _responses(run, run.final | {"t": run.summary["t_final"]})
        axes.bar(names, c[0, shown], color=colours)
        label = "final response"
    if run.compared and np.isfinite(run["response_selective"]):
        selective = np.where(shown == run["selected"], run["response_selective"], 0)
        axes.plot(names, selective, "_", color="black", markersize=22, label="selective state")
        style.legend(axes)
    style.label(axes, "pattern", label)


def _span_of_motion(run: SingleRun) -> float:
    """A time in which the responses go through their range; 0 if they do not oscillate."""
    if np.isfinite(run["period"]):
        return float(np.ceil(run["period"]) if run.model.discrete(run.point)[0] else run["period"])
    if run["outcome"] == "mixed" or run.model.noisy(run.point)[0]:
        return float(np.ceil(np.fmin(_IRREGULAR_SPAN * run.point["tau"][0], run["t_final"])))
    return 0
