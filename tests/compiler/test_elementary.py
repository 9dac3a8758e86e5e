"""The compiled functions against mpmath, in units of the last place."""

import ctypes
import math
from functools import cache

import mpmath
import numpy as np
import pytest

from neurosc.compiler import elementary, machine
from neurosc.compiler.code import ADDRESS, WHOLE, Function, Pointer

WIDTH, COUNT = 4, 1500
CALL = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * 3)
# The oldest x86-64 has no fused multiply-add, and so rounds differently.
PROCESSORS = [machine.host()]
if machine.host().triple.startswith("x86_64"):
    PROCESSORS.append(machine.Processor(machine.host().triple, "x86-64", ""))


def compiled(name, processor, *arguments):
    code = Function("apply", ADDRESS, ADDRESS, WHOLE)
    source, target, count = Pointer(code.arguments[0]), *code.arguments[1:]
    with code.count_to(count / WIDTH) as i:
        operands = [(source + (count * k + i * WIDTH)).load(WIDTH) for k in range(len(arguments))]
        (Pointer(target) + i * WIDTH).store(elementary.FUNCTIONS[name](*operands))
    length = len(arguments[0])
    padded = np.pad(np.array(arguments, float), ((0, 0), (0, -length % WIDTH)))
    results = np.empty(padded.shape[1])
    address = machine.address_of(code.text(code.whole(0)), "apply", processor)
    CALL(address)(padded.ctypes.data, results.ctypes.data, len(results))
    return results[:length]


def errors_in_ulp(name, processor, *arguments):
    exact, errors = getattr(mpmath, name.replace("pow", "power")), []
    with mpmath.workprec(120):
        for found, *xs in zip(compiled(name, processor, *arguments), *arguments, strict=True):
            value = exact(*map(mpmath.mpf, xs))
            errors.append(float(abs(mpmath.mpf(found) - value) / math.ulp(float(value))))
    return np.array(errors)


@cache
def samples():
    rng = np.random.default_rng(0)

    def even(low, high):
        return rng.uniform(low, high, COUNT)

    def both_signs(*parts):
        return (x := np.concatenate(parts)) * rng.choice([-1, 1], len(x))

    small, positive = 10 ** even(-20, 0), np.r_[10 ** even(-323, 308), even(0.5, 2)]
    near_zeros = np.round(10 ** even(0, 8)) * (np.pi / 2)
    angles = both_signs(small, even(0, 7), 10 ** even(0, 8), near_zeros)
    hyperbolic = both_signs(small, even(0, 3), even(0, 710), even(709, 710.47))
    return {
        "exp": [np.r_[both_signs(small, even(0, 2)), even(-745, 709.78)]],
        "log": [np.r_[positive, 1 + both_signs(10 ** even(-15, -1))]],
        "sqrt": [positive],
        **{name: [angles] for name in ("sin", "cos", "tan")},
        **{name: [hyperbolic] for name in ("sinh", "cosh")},
        "tanh": [both_signs(small, even(0, 2), even(0, 25))],
        "atan": [both_signs(10 ** even(-20, 20), even(0, 4))],
        "pow": [np.r_[even(0, 4), 10 ** even(-30, 30)], np.r_[even(-10, 10), even(-10, 10)]],
    }


BOUNDS = {"exp": 1.5, "log": 1, "sqrt": 0.5, "sin": 2.5, "cos": 2.5, "tan": 4, "sinh": 2.5}
BOUNDS |= {"cosh": 2.5, "tanh": 4, "atan": 2.5, "pow": 2}


@pytest.mark.parametrize("processor", PROCESSORS, ids=lambda processor: processor.name)
@pytest.mark.parametrize("name", BOUNDS)
def test_error_in_ulp(name, processor):
    assert errors_in_ulp(name, processor, *samples()[name]).max() <= BOUNDS[name]


@pytest.mark.parametrize("processor", PROCESSORS, ids=lambda processor: processor.name)
def test_a_huge_power_errs_by_less_than_the_rounding_of_its_base_costs(processor):
    """That is abs(y)/2 ulp."""
    rng = np.random.default_rng(0)
    x = np.r_[rng.uniform(0.5, 2, COUNT), 10 ** rng.uniform(-300, 300, COUNT)]
    y = rng.uniform(-700, 700, len(x)) / np.log(x)
    assert (errors_in_ulp("pow", processor, x, y) <= 1.5 + np.abs(y) / 8).all()


EDGES = np.array([0, 5e-324, 1e-308, 1e-160, 0.5, 1, 2, 3, 711, 746, 1e300, np.inf, np.nan])
EDGES = np.r_[EDGES, -EDGES, 2.0**52 + 1, 2.0**51 + 0.5, np.finfo(float).max]


@pytest.mark.parametrize("name", [name for name in BOUNDS if name != "pow"])
def test_edge_values(name, quiet):
    x = EDGES
    if name in ("sin", "cos", "tan"):
        x = x[(np.abs(x) < 1e8) | ~np.isfinite(x)]
    np.testing.assert_allclose(compiled(name, machine.host(), x), getattr(np, name)(x), rtol=1e-15)


def test_edge_values_of_powers(quiet):
    x, y = (grid.ravel() for grid in np.meshgrid(EDGES, EDGES))
    # Zero has no sign in equations, and an infinite base is a failure already.
    kept = ~((x == 0) & np.signbit(x)) & (x != -np.inf)
    x, y = x[kept], y[kept]
    np.testing.assert_allclose(compiled("pow", machine.host(), x, y), x**y, rtol=1e-15)


@pytest.mark.parametrize("processor", PROCESSORS, ids=lambda processor: processor.name)
def test_huge_angles_err_by_no_more_than_their_own_rounding(processor):
    x = np.r_[np.geomspace(1e8, 3e15, 10_000), np.geomspace(3e15, 1e308, 10_000)]
    sine, cosine = (compiled(name, processor, x) for name in ("sin", "cos"))
    assert (np.abs(sine - np.sin(x)) <= np.spacing(x))[x < 3e15].all()
    assert np.abs(np.hypot(sine, cosine) - 1).max() < 1e-12
