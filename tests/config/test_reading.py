"""Configs as people type and save them, and what they are told about their mistakes."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from support import bcm, ring

import neurosc
from neurosc.config.validation import load_experiment

RING = "model: ring\nparams:\n  N: 15\n  alpha: 1\n  beta: 1.1\n"


def loaded(text, name="config.yaml"):
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
    return load_experiment(name, (), "sweep")


def refusal(text):
    with pytest.raises(neurosc.ConfigError) as caught:
        loaded(text)
    return str(caught.value)


@pytest.mark.parametrize(
    ("model", "name", "text", "value"),
    [
        (bcm, "eta", "1e-3", 0.001),
        (ring, "t_end", "5e6", 5e6),
        (ring, "t_end", "5_000_000", 5e6),
        (ring, "alpha", "-.5", -0.5),
        (ring, "alpha", "−0.5", -0.5),
        (ring, "alpha", "–0.5", -0.5),
        (ring, "alpha", "—1e‑3", -0.001),
        (ring, "beta", '"1.1"', 1.1),
        (ring, "N", "1e3", 1000),
        (ring, "N", "15.0", 15),
        (ring, "N", "010", 10),
        (ring, "activation", "Cubic", "cubic"),
        (ring, "lyapunov", "Yes", True),
    ],
)
def test_a_value_is_read_as_meant_in_a_file_and_after_set(planned, model, name, text, value):
    base = {"eta": 1, "tau": 1} if model is bcm else {"N": 7, "alpha": 1, "beta": 2}
    written = yaml.dump(model(**base | {name: "HERE"})).replace("HERE", text)
    for experiment in (loaded(written), planned(model(**base), f"{name}={text}")):
        assert experiment.fixed[name] == value
        assert type(experiment.fixed[name]) is type(value)


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("L: 1:2:7", "{start: 1, stop: 7, step: 2}"),
        ("tau: 1,5", "1.5"),
        ("tau: linspace(1, 2, 5)", "{start: 1, stop: 2, num: 5}"),
        ("tau: np.arange(1, 8, 2)", "{start: 1, stop: 7, step: 2}"),
        ("tau: np.logspace(-3, 0, 4)", "scale: log"),
        ("L: 1..7", "{start: 1, stop: 7, step: 2}"),
        ("tau: 1-3", "to subtract, 1 - 5"),
        ("tau: yes", "a number from 1e-12 to 1e12"),
        ("tau: .nan", "a number from"),
        ("tau: nan", "a number from"),
        ("tau: .inf", "a number from"),
        ("tau: 0", "a number from"),
        ("L: 1.5", "a whole number"),
        ("tau: [1, 2]", "under sweep"),
        ("activation: relu", "tanh, cubic or linear"),
    ],
)
def test_a_bad_value_gets_file_line_key_value_and_remedy(line, remedy):
    message = refusal(f"{RING}  {line}\n")
    assert message.startswith(f"config.yaml:6: {line} is not")
    assert remedy in message


@pytest.mark.parametrize(
    "text",
    [
        "Model: RING\nParams: {n: 15, ALPHA: 1, Beta: 1.1}",
        "model: ring\nparams: {N: 15, α: 1, 𝛽: 1.1, τ: 1}",
        RING + "sweep:\ninitial:\n",
        "model: ring\nparams: {N: 15, alpha: &one 1, beta: 1.1, tau: *one}",
        "model: ring\nparams: {<<: [{N: 15, beta: 3}, {N: 9, alpha: 1}], beta: 1.1}",
        "usual: &usual {N: 15, alpha: 1}\nmodel: ring\nparams: {<<: *usual, beta: 1.1}",
        f"---\n{RING}...\n",
        RING.replace("\n", "\r\n"),
        ("# Réglé à la main\n" + RING).encode("utf-8-sig"),
        ("# Réglé à la main\n" + RING).encode("utf-16"),
    ],
)
def test_other_spellings_give_the_same_experiment(text):
    assert loaded(text, "essai n° 2.yaml").to_yaml() == loaded(RING).to_yaml()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RING + "  beta: 2", "config.yaml:6: beta: given twice, here and at line 5"),
        (RING + "  Beta: 2", "config.yaml:6: Beta: given twice, here and at line 5"),
        (RING + "  β: 2", "config.yaml:6: β: given twice, here and at line 5"),
        (RING + "  η: 1", "η: belongs to model: bcm"),
        (RING + "params: {L: 1}", "config.yaml:6: params: given twice, here and at line 2"),
        (RING + "sweep:\n L:\n  start: 1\n  start: 2", "on lines 8 and 9"),
        (RING + "  bta: 1.1", "Did you mean beta?"),
        (RING + "  K: 1", "K: is under params. Move it under initial."),
        (RING + "  eta: 1", "eta: belongs to model: bcm"),
        (RING + "L: 1", "L: is a setting. Move it under params"),
        (RING + "swep: &unused {L: [1]}", "Did you mean sweep?"),
        ("model: rng", "Did you mean ring?"),
        ("params: {N: 3}", "model: missing"),
        ("model: ring\nparams: {N: 7, alpha: 1, beta: 1,5}", "decimal comma"),
        ("model: bcm\nparams: {tau: 1}", "eta or alpha: missing"),
        ("model: bcm\nparams: {tau: 1, eta: 1, alpha: 1}", "Keep one of them"),
        (RING.replace("  ", "\t"), "not tabs"),
        (RING.replace("params:", "params:\xa0"), "no-break spaces"),
        (f"```yaml\n{RING}```", "backticks"),
        (RING + 'output: {path: "C:\\Users\\x.h5"}', "single quotes"),
        (RING + "  tau:1\n", "a space after each colon"),
        (f"{RING}---\n{RING}", "a second config"),
        ("", "is empty"),
        ("- model: ring", "a config is a mapping"),
        (("# Réglé\n" + RING).encode("latin-1"), "Save it as UTF-8"),
        (b"\x89HDF\r\n\x1a\n", "is an HDF5 file"),
    ],
)
def test_a_mistake_gets_one_clear_line(text, message):
    said = refusal(text)
    assert message in said
    assert said.startswith("config.yaml") and "\n" not in said


def test_greek_letters_name_settings_everywhere(planned):
    greek = planned({"model": "bcm", "sweep": {"η": [1, 2, 1]}}, "τ=2", "θ₀=3", "carry=η")
    assert (greek.carried_axis.name, greek.fixed["tau"], greek.fixed["theta0"]) == ("eta", 2, 3)
    free = planned(ring({"β": {"zip": {"L": [1, 2]}}, "beta": [1, 2]}, N=7, alpha=1))
    assert [axis.name for axis in free.axes] == ["β", "beta"]


@pytest.mark.parametrize(
    "text",
    [
        RING + "sweep: {alpha: [0,5, 1,2]}",
        RING + "sweep: {alpha: [–0,5, 1, 1,5e1]}",
        RING + "sweep: {alpha: [0,05]}",
        RING + "sweep: {alpha: [0,5; 1,2]}",
        RING + "sweep: {alpha: {start: 1,1, stop: 2}}",
        RING + "sweep: {alpha: {start: 1,5, stop: 2,5, step: 0,125}}",
        RING + "sweep: {x: {zip: {alpha: [0,5, 1,2]}}}",
        RING + "sweep: {x: {sobol: {alpha: [0,5, 1]}, num: 4}}",
        RING + "  weights: {1: 0,5, -1: 1}",
        RING + "initial: {u0: [0,5, 1,2]}",
        "model: bcm\nparams: {eta: 1, tau: 1, patterns: [[0,5, 1], [1, 0,5]]}",
    ],
    ids=lambda text: text[-30:],
)
def test_a_decimal_comma_is_named(text):
    said = refusal(text)
    assert "decimal comma" in said and "\n" not in said


@pytest.mark.parametrize(
    "line",
    [
        "sweep: {alpha: [0,5,1,2]}",
        "sweep: {alpha: [1,2,3, 4,5]}",
        "sweep: {alpha: [0.5, 1,2]}",
        "sweep: {alpha: [1,-2, 3,4]}",
        "sweep: {L: [1,2, 3,4]}",
        "sweep: {alpha: {start: 1,stop: 2}}",
        "  weights: {1: -1,2: 1}",
    ],
)
def test_other_commas_need_no_space(line):
    assert loaded(RING + line).to_yaml() == loaded(RING + line.replace(",", ", ")).to_yaml()


def test_nor_do_those_of_patterns():
    text = "model: bcm\nparams: {eta: 1, tau: 1, patterns: [[1,0], [0,1]]}"
    assert loaded(text).fixed["patterns"] == [[1, 0], [0, 1]]


def test_a_folder_is_no_config():
    with pytest.raises(neurosc.ConfigError, match="is a folder"):
        neurosc.sweep(".")


def test_every_mistake_is_listed_at_once():
    said = refusal("model: ring\nparams:\n  N: 10.5\n  bta: 1\n  alpha: x\nsweep:\n  L: []")
    assert [line.split(": ")[:2] for line in said.splitlines()] == [
        ["config.yaml:3", "N"],
        ["config.yaml:4", "bta"],
        ["config.yaml:5", "alpha"],
        ["config.yaml:7", "L"],
        ["config.yaml", "beta"],
    ]


def test_an_idle_setting_gets_one_line(caplog):
    loaded(RING + "initial: {u0: random, K: 2}")
    assert caplog.messages == ["config.yaml:6: K has no effect here; it needs u0: wave."]


def test_a_setting_that_matters_somewhere_gets_none(caplog):
    loaded(RING + "initial: {K: 2}\nsweep: {u0: [random, wave]}")
    assert caplog.messages == []


def test_a_dict_may_hold_numpy_values_tuples_and_ranges():
    sweep = {"L": range(1, 3), "beta": np.array([1.5, 2.0]), "tau": (1, 2)}
    given = load_experiment(ring(sweep, N=np.int64(15), alpha=np.float32(1)), (), "sweep")
    written = loaded(RING + "sweep: {L: [1, 2], beta: [1.5, 2], tau: [1, 2]}")
    assert given.to_yaml() == written.to_yaml()


@pytest.mark.parametrize("value", [True, np.nan, np.inf, 1j, None, b"1", 10**400])
def test_a_dict_is_checked_like_a_file(value):
    with pytest.raises(neurosc.ConfigError, match="beta"):
        neurosc.sweep(ring(N=7, alpha=1, beta=value))


_DOUBLING = "".join(f", &a{i + 1} [*a{i}, *a{i}]" for i in range(90))
_MERGING = f"a: &a {{{', '.join(f'k{i}: 1' for i in range(1000))}}}\nb: {{<<: [{'*a, ' * 200}]}}"


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (RING + "sweep: {beta: {start: 1, stop: 2, num: 1e12}}", "limit of 10,000,000"),
        (RING + "sweep: {beta: {start: 1, stop: 2, step: 1e-300}}", "limit of 10,000,000"),
        (RING + "sweep: {x: {sobol: {beta: [1, 2]}, num: 1e12}}", "limit of 10,000,000"),
        (RING + "sweep: {beta: &r {start: 1, stop: 9999}, tau: *r}", "limit of 10,000,000"),
        (RING.replace("15", "1e9"), "to 1e6"),
        (RING.replace("15", "1e6") + "sweep: {beta: {start: 1, stop: 999}}", "500,000,000"),
        (RING + "run: {t_end: 1e14}", "limit is 1e+09"),
        (RING + "#" * 10_000_000, "limit of 10 MB"),
        ("a: " + "{a: " * 100_000, "limit of 20 levels"),
        ("[" * 10_000, "limit of 20 levels"),
        (RING + f"sweep: {{tau: [&a0 [1]{_DOUBLING}]}}", "List single values"),
        (_MERGING, "limit of 100,000 keys"),
    ],
    ids=lambda text: text[-30:],
)
def test_a_limit_is_named(text, limit):
    said = refusal(text)
    assert limit in said and len(said) < 200


@pytest.mark.parametrize(
    ("N", "samples", "output", "limit"),
    [
        (1000, 1e6, "x.h5", "One trace .* limit is 200,000,000"),
        (100, 1e6, None, "limit in memory is 1,000,000,000"),
        (100, 1e6, "x.h5", "limit is the .* GB that are free"),
    ],
)
def test_traces_that_cannot_fit_are_refused_before_computing(N, samples, output, limit):
    sweep = {"beta": {"start": 1, "stop": 2, "num": 400_000}}
    config = ring(sweep, N=N, alpha=1, traces=True, samples=samples)
    with pytest.raises(neurosc.UsageError, match=limit):
        neurosc.sweep(config, output=output)
    assert not list(Path().iterdir())
