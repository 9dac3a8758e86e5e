"""Results that format 1 wrote. Every later version must open them, so never write them anew."""

import numpy as np
import pytest
from support import ROOT, assert_identical

import neurosc

FOLDER = ROOT / "tests/data/format-1"


def test_a_compared_ring_with_traces_and_basins():
    result = neurosc.load(FOLDER / "ring.h5")
    assert repr(result) == "<Result: compare-theory of ring over (N: 2, seed: 2)>"
    assert result.summary["period"][0].tolist() == [3.30681709561469, 5.362162375052833]
    assert result.summary["verdict"][1, 1] == "outside_validity"
    np.testing.assert_equal(result.final["u"][0, 0, 4:], [0.2336302674594451, np.nan, np.nan])
    assert result.traces["u"][1, 1, 2, 0] == 0.20076006535671997
    assert result.basins["state"].tolist() == ["wave K=1", "wave K=2"]
    assert result.basins["count"].tolist() == [[1, 1], [0, 2]]


def test_bcm_orbits_along_a_zip():
    result = neurosc.load(FOLDER / "bcm.h5")
    assert result.swept == ("alpha", "tau") and result.summary.axes == ("pair",)
    assert result.summary["found"].dtype == bool
    assert result.summary["found"].tolist() == [False, True]
    np.testing.assert_equal(result.summary["period"], [np.nan, 18.851555951134667])
    assert result.multipliers["real"][1, 0] == 0.10998504490369312
    assert result.waveform["theta"][1, 3] == 0.19510802076153216
    assert result.bifurcations["kind"].tolist() == ["hopf"]


@pytest.mark.parametrize(
    ("model", "compute", "arrays"), [("ring", neurosc.sweep, 49), ("bcm", neurosc.orbits, 24)]
)
def test_it_opens_whole_and_its_config_still_runs(command, tmp_path, model, compute, arrays):
    stored = neurosc.load(path := FOLDER / f"{model}.h5")
    assert sum(map(len, stored.groups.values())) == arrays
    assert_identical(neurosc.load(stored.save("copy.h5")), stored)
    assert "period" in command("show", path).stdout
    (tmp_path / "config.yaml").write_text(command("show", path, "--config").stdout)
    np.testing.assert_allclose(compute().summary["period"], stored.summary["period"], rtol=2e-6)
