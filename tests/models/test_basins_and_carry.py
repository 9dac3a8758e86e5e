import numpy as np
import pytest
from scipy.stats import binomtest
from support import ROOT, bcm, ring

import neurosc


def test_shares_and_intervals_follow_from_the_rows():
    config = ring({"seed": range(60), "beta": [0.8, 1.0]}, N=7, alpha=1.2, u0="random")
    result = neurosc.compare_theory(config)
    basins, K = result.basins, result.summary["wavenumber"][:, 1]
    assert list(basins["state"]) == ["rest", "static K=0", "wave K=1", "wave K=2", "wave K=3"]
    assert basins["count"].tolist() == [[60, 0, 0, 0, 0], [0, *np.bincount(K.astype(int))]]
    for count, share, low, high in zip(
        *(basins[name].ravel() for name in ("count", "share", "share_low", "share_high")),
        strict=True,
    ):
        interval = binomtest(count, 60).proportion_ci(method="wilson")
        assert (share, low, high) == pytest.approx((count / 60, *interval))
    assert (
        basins["predicted_share"][1] == (result.summary["wavenumber_averaging"][:, 1] == K).mean()
    )
    assert "Basins" in str(result)


def test_equal_patterns_are_selected_equally_often():
    basins = neurosc.sweep(
        bcm({"seed": range(200)}, eta=0.2, tau=1, patterns=[[1, 0], [0, 1]])
    ).basins
    assert list(basins["state"]) == ["fixed_point pattern 0", "fixed_point pattern 1"]
    assert basins["share_low"][0] < 0.5 < basins["share_high"][0]


def test_carry_shows_hysteresis():
    found = neurosc.sweep(ROOT / "configs/ring-hysteresis.yaml").summary
    assert found["beta"][0] == found["beta"][-1]
    assert (found["wavenumber"][0], found["wavenumber"][-1]) == (4, 3)


@pytest.mark.parametrize(
    ("make", "settings", "other"),
    [(ring, {"N": 5, "beta": 1, "u0": "random"}, "tau"), (bcm, {"tau": 1}, "d")],
)
def test_each_run_starts_where_the_last_one_ended(make, settings, other):
    sweep = {"alpha": [1.2, 1.3, 1.2], other: [1, 2]}
    result = neurosc.sweep(make(sweep, carry="alpha", t_end=7, traces=True, **settings))
    for name, final in result.final.items():
        np.testing.assert_allclose(result.traces[name][1:, :, 0], final[:-1], rtol=1e-15)
