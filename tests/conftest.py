import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import settings

from neurosc.cli.commands import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command():
    """Runs `neurosc` in this process, and checks its exit status."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def quiet():
    """For theory called directly, where NaN marks what does not apply."""
    with np.errstate(all="ignore"):
        yield
