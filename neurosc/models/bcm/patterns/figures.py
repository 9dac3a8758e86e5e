"""Figures of single runs with several patterns."""

import numpy as np
from matplotlib.figure import Figure

from neurosc import style
from neurosc.models.bcm.patterns.inputs import Inputs
from neurosc.models.traces import SingleRun

_TURNS_SHOWN, _PATTERNS_SHOWN = 25, 6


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

        final = inputs.responses(run.final["m"][0])[shown]
        names = [str(i) for i in shown]
        bars.bar(names, np.nan_to_num(final), color=style.COLOURS[: len(shown)])
        if run.compared and np.isfinite(run["response_selective"]):
            selective = np.where(shown == run["selected"], run["response_selective"], 0)
            bars.plot(names, selective, "_", color="black", markersize=22, label="selective state")
            style.legend(bars)
        style.label(bars, "pattern", "final response")
