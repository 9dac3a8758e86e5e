import numpy as np
import oracle
import pytest
from support import BCM, ROOT, bcm, row

import neurosc


@pytest.mark.parametrize("case", BCM["cycle"]["cases"])
def test_reference_cycles(case):
    found = row(neurosc.orbits(bcm(alpha=case["a"], tau=3, d=2)))
    assert (found["found"], found["stability"]) == (True, "stable")
    assert found["c_max"] == pytest.approx(case["c_max"], rel=1e-8)
    assert found["ln_period"] - np.log(3) == pytest.approx(
        case["ln_period_over_tau"], abs=1e-6, rel=1e-12
    )
    assert found["ln_c_min"] == pytest.approx(case["ln_c_min"], abs=1e-6, rel=1e-12)
    assert found["period"] / 3 == pytest.approx(case["period_over_tau"] or np.nan, nan_ok=True)
    assert found["c_min"] == pytest.approx(case["c_min"] or np.nan, abs=0, rel=1e-6, nan_ok=True)


def test_waveform_and_multiplier_against_scipy():
    result, rate = neurosc.orbits(bcm(alpha=1.1, tau=2)), oracle.bcm_rate(0.55, 2)
    t, start = result.waveform["t"], np.array([result.final["m"], result.final["theta"]])
    exact = oracle.solve(rate, start, t[-1], t_eval=t).y
    np.testing.assert_allclose([result.waveform["m"], result.waveform["theta"]], exact, atol=1e-9)
    np.testing.assert_allclose(exact[:, -1], start, atol=1e-9)
    monodromy = oracle.jacobian(lambda y: oracle.solve(rate, y, t[-1]).y[:, -1], start)
    floquet = np.abs(np.linalg.eigvals(monodromy)).min()
    assert row(result)["floquet"] == pytest.approx(floquet, rel=1e-6)
    assert row(neurosc.sweep(bcm(alpha=1.1, tau=2)))["floquet"] == pytest.approx(floquet, rel=1e-5)


def test_the_branch_is_born_and_ends():
    result = neurosc.orbits(
        ROOT / "configs/bcm-orbits.yaml", overrides={"eta": [0.2, 0.5, 1.1], "d": 2}
    )
    assert list(result.summary["found"]) == [False, True, False]
    assert [reason.partition(":")[0] for reason in result.summary["reason"]] == [
        "below onset",
        "",
        "past blow-up",
    ]
    assert list(result.bifurcations["kind"]) == ["hopf", "blow_up"]
    assert result.bifurcations["at_eta"] == pytest.approx([0.25, 1])
