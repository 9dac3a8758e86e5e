from pathlib import Path

import numpy as np
import pytest
from support import bcm, ring

import neurosc

RING = {"N": 7, "alpha": 1.2}


def texts(figure):
    return {text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text"))}


@pytest.fixture(scope="module")
def grid():
    return neurosc.compare_theory(ring({"beta": [0.9, 1.0, 1.1], "K": [1, 2]}, **RING))


def test_simulation_is_points_and_theory_is_lines(grid):
    axes = grid.plot(value="period", at={"K": 2}).axes[0]
    points, theory = axes.lines[:2]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("β", "period")
    assert (points.get_linestyle(), theory.get_linestyle()) == ("None", "-")
    np.testing.assert_array_equal(
        points.get_xydata().T, [[0.9, 1, 1.1], grid.summary["period"][:, 1]]
    )
    np.testing.assert_array_equal(theory.get_ydata(), grid.summary["period_averaging"][:, 1])


def test_a_map_puts_each_value_in_its_cell():
    result = neurosc.sweep(ring({"beta": [1.1, 0.9, 1.0], "K": [1, 2]}, **RING))
    cells = result.plot(x="beta", y="K", value="period").axes[0].collections[0].get_array()
    np.testing.assert_array_equal(cells, result.summary["period"][[1, 2, 0]].T)


def test_unstable_orbits_are_dashed():
    result = neurosc.orbits(ring({"alpha": [2.5, 2.7, 3, 3.2]}, N=10, beta=0.5))
    lines = result.plot(value="period").axes[0].lines
    drawn = {line.get_linestyle(): line.get_xydata() for line in lines[:2]}
    for style, span in (("-", [2.5, 2.85]), ("--", [2.85, 3.2])):
        assert drawn[style][np.isfinite(drawn[style][:, 1])][[0, -1], 0] == pytest.approx(span)


@pytest.mark.parametrize(
    ("compute", "config", "label"),
    [
        (neurosc.simulate, ring(beta=0.5, **RING), "mode amplitude"),
        (neurosc.simulate, ring(beta=1, amplitude0=0, **RING), "mode amplitude"),
        (neurosc.simulate, ring(beta=1, noise=0.05, t_end=200, **RING), "unit"),
        (neurosc.simulate, ring(N=5, alpha=-1, beta=1, activation="cubic", amplitude0=9), "unit"),
        (neurosc.simulate, bcm(alpha=5, tau=1), "response c"),
        (neurosc.simulate, bcm(alpha=2.5, tau=1), "|c|"),
        (neurosc.orbits, bcm(alpha=3, tau=1), "one period"),
        (neurosc.orbits, ring(beta=0.5, **RING), "one period"),
        (neurosc.sweep, ring({"beta": [1, 2]}, t_end=1, measure=False, **RING), "β"),
        (neurosc.sweep, ring({"N": [5, 6]}, alpha=1.2, beta=1, traces=True), "N = 6"),
        (neurosc.sweep, ring({"seed": range(9)}, beta=1, u0="random", **RING), "state reached"),
        (
            neurosc.sweep,
            bcm({"p": {"sobol": {"eta": [0.1, 1], "d": [1, 2]}, "num": 9}}, tau=1),
            "d",
        ),
        (neurosc.sweep, bcm({"rule": ["ode", "simultaneous"]}, alpha=0.5, tau=9), "simultaneous"),
    ],
)
def test_every_kind_of_result_has_a_figure(compute, config, label):
    assert label in texts(compute(config).plot("figure.png"))


@pytest.mark.parametrize(
    ("suffix", "magic"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_plot_writes_each_format_and_replaces_only_its_own(grid, command, suffix, magic):
    grid.save("grid.h5")
    figure = Path(f"figure.{suffix}")
    for _ in range(2):
        command("plot", "grid.h5", "-o", figure, "--value", "amplitude", "--at", "k=1")
    assert figure.read_bytes().startswith(magic)
    figure.write_text("mine")
    command("plot", "grid.h5", "-o", figure, status=2)
    assert figure.read_text() == "mine"


@pytest.mark.parametrize(
    ("view", "message"),
    [
        ({"value": "perod"}, "Did you mean period"),
        ({"at": {"beta": 7}}, "Its values are 0.9, 1, 1.1"),
        ({"x": "K", "y": "K"}, "only one of"),
        ({"path": "figure.jpg"}, ".png, .svg or .pdf"),
    ],
)
def test_a_view_that_cannot_be_drawn(grid, view, message):
    with pytest.raises(neurosc.UsageError, match=message):
        grid.plot(**view)


def test_an_axis_name_stays_text():
    result = neurosc.sweep(bcm({"$x^$": {"zip": {"alpha": [0.1, 0.2]}}}, tau=1))
    assert r"\$x^\$" in texts(result.plot("figure.png", x="$x^$"))
