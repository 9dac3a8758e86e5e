"""Short ways to write configs and to compare results."""

import json
from pathlib import Path

import numpy as np

from neurosc.models import MODELS

ROOT = Path(__file__).parent.parent
RING, BCM = (json.loads((ROOT / f"tests/data/{name}.json").read_text()) for name in ("ring", "bcm"))


def config(model, sweep=None, **settings):
    """Each setting goes to its own section."""
    sections = {setting.name: setting.section for setting in MODELS[model].settings}
    document = {"model": model, "sweep": sweep}
    for name, value in settings.items():
        document.setdefault(sections[name], {})[name] = value
    return document


def ring(sweep=None, **settings):
    return config("ring", sweep, **settings)


def bcm(sweep=None, **settings):
    return config("bcm", sweep, **settings)


def row(result):
    """The summary of a result with one point."""
    return {name: values.item() for name, values in result.summary.table().items()}


def assert_identical(first, second):
    """Bit for bit, in every group."""
    assert first.groups.keys() == second.groups.keys()
    for name, group in first.groups.items():
        assert list(group) == list(second.groups[name])
        for variable, values in group.items():
            np.testing.assert_array_equal(values, second.groups[name][variable], err_msg=variable)


def wave_settings(wave):
    """Of a reference wave."""
    return {name: wave[name] for name in ("N", "L", "K", "alpha", "beta", "tau")}


def bcm_settings(case):
    """Of a reference case."""
    rule = {"rule": case["order"], "decay": case["decay"]} if "order" in case else {}
    return {name: case[name] for name in ("eta", "tau", "d")} | rule


def custom(equations, **sections):
    return {"model": "custom", "equations": equations, **sections}
