"""The commands: what they print and write, and how they end."""

import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from click.testing import CliRunner
from support import ROOT, bcm, ring

import neurosc
from neurosc.cli.commands import main

NEUROSC = (sys.executable, "-m", "neurosc")


@pytest.fixture(autouse=True)
def config_file(in_empty_folder):
    Path("config.yaml").write_text(yaml.dump(bcm({"alpha": [0.5, 1.2]}, tau=1)))


def files():
    return sorted(str(path) for path in Path().rglob("*") if path.is_file())


@pytest.mark.parametrize("name", ["simulate", "sweep", "compare-theory", "orbits"])
def test_a_command_prints_a_table_and_says_where_its_files_are(command, name):
    said = command(name)
    written = re.findall(r"^(?:Result|Summary|Figure): +(.*)", said.stderr, re.MULTILINE)
    assert files() == ["config.yaml", *sorted(written)]
    assert re.fullmatch(rf"runs/config-{name}-[0-9a-f]+\.h5", written[0])
    assert Path(written[2]).read_bytes().startswith(b"\x89PNG")
    assert said.stdout == command("show", written[0]).stdout and "alpha" in said.stdout
    assert ("simulate makes one run" in said.stderr) == (name == "simulate")
    assert "\x1b" not in said.output and "\r" not in said.output


def test_experiments_that_differ_never_collide(command):
    for more in ((), ("--workers=1",), ("--set", "tau = 1.0"), ("--set=tau=2",), ("--rtol=0.1",)):
        command("compare-theory", "--no-plot", *more)
    assert [Path(name).suffix for name in files()] == [".yaml", *[".csv", ".h5"] * 3]


def test_the_output_is_named_by_the_option_or_else_the_config(command):
    command("sweep", "--no-plot", "--set", "path=in config/é.h5")
    command("sweep", "--no-plot", "--set", "path=unused.h5", "-o", "tau=1.5")
    expected = ["in config/é.csv", "in config/é.h5", "tau=1.5.csv", "tau=1.5.h5"]
    assert files() == ["config.yaml", *expected]


def test_csv_and_json_carry_the_whole_summary(command):
    arguments = ("compare-theory", "--no-plot", "-o", "x.h5", "--format")
    as_csv, as_json = (command(*arguments, form).stdout for form in ("csv", "JSON"))
    assert as_csv == Path("x.csv").read_text() == command("show", "x.h5", "--format=csv").stdout
    table = neurosc.load("x.h5").to_pandas().replace("", float("nan"))
    for read in (pd.read_csv(io.StringIO(as_csv), dtype=object), pd.DataFrame(json.loads(as_json))):
        pd.testing.assert_frame_equal(read.astype(table.dtypes), table, check_exact=True)


def test_compare_theory_reuses_stored_runs(command):
    direct = command("compare-theory", "--no-plot", "--format=csv").stdout
    command("sweep", "--no-plot", "-o", "x.h5")
    assert command("compare-theory", "x.h5", "--no-plot", "--format=csv").stdout == direct
    assert "show" in command("compare-theory", "x.h5", "--set=tau=2", status=2).stderr


def test_check_fails_on_a_disagreement_alone(command):
    arguments = ("compare-theory", "--no-plot", "--set=alpha=0.5")
    command(*arguments, "--check")
    assert "disagrees" in command(*arguments, "--rtol=1e-16").stdout
    assert "disagrees" in command(*arguments, "--rtol=1e-16", "--check", status=1).stderr


def test_a_dry_run_writes_nothing_and_foretells_the_size(command):
    arguments = ("sweep", "--no-plot", "--set=traces=true", "--set=samples=100000")
    said = command(*arguments, "--dry-run").stdout
    assert files() == ["config.yaml"]
    megabytes = float(re.fullmatch(r"2 points, up to about (.*) MB on disk\n", said)[1])
    command(*arguments)
    assert 0.9 < sum(Path(name).stat().st_size for name in files()) / 1e6 / megabytes <= 1


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("sweep missing.yaml", 2, "neurosc init"),
        ("sweep --set tau", 2, "NAME=VALUE"),
        ("sweep --set tau=", 2, "--set: tau: (empty) is not allowed"),
        ("sweep --set tau=[1,", 2, "--set tau:"),
        ("sweep --set tua=1 --dry-run", 2, "Did you mean tau?"),
        ("sweep --workers 0", 2, "--workers"),
        ("sweep --format xml", 2, "--format"),
        ("sweep -o x.csv", 2, "ends in .h5"),
        ("sweep -o config.yaml --overwrite", 2, "ends in .h5"),
        ("sweep -o config.yaml/x.h5", 1, "Cannot write"),
        ("sweep --scheduler tpc://127.0.0.1", 1, "No Dask scheduler"),
        ("compare-theory --rtol nan", 2, "rtol"),
        ("show config.yaml", 2, "not an HDF5 file"),
        ("init ring-fig33 -o x.yaml", 2, "Did you mean ring-fig3?"),
        ("swep", 2, "No such command"),
    ],
)
def test_a_failure_has_its_status_and_message(command, arguments, status, message):
    said = command(*arguments.split(), status=status)
    assert message in said.stderr and said.stdout == ""
    assert files() == ["config.yaml"]


def test_init_lists_and_writes_examples_but_never_over_a_file(command):
    listed = [line.split()[0] for line in command("init").stdout.splitlines()]
    assert sorted(listed) == sorted(path.stem for path in ROOT.glob("configs/*.yaml"))
    mine = Path("config.yaml").read_text()
    assert "exists already" in command("init", "ring-fig3", status=2).stderr
    assert Path("config.yaml").read_text() == mine
    command("init", "Ring-Fig3", "-o", "new/x.yaml")
    assert Path("new/x.yaml").read_bytes() == (ROOT / "configs/ring-fig3.yaml").read_bytes()


def test_plot_draws_a_stored_result(command):
    command("sweep", "--no-plot", "-o", "x.h5")
    command("plot", "x.h5", "--value", "omega", "-o", "x.svg")
    assert "<svg" in Path("x.svg").read_text()


@pytest.mark.parametrize("name", ["", *main.commands])
def test_help_has_an_example(command, name):
    assert re.search(rf"Example:\n +neurosc {name}", command(*name.split(), "--help").stdout)


def test_the_version_comes_without_loading_the_numerics():
    arguments = [sys.executable, "-X", "importtime", *NEUROSC[1:], "--version"]
    said = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert said.stdout == f"neurosc, version {neurosc.__version__}\n"
    assert "numpy" not in said.stderr


@pytest.mark.parametrize(
    ("words", "offer"),
    [("com", "plain,compare-theory"), ("sweep --dry", "plain,--dry-run"), ("show x", "file,x")],
)
def test_the_shell_completes(words, offer):
    line = {"COMP_WORDS": f"neurosc {words}", "COMP_CWORD": str(len(words.split()))}
    environment = {"_NEUROSC_COMPLETE": "bash_complete"} | line
    assert CliRunner().invoke(main, env=environment, prog_name="neurosc").stdout == offer + "\n"


def test_a_pipe_that_closes_early_or_takes_only_ascii_gives_no_traceback():
    axis = {"é": {"zip": {"alpha": {"start": 0.1, "stop": 0.9, "num": 5000}}}}
    neurosc.sweep(bcm(axis, tau=1, t_end=0.1, measure=False), output="x.h5")
    with subprocess.Popen(
        [*NEUROSC, "show", "x.h5", "--format=csv"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    ) as show:
        assert show.stdout.readline().startswith(rb"\xe9,alpha,")
        show.stdout.close()
        assert show.stderr.read() == b""


def test_json_has_no_number_that_overflows(command):
    Path("config.yaml").write_text(yaml.dump(ring(N=7, alpha=1, beta=1.5, K=0)))
    said = command("compare-theory", "--no-plot", "--format=json", "-o", "x.h5").stdout
    table = neurosc.load("x.h5").to_pandas()
    infinite = table.columns[(table == float("inf")).any()]
    assert len(infinite)
    assert pd.read_json(io.StringIO(said), precise_float=True)[infinite].isna().all(axis=None)
