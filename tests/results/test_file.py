"""The HDF5 file, in neurosc and in other tools."""

import shutil
import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import psutil
import pytest
import xarray as xr
from support import ROOT, assert_identical, bcm, ring

import neurosc
from neurosc import compare_theory, orbits, simulate, sweep
from neurosc.results import hdf5
from neurosc.runner import collector

RING = {"N": 7, "alpha": 1, "beta": 1.5}
BRIEF = {"t_end": 5, "traces": True, "samples": 4}
FREE_AXES = {
    "1+1=": {"zip": {"tau": [1, 2], "u0": ["wave", "random"]}},
    "é [red] $é$": {"sobol": {"beta": [1, 2]}, "num": 3},
}
CASES = {
    "simulate ring": (simulate, ring(**RING, t_end=10)),
    "simulate bcm": (simulate, bcm(alpha=0.5, tau=1)),
    "one point": (sweep, ring(**RING)),
    "compare ring": (compare_theory, ring({"L": [1, 2], "beta": [0.9, 1.5]}, **RING)),
    "compare bcm": (compare_theory, bcm({"alpha": [0.1, 0.5, 1.5]}, tau=2)),
    "orbits": (orbits, ring({"beta": [0.9, 1.1]}, **RING, traces=True, samples=5)),
    "no bifurcation": (orbits, bcm(alpha=1.2, tau=1)),
    "basins": (compare_theory, ring({"seed": [0, 1]}, **RING, u0="random")),
    "words": (sweep, ring({"seed": [0, 1], "u0": ["wave", "random"]}, **RING, t_end=5)),
    "flags and auto": (
        sweep,
        bcm({"t_end": ["auto", 5], "multipliers": [True, False]}, eta=0.5, tau=1),
    ),
    "zip and sobol": (sweep, ring(FREE_AXES, **RING, **BRIEF)),
    "eta in a zip": (sweep, bcm({"x": {"zip": {"eta": [0.1, 0.2]}}}, tau=1, **BRIEF)),
    "swept N": (sweep, ring({"N": [5, 7], "beta": [1, 2]}, alpha=1, **BRIEF)),
    "carry": (sweep, bcm({"eta": [0.1, 0.2, 0.1]}, tau=1, carry="eta", **BRIEF)),
}


@pytest.mark.parametrize("case", CASES)
def test_every_reader_finds_the_same_numbers(case, command):
    compute, config = CASES[case]
    result = compute(config)
    compute(config, output="x.h5")
    assert_identical(result, neurosc.load("x.h5"))

    table = result.to_pandas()
    for engine in ("h5netcdf", "netcdf4"):
        with xr.open_dataset("x.h5", engine=engine) as dataset:
            pd.testing.assert_frame_equal(
                dataset.to_dataframe().reset_index(), table, check_exact=True
            )
        with xr.open_datatree("x.h5", engine=engine) as tree:
            for name, group in result.groups.items():
                for variable, item in group.variables.items():
                    stored = tree[name][variable]
                    assert (stored.dims, stored.long_name) == (item.dims, item.long_name)
                    np.testing.assert_array_equal(stored.values, group[variable])

    with h5py.File("x.h5") as file:
        assert (file.attrs["format_version"], file.attrs["model"]) == (2, config["model"])
        np.testing.assert_array_equal(file["period"], result.summary["period"])

    Path("again.yaml").write_text(command("show", "x.h5", "--config").stdout)
    assert_identical(result, compute("again.yaml"))


@pytest.mark.parametrize(
    "names", [{"(α, β)": "_(α, β)"}, {"-x": "__-x", "_-x": "_-x"}, {"e\u0301": "\u00e9"}]
)
def test_netcdf_can_save_any_axis_again(names):
    members = ({"eta": [0.1, 0.2]}, {"d": [1, 2, 3]})
    axes = {name: {"zip": member} for name, member in zip(names, members, strict=False)}
    result = sweep(bcm(axes, tau=1, **BRIEF), output="x.h5")
    assert result.summary.axes == neurosc.load("x.h5").summary.axes == tuple(names)
    for group in ("/", "traces"):
        with xr.open_dataset("x.h5", engine="netcdf4", group=group) as stored:
            for dataset in (stored, result.to_xarray(group)):
                dataset.to_netcdf("again.nc", engine="netcdf4")
                assert set(names.values()) <= set(xr.load_dataset("again.nc").dims)


def test_shorter_rings_are_padded_with_nan():
    result = sweep(CASES["swept N"][1], output="x.h5")
    assert result.to_xarray("traces")["u"].dims == ("N", "beta", "sample", "unit")
    for u in (result.final["u"], result.traces["u"]):
        assert np.isnan(u[0, ..., 5:]).all()
        assert np.isfinite(u[0, ..., :5]).all() and np.isfinite(u[1]).all()


def test_a_value_of_a_range_finds_its_row():
    sweep(bcm({"eta": {"start": 0.65, "stop": 0.8, "step": 0.05}}, tau=2, t_end=1), output="x.h5")
    with xr.open_dataset("x.h5") as dataset:
        assert dataset.sel(eta=0.7)["alpha"] == 1.4


def test_blocks_that_cut_across_the_axes_land_in_place(monkeypatch):
    config = ring({"beta": [1, 2, 3], "N": [5, 7], "tau": [1, 2, 3, 4, 5]}, alpha=1, **BRIEF)
    whole = sweep(config)
    monkeypatch.setattr(hdf5, "_BLOCK_WORDS", 7)
    for module in (hdf5, collector):
        monkeypatch.setattr(module, "BLOCK_NUMBERS", 7 * 28)
    assert_identical(sweep(config, output="x.h5"), whole)
    assert_identical(neurosc.load(neurosc.load("x.h5").save("copy.h5")), whole)


def test_traces_are_read_only_when_asked_for(command):
    simulate(ring(**RING, t_end=5, samples=300_000), output="x.h5")
    command("show", "x.h5")  # for its imports
    tracemalloc.start()
    try:
        command("show", "x.h5")
        traces = neurosc.load("x.h5").traces
        assert "u" in traces and tracemalloc.get_traced_memory()[1] < 1e6
        assert traces["u"].shape == (300_000, 7) and tracemalloc.get_traced_memory()[1] > 16e6
    finally:
        tracemalloc.stop()


SMALL, LARGE = ring(**RING, t_end=5), ring(**RING, t_end=5, samples=300_000)


@pytest.mark.parametrize("config", [SMALL, LARGE], ids=["small", "large"])
def test_a_live_result_holds_no_file_open(config, monkeypatch):
    results, path = [simulate(config, output="x.h5"), neurosc.load("x.h5")], Path("x.h5").resolve()
    monkeypatch.chdir("..")
    assert all(result.traces["t"][-1] == 5 for result in results)
    assert path not in [Path(file.path) for file in psutil.Process().open_files()]


def test_a_large_result_is_never_read_from_the_file_that_replaced_it():
    old = simulate(LARGE, output="x.h5")
    old.save("x.h5")  # the same result again is no other result
    t = old.traces["t"]
    simulate(LARGE, overrides={"beta": 2}, output="x.h5", overwrite=True)
    assert old.traces["t"] is t and old.summary["t_final"] == 5
    for use in (lambda: old.traces["u"], lambda: old.save("copy.h5")):
        with pytest.raises(neurosc.UsageError, match="has been replaced by another result"):
            use()
    assert not list(Path().glob("*copy*"))


def test_a_small_result_outlives_its_file():
    result = simulate(SMALL, output="x.h5")
    Path("x.h5").unlink()
    assert_identical(result, simulate(SMALL))


def _newer(path):
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 3


def _foreign(path):
    with h5py.File(path, "w") as file:
        file["x"], file.attrs["format_version"] = [1], 1


def _without(name):
    def remove(path):
        with h5py.File(path, "r+") as file:
            del (file if name in file else file.attrs)[name]

    return remove


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (_newer, "has format 3, and this neurosc reads up to 2. Upgrade"),
        (_foreign, "not a neurosc result"),
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), "truncated or damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:10]), "truncated or damaged"),
        (_without("final"), "truncated or damaged"),
        (_without("reason"), "truncated or damaged"),
        (_without("config"), "truncated or damaged"),
        (lambda path: path.write_text("model: ring"), "not an HDF5 file"),
        (lambda path: path.write_text(""), "not an HDF5 file"),
        (Path.unlink, "No such file"),
    ],
)
def test_a_file_that_cannot_be_used_gets_a_clear_message(command, spoil, message):
    spoil(Path(shutil.copy(ROOT / "tests/data/format-1/bcm.h5", "x.h5")))
    for reader in ("show", "plot"):
        assert message in command(reader, "x.h5", status=2).stderr


def test_what_a_user_adds_to_the_file_does_no_harm(command):
    before = command("show", shutil.copy(ROOT / "tests/data/format-1/bcm.h5", "x.h5")).stdout
    with h5py.File("x.h5", "r+") as file:
        file["mine"], file["notes/more"], file.attrs["who"] = [1, 2, 3], "words", ["a", "b"]
    assert command("show", "x.h5").stdout == before
