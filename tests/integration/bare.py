"""Runs lines of equations on the compiler and the driver, with no config or model around them."""

import numpy as np

from neurosc.equations import syntax
from neurosc.equations.lowering import Meaning
from neurosc.equations.system import System
from neurosc.integration.runs import Runs, unmonitored
from neurosc.integration.stepper import Stepper


def meaning_of(text, **sizes):
    return Meaning(syntax.lines(text, "model.yaml", 1), sizes=sizes)


def stepper_of(text, *, iterated=False, **common):
    """The variables are in the order of their lines."""
    meaning = meaning_of(text, **{k: v for k, v in common.items() if np.ndim(v) == 0})
    names = [line.name for line in meaning.lines if line.kind == "rate"]
    variables, rates = (tuple(map(x.get, names)) for x in (meaning.values, meaning.rates))
    return Stepper(System(variables, rates, iterated), common)


def start(stepper, states, end, tolerance=1e-12, **params):
    states = np.atleast_2d(np.asarray(states, float))
    values = {k: np.broadcast_to(v, len(states)) for k, v in ({"seed": 0} | params).items()}
    return Runs(stepper, values, states, end, tolerance, unmonitored)


def run(stepper, states, end, tolerance=1e-12, **params):
    runs = start(stepper, states, end, tolerance, **params)
    runs.advance()
    return runs
