"""However a config is mangled, it runs or gets a clear error."""

import copy
from pathlib import Path

import numpy as np
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from support import bcm, ring

from neurosc import UsageError, api
from neurosc.config.examples import examples
from neurosc.config.validation import stored_experiment
from neurosc.models import MODELS

TINY = (
    ring({"beta": [1.5, 2], "x": {"zip": {"L": [1, 2]}}}, N=7, alpha=1, t_end=3),
    ring({"seed": {"start": 0, "stop": 1}}, N=5, alpha=1, beta=2, t_end=3, u0="random"),
    bcm({"eta": {"start": 0.1, "stop": 1, "num": 2, "scale": "log"}}, tau=1, t_end=3),
)
SETTINGS = [setting for model in MODELS.values() for setting in model.settings]
NAMES = sorted({setting.name for setting in SETTINGS} | {"x", "model", "sweep", "params"})
FORMS = ("start", "stop", "step", "num", "scale", "zip", "sobol", "<<")
WORDS = sorted({word for setting in SETTINGS for word in setting.words} | {"log", "none", "x"})

scalars = st.one_of(
    st.sampled_from([0, 1, 2, 3, -1, 0.5, 1e-12, 1e-320, 1e4, 1e12, 1e308, np.nan, np.inf]),
    st.sampled_from([*WORDS, None, True, False]),
    st.text(max_size=4),
)
keys = st.sampled_from([*NAMES, *FORMS]) | scalars
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)
commands = st.sampled_from(["simulate", "sweep", "compare-theory", "orbits"])


def mappings(node):
    if isinstance(node, dict):
        yield node
        for inner in node.values():
            yield from mappings(inner)


@st.composite
def mangled_structures(draw):
    config = copy.deepcopy(draw(st.sampled_from(TINY)))
    for _ in range(draw(st.integers(1, 2))):
        mapping = draw(st.sampled_from(list(mappings(config))))
        key = draw(st.sampled_from([*mapping, "x"]) | keys)
        if draw(st.booleans()):
            mapping[key] = draw(values)
        else:
            mapping.pop(key, None)
    return config


@st.composite
def mangled_texts(draw):
    texts = [*examples().values(), *map(yaml.dump, TINY)]
    text = draw(st.sampled_from(texts)).encode()
    for _ in range(draw(st.integers(1, 3))):
        at, cut = draw(st.integers(0, len(text))), draw(st.integers(0, 6))
        signs = st.sampled_from([bytes([sign]) for sign in b"[]{}:,&*!|>'\"#-?%\t\n\r .e0"])
        text = text[:at] + draw(signs | st.binary(max_size=3)) + text[at + cut :]
    return text


def is_tiny(experiment):
    """Quick to run, and on a kernel that other tests compile too."""
    points, model = experiment.points, experiment.model
    if model.name == "ring":
        usual = (points["activation"] == "tanh") & (points["N"] < 9) & (points["noise"] == 0)
        usual &= (points["beta"] * (abs(points["alpha"]) + 1) < 20) & (not points.given("weights"))
    elif points.given("patterns"):
        return False
    else:
        usual = (points["rule"] == "ode") & (model.describe(points)["alpha"] < 3)
        usual &= points["theta0"] < 9
        usual &= ~(abs(points["m0"] * points["d"]) > 9)
    short = (points["t_end"] / points["tau"] < 9) & ~points["lyapunov"] & ~(points["samples"] > 99)
    return len(points) < 9 and (usual & short).all()


def runs_or_is_refused(command, config, overrides=()):
    try:
        plan = api.plan(command, config, overrides)
        plan.check_size(on_disk=True)
    except UsageError as error:
        lines = str(error).split("\n")  # an indented one shows the place in an equation
        assert all(len(line) < 500 and line.isprintable() for line in lines)
        assert all(len(line) > 10 for line in lines if not line.startswith("    "))
        return
    experiment = plan.experiment
    assert stored_experiment(plan.config).to_yaml() == plan.config
    if command in ("simulate", "sweep") and not experiment.fixed["path"] and is_tiny(experiment):
        result = api.run(plan, workers=1)
        assert result.summary["outcome"].size == len(experiment)
        assert "outcome" in str(result)


@settings(max_examples=200)
@given(commands, mangled_structures())
def test_a_mangled_structure(command, config):
    Path("config.yaml").write_text(yaml.dump(config, sort_keys=False))
    runs_or_is_refused(command, config)
    runs_or_is_refused(command, "config.yaml")


@settings(max_examples=300)
@given(commands, mangled_texts())
def test_a_mangled_text(command, text):
    Path("config.yaml").write_bytes(text)
    runs_or_is_refused(command, "config.yaml")


@settings(max_examples=200)
@given(commands, st.sampled_from(TINY), st.data())
def test_any_override(command, config, data):
    names = st.sampled_from([setting.name for setting in MODELS[config["model"]].settings])
    overrides = st.lists(st.tuples(names, values, st.just("--set")), min_size=1, max_size=2)
    runs_or_is_refused(command, config, data.draw(overrides))
