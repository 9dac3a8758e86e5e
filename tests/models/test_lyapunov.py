import pytest
from support import bcm, ring, row

import neurosc


def run(config):
    config.setdefault("run", {})["lyapunov"] = True
    return row(neurosc.sweep(config))


@pytest.mark.parametrize(
    ("config", "real_part"),
    [
        (ring(N=7, alpha=1, beta=0.8, tau=2), -0.1),
        (bcm(alpha=0.5, tau=4), -0.25 / 4),
        (bcm(alpha=0.05, tau=1), (0.05 - 1 + (0.05**2 - 0.3 + 1) ** 0.5) / 2),
    ],
)
def test_at_a_fixed_point_it_is_the_leading_real_part(config, real_part):
    found = run(config)
    assert abs(found["lyapunov_exponent"] - real_part) <= found["lyapunov_uncertainty"] < 1e-9


@pytest.mark.parametrize(
    ("config", "outcome", "second"),
    [
        (ring(N=10, alpha=1.2, beta=1), "wave", -0.055384),
        (bcm(alpha=1.2, tau=1), "cycle", -0.234189),
        (ring(N=11, L=2, K=3, alpha=1.2, beta=1.1 / 1.2, jitter=1e-3), "mixed", 0),
    ],
)
def test_the_second_tells_a_cycle_from_a_torus(config, outcome, second):
    """The first is that along the flow. The cycles' values are from differences of scipy's runs."""
    found = run(config)
    assert found["outcome"] == outcome
    assert sorted([found["lyapunov_exponent"], found["lyapunov_second"]]) == pytest.approx(
        [second, 0], abs=1e-5
    )
