"""What the Python functions say to an argument of the wrong kind."""

from pathlib import Path

import numpy as np
import pytest
from support import bcm

import neurosc

CONFIG = bcm({"alpha": [0.5, 0.6]}, tau=1, t_end=1)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("progress", 3),
        ("progress", lambda done: None),
        ("output", 3),
        ("output", "a\0.h5"),
        ("overrides", [1]),
        ("overrides", {1: 2}),
        ("rtol", "a"),
        ("rtol", None),
        ("overwrite", "no"),
        ("plot", "x.png"),
        ("scheduler", 8786),
        *(("workers", count) for count in (0, 1.5, "2")),
        ("config", None),
        ("config", [CONFIG]),
        ("beta", 1.5),
    ],
)
def test_a_bad_keyword_is_refused_by_name(name, value):
    with pytest.raises(neurosc.UsageError, match=rf"^{name} (must be|is not a keyword)"):
        neurosc.compare_theory(**{"config": CONFIG, "output": "x.h5", name: value})
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "use",
    [
        lambda result: neurosc.load(None),
        lambda result: result.save(3),
        lambda result: result.save("x.h5", overwrite="no"),
        lambda result: result.plot(3),
        lambda result: result.plot(y=3),
        lambda result: result.plot(at=[1]),
        lambda result: result.to_xarray("traces"),
    ],
)
def test_so_is_a_bad_argument_about_a_result(use):
    with pytest.raises(neurosc.UsageError, match="must be"):
        use(neurosc.sweep(CONFIG))


def test_none_is_the_default_and_numpy_values_do():
    neurosc.sweep(CONFIG, overrides=None, progress=None, output=None, plot=None)
    neurosc.compare_theory(CONFIG, rtol=np.float32(0.1), overwrite=np.True_, progress=print)
