from pathlib import Path

import oracle
import pytest
from lorenz import Lorenz
from support import config, row

import neurosc
from neurosc.models import MODELS


@pytest.fixture(autouse=True)
def one_more_line_in_the_table(monkeypatch):
    monkeypatch.setitem(MODELS, "lorenz", Lorenz())


def test_it_is_swept_stored_shown_and_drawn(command):
    Path("config.yaml").write_text("model: lorenz\nsweep: {rho: [0.5, 2, 10, 28]}")
    assert "fixed_point" in command("sweep", "-o", "lorenz.h5").stdout
    found = neurosc.load("lorenz.h5").summary
    assert list(found["outcome"]) == ["fixed_point"] * 3 + ["unsettled"]
    assert found["height"][:3] == pytest.approx([0, 1, 9], abs=1e-7)
    assert Path("lorenz.png").stat().st_size > 10_000
    assert "no theory" in command("compare-theory", status=2).stderr


def test_its_trajectory_against_scipy():
    def rate(t, state):
        x, y, z = state
        return [10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z]

    result = neurosc.simulate(config("lorenz", rho=28, t_end=5))
    assert result.final["xyz"] == pytest.approx(oracle.solve(rate, [1, 1, 1], 5).y[:, -1], abs=1e-7)
    assert len(result.plot().axes) == 1


def test_chaos_has_its_known_lyapunov_exponent():
    found = row(neurosc.sweep(config("lorenz", rho=28, lyapunov=True)))
    assert abs(found["lyapunov_exponent"] - 0.9056) < found["lyapunov_uncertainty"] < 0.9056 / 2
