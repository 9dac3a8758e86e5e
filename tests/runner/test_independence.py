"""A point's numbers depend on its own settings alone."""

from pathlib import Path

import numpy as np
import pytest
from support import assert_identical, bcm, ring

import neurosc
from neurosc.runner import batches, collector

BETAS = {"start": 0.8, "stop": 2, "num": 20}
TRACED = {"traces": True, "samples": 5}
NOISY = {"alpha": 1, "beta": 1.5, "noise": 0.1, "t_end": 30}
SWEEPS = {
    "ring": ring({"N": [5, 7], "beta": BETAS}, alpha=1, u0="random", **TRACED),
    "noise": ring({"N": [5, 7], "seed": list(range(8))}, **NOISY, **TRACED),
    "bcm": bcm({"tau": [1, 3], "alpha": BETAS}, t_end=60, **TRACED),
    "carry": ring({"L": [1, 2], "beta": [1.5, 2, 3, 2]}, N=7, alpha=1, carry="beta", **TRACED),
}
RUNS = [*((neurosc.compare_theory, name) for name in SWEEPS), (neurosc.orbits, "ring")]


@pytest.mark.parametrize(("compute", "name"), [run for run in RUNS if run[1] != "carry"])
def test_alone_or_in_a_sweep(compute, name):
    together = compute(SWEEPS[name])
    for index in ((0, 0), (0, -1), (1, 6)):
        axes = zip(together.swept, index, strict=True)
        alone = compute(SWEEPS[name], overrides={k: together.summary[k][i] for k, i in axes})
        for group in ("/", "final", "traces"):
            for variable, values in alone.groups[group].items():
                if variable not in ("point", *together.swept):
                    expected = np.ravel(together.groups[group][variable][index])
                    if variable == "u":  # without its padding
                        expected = expected.reshape(-1, 7)[:, : values.shape[-1]].ravel()
                    np.testing.assert_array_equal(values.ravel(), expected, err_msg=variable)


@pytest.mark.parametrize(("compute", "name"), RUNS)
def test_under_any_number_of_workers(compute, name):
    assert_identical(compute(SWEEPS[name], workers=1), compute(SWEEPS[name], workers=np.int64(5)))


def test_a_noisy_run_in_a_full_batch_or_a_small_one():
    config = ring({"seed": list(range(16))}, N=7, **NOISY)
    assert_identical(neurosc.sweep(config, workers=1), neurosc.sweep(config, workers=4))


@pytest.mark.parametrize(("compute", "name"), RUNS)
def test_interrupted_after_every_batch(compute, name, monkeypatch):
    whole, save, saved = compute(SWEEPS[name]), collector.save_piece, []

    def save_and_stop(folder, task, rows, outputs):
        save(folder, task, rows, outputs)
        saved.extend((task, row) for row in rows)
        raise KeyboardInterrupt

    monkeypatch.setattr(collector, "save_piece", save_and_stop)
    interruptions = 0
    while not Path("x.h5").exists():
        try:
            compute(SWEEPS[name], output="x.h5", workers=1 + interruptions % 3)
        except KeyboardInterrupt:
            interruptions += 1
        assert len(set(saved)) == len(saved), "a finished point was computed again"
    assert interruptions >= 4
    assert_identical(neurosc.load("x.h5"), whole)


def test_a_slow_batch_is_cut_smaller_with_the_same_result(monkeypatch):
    config = bcm({"alpha": {"start": 0.1, "stop": 0.9, "num": 300}}, tau=1)
    whole, give_back, given = neurosc.sweep(config), batches.Batches.give_back, []
    monkeypatch.setattr(batches, "_PATIENCE", 0)
    monkeypatch.setattr(batches, "_SHORTEST", 1e6)  # so that batches grow however slow the machine
    monkeypatch.setattr(batches, "_LONGEST", 1e7)
    monkeypatch.setattr(batches.Batches, "give_back", lambda *a: given.append(give_back(*a)))
    assert_identical(neurosc.sweep(config, output="x.h5", workers=1), whole)
    assert given


def test_a_point_that_overflows_is_a_finding():
    summary = neurosc.sweep(bcm({"alpha": [0.5, 1e6, 0.6]}, tau=1, m0=2)).summary
    assert summary["outcome"][1] == "diverged" != summary["outcome"][2]
    assert "at t = " in summary["reason"][1] and np.isnan(summary["period"][1])
