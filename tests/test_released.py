"""A small part of the record of the last release. benchmarks/released.py runs all of it."""

import copy

import pytest
import record

CASES = {case["name"]: case for case in record.read()}
# The first case of each kind, and the quicker examples.
QUICK_EXAMPLES = ("ring-fig1", "ring-fig3", "ring-catalogue", "ring-hysteresis", "bcm-orbits")
CHOSEN = [name for name in CASES if name.endswith(" 0")]
CHOSEN += [f"example {name}" for name in QUICK_EXAMPLES]


@pytest.mark.parametrize("name", CHOSEN)
def test_the_released_results_still_hold(name):
    assert record.differences(CASES[name]) == []


@pytest.mark.parametrize(
    ("name", "place", "factor"),
    [
        ("example ring-fig1", ("columns", "period", 2), 1 + 4e-6),
        ("example ring-fig1", ("columns", "wavenumber", 2), 2),
        ("example bcm-orbits", ("bifurcations", 0, 1), 1 + 4e-6),
        ("ring noise 0", ("columns", "period"), 1.02),
        ("ring brief 0", ("final", 0, 0), 1.0001),
        ("bcm ode 0", ("columns", "slow_rate"), 1.0001),
    ],
)
def test_a_small_change_is_noticed(name, place, factor):
    holder = case = copy.deepcopy(CASES[name])
    for key in place[:-1]:
        holder = holder[key]
    holder[place[-1]] *= factor
    assert len(record.differences(case)) == 1
