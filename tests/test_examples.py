import re
from pathlib import Path

import pytest

import neurosc
from neurosc.config.examples import examples


@pytest.mark.parametrize("name", examples())
def test_each_example_runs_as_its_header_says(name, command):
    command("init", name)
    run = re.search(r"^# Run: neurosc (\S+)$", Path("config.yaml").read_text(), re.M)[1]
    printed = command(run, "-o", "result.h5", *["--check"] * (run == "compare-theory"))
    assert max(map(len, printed.stdout.splitlines())) <= 80
    assert "no effect" not in printed.stderr
    assert not any(
        "failed" in reason for reason in neurosc.load("result.h5").summary["reason"].flat
    )
    assert Path("result.png").stat().st_size > 20_000
