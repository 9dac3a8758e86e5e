"""Figures are drawn however the user has set matplotlib up."""

import io
import os
import subprocess
import sys
from pathlib import Path

import matplotlib
import yaml
from matplotlib.figure import Figure
from support import bcm

import neurosc

CONFIG = bcm({"alpha": [0.5, 0.6]}, tau=1, t_end=1)


def python(*arguments, backend):
    environment = os.environ | {"MPLBACKEND": backend}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True)


def test_a_command_started_from_jupyter():
    Path("config.yaml").write_text(yaml.dump(CONFIG))
    inline = "module://matplotlib_inline.backend_inline"
    assert "outcome" in python("-m", "neurosc", "sweep", "-o", "x.h5", backend=inline).stdout
    assert Path("x.png").read_bytes().startswith(b"\x89PNG")


def test_a_back_end_that_exists_stays_the_users():
    neurosc.sweep(CONFIG, output="x.h5")
    script = "import neurosc; neurosc.load('x.h5').plot(); import matplotlib as m"
    assert python("-c", f"{script}; print(m.get_backend())", backend="svg").stdout == "svg\n"


def test_latex_is_never_called():
    with matplotlib.rc_context({"text.usetex": True}):
        figure = neurosc.sweep(CONFIG).plot("x.png", x="α", value="t_final")
        figure.savefig(io.BytesIO())  # as a notebook does later
        assert matplotlib.rcParams["text.usetex"]


def test_a_figure_that_fails_costs_no_result(command, monkeypatch):
    def fail(*_, **__):
        raise ValueError("no such font")

    Path("config.yaml").write_text(yaml.dump(CONFIG))
    monkeypatch.setattr(Figure, "savefig", fail)
    said = command("sweep", "-o", "x.h5", status=1).stderr
    assert "The result is in x.h5" in said and "no such font" in said
    assert "reused" in command("sweep", "-o", "x.h5", "--no-plot").stderr
