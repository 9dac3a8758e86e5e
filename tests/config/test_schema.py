import json
import re

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML
from support import ROOT

from neurosc.config.examples import examples


@pytest.fixture
def accepts(command):
    schema = json.loads(command("schema").stdout)
    Draft7Validator.check_schema(schema)

    def is_valid(text):
        # Editors read YAML 1.2, in which 1e-3 is a number and 5_000 is not. ruamel takes both.
        text = re.sub(r"\b\d+(_\d+)+\b", r'"\g<0>"', text)
        return Draft7Validator(schema).is_valid(YAML(typ="safe").load(text))

    return is_valid


def test_every_example_fits(accepts):
    assert [name for name, text in examples().items() if not accepts(text)] == []
    assert accepts("model: ring\nsweep: {draw: {sobol: {alpha: [1, 2]}, num: 8}}")


def test_every_config_in_the_docs_fits(accepts):
    pages = "".join(
        page.read_text("utf-8") for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
    )
    blocks = re.findall(r"^```yaml\n(.*?)^```", pages, re.M | re.S)
    configs = [block for block in blocks if re.search("^model:", block, re.M)]
    assert configs and [config for config in configs if not accepts(config)] == []


@pytest.mark.parametrize(
    "text",
    [
        "model: ring\nrun: {t_end: 5_000, seed: 010, lyapunov: yes}",
        "model: ring\nsweep: {beta: {start: 1, stop: 2_000, num: 1_000}, alpha: [–1, '2']}",
        "model: ring\nparams: {beta: 1.01/alpha, weights: {1: -w, -1: 1}, w: 2}",
        "model: bcm\nparams: {patterns: stimuli.csv}\noutput: {observe: [phi]}",
        "model: custom\nequations: dv/dt = I - v\ninitial: {v: 1}\nsweep: {I: [1, 2]}",
        "Model: RING\nParams: {n: 15, α: 1, Activation: Cubic}",
        "model: bcm\ninitial: {θ₀: 1}\nsweep: {η: {Start: 1, Stop: 2, num: 3, scale: LOG}}",
    ],
)
def test_other_spellings_that_run_fit(accepts, text):
    assert accepts(text)


@pytest.mark.parametrize(
    "mistake",
    [
        "params: {bta: 1}",
        "params: {eta: 1}",
        "params: {K: 1}",
        "params: {N: 10.5}",
        "params: {activation: relu}",
        "params: {beta: 1_x}",
        "params: {Beta: -1}",
        "sweep: {beta: {start: 1}}",
        "sweep: {bta: [1, 2]}",
        "sweep: {beta: {start: 1, stp: 2}}",
        "parameters: {}",
    ],
)
def test_mistakes_are_marked(accepts, mistake):
    assert not accepts(f"model: ring\n{mistake}")
