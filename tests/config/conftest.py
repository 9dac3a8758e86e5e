import pytest

from neurosc.config.document import read
from neurosc.config.validation import load_experiment


@pytest.fixture
def planned():
    """The experiment of a config and some NAME=VALUE, as after --set."""

    def plan(config, *assignments, command="sweep"):
        pairs = (assignment.split("=") for assignment in assignments)
        overrides = [(name, read(text, "--set"), "--set") for name, text in pairs]
        return load_experiment(config, overrides, command)

    return plan
