import numpy as np
import oracle
import pytest
from support import RING, ring

import neurosc


def end(u0, t_end, **params):
    return neurosc.sweep(ring(u0=u0, t_end=t_end, tolerance=1e-13, measure=False, **params)).final[
        "u"
    ]


@pytest.mark.parametrize("case", RING["trajectories"])
def test_reference_trajectories(case):
    u = end(case["u0"], case["t_end"], **case["params"])
    np.testing.assert_allclose(u, case["u_end"], rtol=0, atol=1e-8)


@pytest.mark.parametrize("activation", ["tanh", "cubic", "linear"])
@pytest.mark.parametrize(
    ("N", "L"), [(3, 1), (4, 1), (13, 6), (47, 9), (48, 23), (49, 1), (131, 40)]
)
def test_any_size_and_reach_against_scipy(N, L, activation):
    u0 = np.random.default_rng(N).normal(0, 0.2, N)
    params = {"N": N, "L": L, "alpha": 1.1, "beta": 0.9, "tau": 2, "activation": activation}
    np.testing.assert_allclose(end(u0, 3, **params), oracle.ring_end(u0, 3, **params), atol=1e-9)


@pytest.mark.parametrize("N", [9, 50])
@pytest.mark.parametrize(
    "weights", [{-1: -1}, {-3: -0.5, -1: 1, 0: 0.2, 1: 1, 3: -0.5}, {8: 2, -8: 1}]
)
def test_any_weights_against_scipy(N, weights):
    u0 = np.random.default_rng(N).normal(0, 0.5, N)
    params = {"N": N, "weights": weights, "alpha": 0.7, "beta": 1.3}
    np.testing.assert_allclose(end(u0, 8, **params), oracle.ring_end(u0, 8, **params), atol=1e-9)


def test_starts():
    def start(**settings):
        config = ring(N=8, alpha=1, beta=0.5, t_end=1, samples=2, **settings)
        return neurosc.simulate(config).traces["u"][0]

    i = np.arange(8)
    assert start(K=3, amplitude0=2) == pytest.approx(2 * np.sin(2 * np.pi * 3 * i / 8))
    assert start(K=0) == pytest.approx(np.full(8, 0.1))
    assert start(K=4) == pytest.approx(0.1 * (-1.0) ** i)
    assert start(u0="random", amplitude0=1) == pytest.approx(100 * start(u0="random"))
    assert (start(u0="random", seed=1) != start(u0="random")).all()
    assert 0 < np.abs(start(jitter=1e-3) - start()).max() < 5e-3
