import numpy as np
import oracle
import pytest
from support import ring, row

import neurosc

HAT, ONE_WAY = {-3: -0.5, -1: 1, 1: 1, 3: -0.5}, {-1: -1}


@pytest.mark.parametrize("compute", [neurosc.compare_theory, neurosc.orbits])
def test_the_papers_ring_is_a_special_case(compute):
    settings = {"N": 9, "K": 2, "alpha": 1.2, "beta": 1}
    general, special = (
        row(compute(ring(weights={1: -1, -1: 1}, **settings))),
        row(compute(ring(**settings))),
    )
    for name in special.keys() - {"t_final", "uncertainty"}:
        assert general[name] == pytest.approx(special[name], abs=1e-7, nan_ok=True), name


@pytest.mark.parametrize(
    ("N", "weights", "above"), [(12, HAT, "fixed_point"), (9, ONE_WAY, "wave")]
)
def test_activity_starts_at_the_predicted_gain_and_mode(N, weights, above):
    eigenvalues = np.fft.fft(oracle.weight_matrix(N, 1, weights=weights)[:, 0]).real[: N // 2 + 1]
    onset, K = 1 / eigenvalues.max(), eigenvalues.argmax()
    config = ring({"beta": [0.995 * onset, 1.005 * onset]}, N=N, K=K, alpha=1, weights=weights)
    found = neurosc.compare_theory(config).summary
    assert found["beta_onset"] == pytest.approx(onset)
    assert list(found["wavenumber_onset"]) == [K, K]
    assert list(found["outcome"]) == ["fixed_point", above]
    assert found["amplitude"][0] == 0
    assert found["amplitude"][1] == pytest.approx(found["amplitude_averaging"][1], rel=0.01)


def test_a_one_way_ring_has_the_predicted_wave():
    found = row(
        neurosc.compare_theory(ring(N=9, alpha=1, beta=0.517, weights=ONE_WAY, u0="random"))
    )
    assert (found["verdict"], found["wavenumber"], found["wavenumber_averaging"]) == (
        "agrees",
        4,
        4,
    )
    assert found["period"] == pytest.approx(found["period_exact"], rel=1e-6)


def test_a_mode_that_grows_late_is_born_unstable_as_predicted():
    config = ring(N=9, K=3, alpha=1, beta=1.005 / 1.5, weights=ONE_WAY)
    exact, found = (
        row(neurosc.orbits(config)),
        row(neurosc.compare_theory(config | {"run": {"t_end": 20}})),
    )
    assert exact["stability"] == "unstable"
    assert np.log(found["floquet_averaging"]) == pytest.approx(np.log(exact["floquet"]), rel=0.01)
