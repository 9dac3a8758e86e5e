"""Picks the figure that suits a result, titles it, and saves it."""

import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from neurosc.arrays import states
from neurosc.config.experiment import Experiment
from neurosc.config.validation import stored_experiment
from neurosc.errors import UsageError
from neurosc.models.interface import Quantity
from neurosc.models.traces import SingleRun
from neurosc.results.curves import draw_curves
from neurosc.results.destination import (
    FIGURE_MARK,
    is_figure_of,
    refuse_to_replace,
    replacing,
    writing,
)
from neurosc.results.groups import Group
from neurosc.results.hdf5 import SUMMARY
from neurosc.results.maps import draw_maps
from neurosc.results.panels import settings_text, words_of
from neurosc.results.view import MOST_CURVES, View, choose_view

_MARK_FIELD = {".png": "Description", ".svg": "Description", ".pdf": "Subject"}
_SMALL_TRACES = 50_000_000  # numbers; from larger ones, a run is computed again and not read


def draw(
    groups: dict[str, Group],
    config: str,
    x: str | None,
    y: str | None,
    value: str | None,
    at: Mapping[str, Any],
) -> Figure:
    experiment = stored_experiment(config)
    view = choose_view(experiment, groups[SUMMARY], x, y, value, at)
    figure, model = Figure(layout="constrained"), experiment.model
    words = [name for name in ("outcome", "verdict") if name in view.table]
    uniform = [name for name in words if len(set(words_of(view.table, name).ravel())) == 1]
    gallery = "traces" in groups and view.rows.size <= MOST_CURVES and not (x or y or value)
    with np.errstate(all="ignore"):
        if view.form == "run" or gallery:
            model.draw(
                figure, [_single_run(experiment, groups, view, row) for row in view.rows.ravel()]
            )
        else:
            quantities = _quantities(
                experiment, view, [name for name in words if name not in uniform]
            )
            (draw_curves if view.form == "curves" else draw_maps)(
                figure, view, quantities, model.bands
            )
    settings = {
        setting.name: experiment.fixed[setting.name]
        for setting in model.settings
        if setting.section == "params"
        and isinstance(experiment.fixed.get(setting.name), str | int | float)
    }
    idle = [
        name for name, (matters, _) in model.effects(experiment.points).items() if not matters.any()
    ]
    settings = {name: v for name, v in settings.items() if name not in idle} | view.fixed
    findings = ", ".join(words_of(view.table, name)[0, 0].replace("_", " ") for name in uniform)
    title = f"{model.title}: {settings_text(settings)}" + f" — {findings}" * bool(findings)
    figure.suptitle(textwrap.fill(title, int(10 * figure.get_figwidth())), fontsize="large")
    return figure


def _quantities(experiment: Experiment, view: View, words: list[str]) -> list[Quantity]:
    declared = experiment.model.quantities
    if view.value:
        return [
            next((q for q in declared if q.name == view.value), Quantity(view.value, view.value))
        ]
    chosen = experiment.model.panels(view.table)
    drawable = [
        q
        for q in chosen
        if any(
            np.isfinite(view.table.get(n, np.nan)).any() for n in ([q.name] if q.name else q.beside)
        )
    ]
    if not any(quantity.name for quantity in drawable):
        words = words or ["outcome"]
    return drawable + [Quantity(name, name) for name in words]


def _single_run(
    experiment: Experiment, groups: dict[str, Group], view: View, row: int
) -> SingleRun:
    index, point = (
        np.unravel_index(row, experiment.shape or 1)[: len(experiment.shape)],
        experiment.points.take(np.array([row])),
    )
    summary = {name: values[view.rows == row] for name, values in view.table.items()}
    label = settings_text(
        {name: values[0] for name, values in point.swept.items() if name not in view.fixed}
    )
    if len(set(states(view.table).ravel())) > 1:
        label += f"\n{states(summary)[0].replace('_', ' ')}"
    final = {name: np.asarray(values[index])[None] for name, values in groups["final"].items()}
    traces, stored = groups.get("traces"), None
    if (
        traces
        and max(np.prod(item.values.shape) for item in traces.variables.values()) < _SMALL_TRACES
    ):
        stored = {name: values[index] for name, values in traces.items()}
    return SingleRun(experiment.model, point, label, summary, final, stored)


def save_figure(figure: Figure, path: Path, digest: str, overwrite: bool) -> None:
    path = path.expanduser()
    suffix = path.suffix.lower()
    if suffix not in _MARK_FIELD:
        raise UsageError(f"A figure's name ends in .png, .svg or .pdf, and {path} does not.")
    with writing(path):
        if path.exists() and not (overwrite or is_figure_of(path, digest)):
            raise refuse_to_replace(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, path.parent) as file, np.errstate(all="ignore"):
            metadata = {_MARK_FIELD[suffix]: FIGURE_MARK.format(digest)}
            figure.savefig(file, format=suffix[1:], dpi=150, metadata=metadata)
