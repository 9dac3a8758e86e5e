"""Finds the neighbours along an axis whose orbits differ, and lists what lies between them."""

import numpy as np

from neurosc.arrays import Array, Columns
from neurosc.config.experiment import Experiment
from neurosc.results.groups import Group, Variable


def brackets(experiment: Experiment, summary: Columns) -> tuple[Array, Columns]:
    """The row before each change; and, for those rows, the settings on the far side of it."""
    axis, points = experiment.continued_axis, experiment.points
    if axis is None:
        return np.arange(0), {}
    lines = experiment.lines(axis)
    if len(axis.members) == 1:
        lines = lines[:, np.argsort(axis.members[next(iter(axis.members))], kind="stable")]
    rows, line = lines.ravel(), np.arange(lines.size) // len(axis)
    found, stability = summary["found"][rows], summary["stability"][rows]
    absence = np.where(found, "", summary["reason"][rows])
    partner = np.full(len(points), -1)

    changes = np.flatnonzero((absence[:-1] != absence[1:]) & (line[:-1] == line[1:]))
    partner[rows[changes]] = rows[changes + 1]
    # A marginal multiplier is on neither side of 1, so the bracket reaches across it.
    clear = np.flatnonzero(~found | (stability == "stable") | (stability == "unstable"))
    near, far = clear[:-1], clear[1:]
    flips = found[near] & found[far] & (stability[near] != stability[far])
    flips &= line[near] == line[far]
    partner[rows[near[flips]]] = rows[far[flips]]
    return np.flatnonzero(partner >= 0), {name: points[name][partner] for name in axis.members}


def bifurcation_group(experiment: Experiment, rows: Array, ahead: Columns, found: Columns) -> Group:
    """`found` holds, for each kind, the share of the way from each row to the settings ahead."""
    kinds = np.array(list(found), object)
    shares = np.array([values[rows] for values in found.values()]).reshape(len(kinds), len(rows))
    kind, bracket = np.nonzero(np.isfinite(shares))
    order = np.lexsort((shares[kind, bracket], bracket))
    kind, bracket = kind[order], bracket[order]
    ends = {name: values[rows[bracket]] for name, values in ahead.items()}
    located = experiment.points.take(rows[bracket]).towards(ends, shares[kind, bracket])
    dims = ("bifurcation",)
    places = {f"at_{k}": Variable(dims, v, f"{k} there") for k, v in located.swept.items()}
    return Group({"kind": Variable(dims, kinds[kind], "What happens to the orbit")} | places)
