"""A BCM neuron with several input patterns x_i, shown with probabilities p_i:

c_i = m·x_i,    m′ = η·Σ p_i·x_i·c_i·(c_i − θ),    τ·θ′ = Σ p_i·c_i² − θ
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from neurosc.arrays import Array, Columns, first_true
from neurosc.errors import UsageError
from neurosc.models.bcm import Bcm, start
from neurosc.models.bcm.patterns.inputs import THETA, WEIGHTS, Inputs
from neurosc.models.bcm.settings import QUANTITIES
from neurosc.models.bcm.theory import memory_step
from neurosc.models.interface import Quantity, Violation
from neurosc.models.orbits import Orbits
from neurosc.models.points import LIST, Points
from neurosc.models.verdict import judge, with_errors
from neurosc.numerics.runs import DEFAULT_TOLERANCE, Monitor, Runs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from neurosc.models.traces import SingleRun

_START = (0.05, 0.15)  # the range of the responses to the default start
_SUM_WITHIN = 1e-3  # of 1, for probabilities that were typed with a few digits
_MOST_ITERATIONS = 3e8  # where t_max is auto


class PatternBcm(Bcm):
    structure = ("rule", "presentation")
    bands = None

    def violations(self, points: Points) -> Iterator[Violation]:
        yield from self._rule_violations(points)
        x, p = np.array(points.common("patterns")), points.common("probabilities") or []
        rules = [
            ("alpha", points.given("alpha"), "With patterns, give eta in place of alpha."),
            ("patterns", not x.any(axis=1).all(), "A pattern of zeros teaches nothing. Remove it."),
            ("probabilities", len(p) not in (0, len(x)), "Give one for each pattern."),
            ("probabilities", p and abs(sum(p) - 1) > _SUM_WITHIN, "They must add up to 1."),
        ]
        if points["m0"][0] == LIST:
            wrong_length = len(points.common("m0")) != x.shape[1]
            rules += [("m0", wrong_length, "Give one number for each entry of a pattern.")]
        for name, broken, remedy in rules:
            yield Violation((name,), np.array([bool(broken)]), remedy)
        drawn = self.noisy(points) & ~self.discrete(points)
        yield Violation(("presentation", "rule"), drawn, "Drawing patterns needs an iterated rule.")

    def effects(self, points: Points) -> dict[str, tuple[Array, str]]:
        always, seeded = np.ones(1, bool), points.fixed.get("m0") == "auto" or "m0" in points.swept
        random = self.noisy(points) | (points["jitter"] > 0) | seeded
        return super().effects(points) | {
            "d": (~always, "a neuron without patterns"),
            "probabilities": (always, ""),
            "presentation": (always, ""),
            "seed": (random, "m0: auto, jitter or random presentation"),
        }

    def describe(self, points: Points) -> Columns:
        return {"eta": points["eta"]}

    def elements(self, points: Points) -> Array:
        return np.broadcast_to(len(points.common("patterns")[0]), len(points))

    def size(self, points: Points) -> Array:
        return self.elements(points) + WEIGHTS

    def noisy(self, points: Points) -> Array:
        return points["presentation"] == "random"

    def shortest_period(self, points: Points) -> Array:
        strength = points["tau"] * points["eta"] * Inputs.of(points).strongest
        return 2 * np.pi * points["tau"] / np.clip(strength, 1, 16)

    def neutral_directions(self, points: Points) -> Array:
        return np.pad(Inputs.of(points).unfelt, ((0, 0), (WEIGHTS, 0)))

    def start(self, points: Points, monitor: Monitor) -> Runs:
        from neurosc.models.bcm.patterns.dynamics import stepper

        inputs, rule, unit = Inputs.of(points), points.common("rule"), self.time_unit(points)
        slowest = np.maximum(points["tau"], 1 / (points["eta"] * inputs.weakest))
        t_max = np.clip(1e3 * slowest, 1e6 * points["tau"], 1e8 * points["tau"])
        if rule != "ode":
            t_max = np.ceil(np.minimum(t_max, _MOST_ITERATIONS))
        runs = Runs(
            stepper(rule, inputs),
            np.column_stack([points["eta"] * unit, memory_step(points), np.zeros(len(points))]),
            inputs.state(*self._initial(points, inputs)),
            points.or_else("t_end", points.or_else("t_max", t_max)) / unit,
            points.or_else("tolerance", DEFAULT_TOLERANCE / 100),
            monitor,
        )
        if self.noisy(points)[0]:
            runs.add_noise(0, 1, points.leg_seed())
        return runs

    def _initial(self, points: Points, inputs: Inputs) -> tuple[Array, Array]:
        synapses = inputs.x.shape[1]
        if points["m0"][0] == LIST:
            m = np.tile(points.common("m0"), (len(points), 1))
        else:
            seeds, which = np.unique(points["seed"], return_inverse=True)
            # The responses are drawn, and not the weights: weights of one sign would favour the
            # pattern that points their way.
            generators = map(np.random.default_rng, seeds)
            small = [inputs.weights_for(g.uniform(*_START, len(inputs.p))) for g in generators]
            m0 = points["m0"][:, None]
            m = np.where(np.isnan(m0), np.array(small)[which], m0)
        m = points.carried_or("m", m) + start.jitter(points, synapses)
        return m, start.threshold(points, (inputs.p * inputs.responses(m) ** 2).sum(axis=1))

    def unpack(self, points: Points, state: Array) -> Columns:
        return {"m": state[..., WEIGHTS:], "theta": state[..., THETA]}

    def measure(self, points: Points, runs: Runs, summary: Columns) -> None:
        from neurosc.models.bcm.patterns import drawn, measurement

        if self.noisy(points)[0]:
            drawn.measure(points, runs, summary)
        else:
            measurement.measure(points, runs, summary, self.time_unit(points))

    def compare(self, points: Points, summary: Columns, rtol: float, monitor: Monitor) -> Columns:
        from neurosc.models.bcm.patterns import theory

        selected, independent = summary["selected"], Inputs.of(points).independent
        why = "the slides have one input"
        if not independent:
            why += ", and these patterns are dependent"
        verdict = judge([], np.full(len(points), why, object))
        if not independent:
            return verdict
        rates = theory.linear_rates(points, selected)
        scale = np.hypot(rates["omega_linear"], rates["slow_rate_linear"])
        return (
            with_errors(theory.selective_state(points, selected), summary)
            | with_errors(rates, summary, scale)
            | theory.hopf_point(points, selected)
            | verdict
        )

    def orbits(self, points: Points, monitor: Monitor) -> Orbits:
        raise UsageError("orbits solves the cycle for one input d. With patterns, use sweep.")

    def state_names(self, summary: Columns) -> Array:
        chosen = np.array([f" pattern {k:.0f}" for k in summary["selected"]], object)
        return super().state_names(summary) + first_true((np.isfinite(summary["selected"]), chosen))

    def panels(self, summary: Columns) -> list[Quantity]:
        names = ("response", "selectivity", "theta_sd", "slow_rate", "period", "lyapunov_exponent")
        return [quantity for quantity in QUANTITIES if quantity.name in names]

    def draw(self, figure: Figure, runs: list[SingleRun]) -> None:
        from neurosc.models.bcm.patterns.figures import draw

        draw(figure, runs)
