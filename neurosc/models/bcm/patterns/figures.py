"""Figures of single runs with several patterns."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from neurosc import style
from neurosc.arrays import Array
from neurosc.models.bcm.patterns.inputs import Inputs
from neurosc.models.traces import SingleRun

_TURNS_SHOWN, _PATTERNS_SHOWN = 25, 6
_IRREGULAR_SPAN = 1000  # in units of τ: some dozens of swings


def draw(figure: Figure, runs: list[SingleRun]) -> None:
    figure.set_size_inches(11, 0.8 + (3.4 if len(runs) == 1 else 2.5) * len(runs))
    grid = figure.subplots(len(runs), 2, width_ratios=(3, 1), squeeze=False)
    for run, (traces, bars) in zip(runs, grid, strict=True):
        inputs = Inputs.of(run.point)
        learning = 60 / (run.point.common("eta") * inputs.weakest) + _TURNS_SHOWN * run["period"]
        trace = run.opening(float(np.fmin(learning, run["t_final"])))
        kept = trace["theta"] < 1e6
        t, c = trace["t"][kept], inputs.responses(trace["m"][kept])
        shown = np.sort(np.argsort(-c.max(axis=0, initial=0), kind="stable")[:_PATTERNS_SHOWN])
        traces.plot(t, trace["theta"][kept], color=style.GREY, linewidth=0.8, label="threshold θ")
        for i, colour in zip(shown, style.COLOURS, strict=False):
            traces.plot(t, c[:, i], color=colour, linewidth=1.2, label=f"pattern {i}")
        unit = "iterations" if run.model.discrete(run.point)[0] else "time"
        style.label(traces, unit, "responses c, θ", run.label if len(runs) > 1 else "")
        style.legend(traces)
        _responses_reached(bars, run, inputs, shown)


def _responses_reached(axes: Any, run: SingleRun, inputs: Inputs, shown: Array) -> None:
    """Where the responses keep moving, the last ones are an accident, so a bar is their range."""
    if run["outcome"] == "diverged":
        axes.text(0.5, 0.5, "diverged", ha="center", va="center", transform=axes.transAxes)
        axes.set_axis_off()
        return
    names, colours = [str(i) for i in shown], style.COLOURS[: len(shown)]
    if span := _span_of_motion(run):
        c = inputs.responses(run.following(span)["m"])[:, shown]
        low, high = np.fmin.reduce(c), np.fmax.reduce(c)
        axes.use_sticky_edges = False  # else the lowest bar would seem to stand on the axis
        # The edge keeps a narrow range visible.
        axes.bar(names, high - low, bottom=low, color=colours, edgecolor=colours, linewidth=1)
        label = "range over the cycle" if run["outcome"] == "cycle" else "range of the response"
    else:
        axes.bar(names, inputs.responses(run.final["m"][0])[shown], color=colours)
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
        return float(np.ceil(min(_IRREGULAR_SPAN * run.point.common("tau"), run["t_final"])))
    return 0
