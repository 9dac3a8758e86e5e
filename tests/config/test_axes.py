"""Sweep axes, and what --set does to them."""

import numpy as np
import pytest
import yaml
from support import bcm, ring

from neurosc import ConfigError
from neurosc.config.validation import stored_experiment

BASE = {"N": 7, "alpha": 1, "beta": 1.5}


def swept(text):
    return ring(yaml.load(text, yaml.BaseLoader), **BASE)


def grid(experiment):
    return {name: values.tolist() for name, values in experiment.points.swept.items()}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("beta: [2, 1.01, 1.1]", [2, 1.01, 1.1]),
        ("params.BETA: 3", [3]),
        ("beta: {start: 0.65, stop: 0.8, step: 0.05}", [0.65, 0.7, 0.75, 0.8]),
        ("beta: {start: 1, stop: 1.35, step: 0.1}", [1, 1.1, 1.2, 1.3]),
        ("alpha: {start: 0.3, stop: -0.3, step: -0.3}", [0.3, 0, -0.3]),
        ("L: {start: 1, stop: 3}", [1, 2, 3]),
        ("beta: {start: 0.1, stop: 0.4, num: 4}", [0.1, 0.2, 0.3, 0.4]),
        ("tau: {start: 1e-5, stop: 1e-2, num: 4, scale: LOG}", [1e-5, 1e-4, 1e-3, 1e-2]),
        ("N: {start: 4, stop: 64, num: 5, scale: log}", [4, 8, 16, 32, 64]),
        ("activation: [Linear, tanh]", ["linear", "tanh"]),
        ("multipliers: [true, no]", [True, False]),
    ],
)
def test_an_axis_has_exactly_the_values_that_one_would_type(planned, text, values):
    assert list(grid(planned(swept(text))).values()) == [values]


def test_axes_combine_in_the_order_written_and_a_zip_is_one_axis(planned):
    experiment = planned(swept("{L: [1, 2], x: {zip: {beta: [3, 3], tau: {start: 5, stop: 6}}}}"))
    assert [axis.name for axis in experiment.axes] == ["L", "x"]
    assert grid(experiment) == {"L": [1, 1, 2, 2], "beta": [3] * 4, "tau": [5, 6, 5, 6]}


def test_sobol_samples_fill_the_box_evenly(planned):
    text = "draw: {sobol: {alpha: [1, 2], beta: [0.5, 2.5], N: [5, 8]}, num: 64}"
    points = planned(swept(text)).points
    cells, *_ = np.histogram2d(points["alpha"], points["beta"], 8, [[1, 2], [0.5, 2.5]])
    assert (cells == 1).all()
    assert np.bincount(points["N"]).tolist() == [0] * 5 + [16] * 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("beta: {start: 1, stop: 2, step: 0}", "Write a positive step"),
        ("beta: {start: 2, stop: 1, step: 0.1}", "Write a negative step"),
        ("beta: {start: 1, stop: 2, step: 1, num: 2}", "step or num"),
        ("beta: {start: 1, stop: 2, num: 1}", "both ends"),
        ("beta: {start: 1, stop: 2, steps: 1}", "Did you mean step"),
        ("beta: {start: 1, stop: 2, scale: log}", "along with num"),
        ("beta: []", "empty"),
        ("beta: [1, 2, 1.0]", "1.0 comes more than once"),
        ("alpha: {start: -1, stop: 1, num: 3, scale: log}", "cannot touch or cross 0"),
        ("alpha: {start: 0, stop: 1, num: 3, scale: log}", "cannot touch or cross 0"),
        ("L: {start: 1, stop: 2, num: 3}", "includes 1.5"),
        ("x: {zip: {alpha: [1, 2], beta: [1]}}", "alpha has 2, beta has 1"),
        ("x: {sobol: {beta: [1, 2], num: 4}}", "needs num beside sobol"),
        ("x: {sobol: {beta: [2, 1]}, num: 4}", r"\[lowest, highest\]"),
        ("{beta: [1], x: {zip: {beta: [2]}}}", "already on another axis"),
        ("samples: [10, 20]", "cannot be swept"),
        ("a/b: {zip: {beta: [1]}}", "without a slash"),
        *(
            (f"{name}: {{zip: {{beta: [1]}}}}", "name is taken")
            for name in ("tau", "Period", "final", "sample", "unit", "u", "t")
        ),
        ("L: {start: 1, stop: 7}", r"at L = 4, N = 7 \(and at 3 more of the 7 points\)"),
    ],
)
def test_a_bad_axis_is_refused(planned, text, message):
    with pytest.raises(ConfigError, match=message):
        planned(swept(text))


def test_carry_allows_repeats_along_its_own_axis_only(planned):
    config = swept("beta: [1, 2, 1]")
    assert grid(planned(config, "carry=beta")) == {"beta": [1, 2, 1]}
    with pytest.raises(ConfigError, match="more than once"):
        planned(config, "L=[1, 2]", "carry=L")
    with pytest.raises(ConfigError, match="not a swept axis"):
        planned(swept("beta: [1, 2]"), "carry=L")


@pytest.mark.parametrize(
    ("assignments", "expected"),
    [
        (["beta=3"], {"L": [1, 2]}),
        (["params.Beta=[4]"], {"beta": [4, 4], "L": [1, 2]}),
        (["L=1", "beta=1", "tau={start: 1, stop: 2}"], {"tau": [1, 2]}),
        (["L=1", "beta=[5, 6]", "beta=2"], {}),
        (["L=1", "beta=1", "u0=[wave, random]"], {"u0": ["wave", "random"]}),
        (["L=1", "beta=1", "u0=[1, 2, 3, 4, 5, 6, 7]", "weights={1: -1}"], {}),
    ],
)
def test_set_pins_with_a_scalar_and_sweeps_with_a_list(planned, assignments, expected):
    assert grid(planned(swept("{beta: [1, 2], L: [1, 2]}"), *assignments)) == expected


def test_set_takes_one_member_out_of_a_zip(planned):
    experiment = planned(swept("x: {zip: {alpha: [1, 2], beta: [3, 4]}}"), "beta=9")
    assert grid(experiment) == {"alpha": [1, 2]} and experiment.fixed["beta"] == 9


def test_alpha_and_eta_displace_each_other(planned):
    fixed = planned(bcm(eta=0.1, tau=2), "alpha=0.5").fixed
    assert (fixed["eta"], fixed["alpha"]) == (None, 0.5)
    assert planned(bcm({"alpha": [1, 2]}, eta=0.1, tau=2)).fixed["eta"] is None
    assert grid(planned(bcm({"alpha": [1, 2]}, tau=2), "eta=[3]")) == {"eta": [3]}


def test_a_list_of_weights_is_an_axis_unless_there_are_patterns(planned):
    assert grid(planned(bcm(eta=0.1, tau=2), "m0=[1, 2]")) == {"m0": [1, 2]}
    for order in (1, -1):
        assignments = ["patterns=[[1, 0], [0, 1]]", "m0=[1, 2]"][::order]
        assert planned(bcm(eta=0.1, tau=2), *assignments).fixed["m0"] == [1, 2]


def test_simulate_takes_the_plain_value_or_else_the_first(planned, caplog):
    experiment = planned(swept("{beta: [3, 4], L: [2, 1]}"), command="simulate")
    assert (len(experiment), experiment.fixed["beta"], experiment.fixed["L"]) == (1, 1.5, 2)
    assert len(caplog.messages) == 1 and "beta = 1.5, L = 2" in caplog.text


def test_the_stored_config_has_the_same_points(planned):
    text = """
    tau: {start: 0.1, stop: 7, num: 5, scale: log}
    t_end: [auto, 1e-7]
    "null": {zip: {L: [1, 2], u0: [wave, random]}}
    é: {sobol: {beta: [1, 2]}, num: 3}
    """
    experiment = planned(swept(text))
    again = stored_experiment(experiment.to_yaml())
    assert again.fixed == experiment.fixed
    np.testing.assert_equal(again.points.swept, experiment.points.swept)
