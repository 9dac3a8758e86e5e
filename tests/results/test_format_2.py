"""A result that format 2 wrote. Every later version must open it, so never write it anew."""

import numpy as np
from support import ROOT, assert_identical

import neurosc

PATH = ROOT / "tests/data/format-2/custom.h5"


def test_own_equations_with_an_array_from_a_file(command, tmp_path):
    result = neurosc.load(PATH)
    assert sum(map(len, result.groups.values())) == 21
    assert result.equations.endswith("E = sum(x[i]**2 for i in range(N))\n")
    assert result.experiment.files["W"].numbers.tolist() == [[1, -2], [2, 1]]
    assert result.summary["attractor"].tolist() == ["fixed_point", "periodic"]
    np.testing.assert_equal(result.summary["period"], [np.nan, 3.1982120286909237])
    assert result.traces["E"][1, 2] == 2.286540319343474
    assert_identical(neurosc.load(result.save("copy.h5")), result)
    command("plot", PATH, "-o", "figure.png")
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")
