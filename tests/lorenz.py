"""A third model, written outside the package: x′ = 10(y − x), y′ = x(ρ − z) − y, z′ = xy − 8z/3."""

import math

import numpy as np

from neurosc.models import declarations
from neurosc.models.declarations import Column, Range, Setting
from neurosc.models.interface import LYAPUNOV, Model, Quantity
from neurosc.numerics.lanes import full, inlined, load, store
from neurosc.numerics.runs import DEFAULT_TOLERANCE, Runs
from neurosc.numerics.taylor import ORDER, Integrator, System, product_term

WIDTH = 4
TERM = 2 * WIDTH  # k times the k-th coefficient, for the integrator; then the coefficient itself
ROW = (ORDER + 1) * TERM
X, Y, Z = range(WIDTH, 3 * ROW, ROW)


@inlined
def expand(state, series, parameters, scratch, shape):
    rho, zero = load(parameters, 0, WIDTH), full(0.0, WIDTH)
    x, y, z = load(state, 0, WIDTH), load(state, WIDTH, WIDTH), load(state, 2 * WIDTH, WIDTH)
    scale = 1.0 + abs(x) + abs(y) + abs(z)
    first = next_to_last = last = zero
    for k in range(ORDER + 1):
        next_to_last, last = last, (abs(x) + abs(y) + abs(z)) / scale
        if k == 1:
            first = last
        for at, value in ((X, x), (Y, y), (Z, z)):
            store(series, at + k * TERM - WIDTH, value)
            store(series, at + k * TERM, value / max(k, 1))
        x, y, z = x / max(k, 1), y / max(k, 1), z / max(k, 1)
        xz, xy = (
            product_term(zero, series, X, Z, TERM, k),
            product_term(zero, series, X, Y, TERM, k),
        )
        x, y, z = 10 * (y - x), rho * x - xz - y, xy - 8 / 3 * z
    return zero + 1.0, zero + math.inf, first, next_to_last, last


class Lorenz(Model):
    name, title = "lorenz", "Lorenz"
    settings = (
        Setting("rho", "params", "Drive", numbers=Range(0, 1e3)),
        *declarations.SHARED_SETTINGS,
    )
    variables = (Column("xyz", "State"),)
    columns = (
        declarations.OUTCOME,
        declarations.PERIOD,
        Column("height", "z at rest"),
        *declarations.SHARED_COLUMNS,
    )
    quantities = (Quantity("height", "z at rest"), LYAPUNOV)

    def size(self, points):
        return np.full(len(points), 3)

    def time_unit(self, points):
        return np.ones(len(points))

    def shortest_period(self, points):
        return np.full(len(points), 0.7)

    def start(self, points, monitor):
        system = System(self.name, expand, WIDTH, points=WIDTH, slots=2, section=(1.0, 0.0))
        return Runs(
            Integrator(system, size=3, shape=(), scratch=0),
            parameters=points["rho"][:, None],
            state=np.ones((len(points), 3)),
            end=points.or_else("t_end", 200),
            tolerance=points.or_else("tolerance", DEFAULT_TOLERANCE),
            monitor=monitor,
        )

    def unpack(self, points, state):
        return {"xyz": state}

    def measure(self, points, runs, summary):
        runs.advance(until=runs.table.end / 2)
        halfway = runs.state.copy()
        runs.advance()
        resting = np.abs(runs.state - halfway).max(axis=1) < 1e-7
        summary["outcome"][:] = np.where(resting, "fixed_point", "unsettled")
        summary["height"][resting] = runs.state[resting, 2]

    def draw(self, figure, runs):
        for axes, run in zip(figure.subplots(1, len(runs), squeeze=False)[0], runs, strict=True):
            axes.plot(*run.whole()["xyz"][:, ::2].T, linewidth=0.3)
