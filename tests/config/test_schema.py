import json

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

from neurosc.config.examples import examples


@pytest.fixture
def accepts(command):
    schema = json.loads(command("schema").stdout)
    Draft7Validator.check_schema(schema)
    # Editors read YAML 1.2, in which 1e-3 is a number.
    return lambda text: Draft7Validator(schema).is_valid(YAML(typ="safe").load(text))


def test_every_example_fits(accepts):
    assert [name for name, text in examples().items() if not accepts(text)] == []
    assert accepts("model: ring\nsweep: {draw: {sobol: {alpha: [1, 2]}, num: 8}}")


@pytest.mark.parametrize(
    "mistake",
    [
        "params: {bta: 1}",
        "params: {eta: 1}",
        "params: {K: 1}",
        "params: {N: 10.5}",
        "params: {activation: relu}",
        "sweep: {bta: [1, 2]}",
        "sweep: {beta: {start: 1, stp: 2}}",
        "parameters: {}",
    ],
)
def test_mistakes_are_marked(accepts, mistake):
    assert not accepts(f"model: ring\n{mistake}")
