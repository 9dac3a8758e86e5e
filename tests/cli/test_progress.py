"""What is shown while a command works."""

import io
import os
import re
import sys
from pathlib import Path

import pytest
import yaml
from support import bcm, ring

from neurosc.cli import progress
from neurosc.runner.progress import Reading, Status, Tally


@pytest.fixture(autouse=True)
def without_waiting(monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
    monkeypatch.setattr("neurosc.runner.progress._QUIET_SECONDS", 0)


@pytest.mark.parametrize(
    ("is_terminal", "no_color", "plain"), [(False, "", True), (True, "1", True), (True, "", False)]
)
def test_progress_is_a_bar_on_a_terminal_and_else_plain(monkeypatch, is_terminal, no_color, plain):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(os, "environ", {"TERM": "xterm", "NO_COLOR": no_color})
    with progress.progress_bar() as report:
        report(Status("running", 5, 2000, under_way=3, seconds_to_go=610))
    words = "5 of 2,000 points, 0.4% done, about 10 min to go"
    assert (screen.getvalue() == f"running: {words}\n") == plain
    assert words in screen.getvalue() and ("\x1b" in screen.getvalue()) != plain


class Seen(Exception):
    pass


@pytest.mark.parametrize(
    ("config", "roughly"),
    [
        (ring(N=9, alpha=1, beta=1e4, noise=0.01), "up to"),
        (bcm(alpha=1.5, tau=1, t_end=1e9), "about"),
    ],
    ids=["until settled", "to t_end"],
)
def test_one_long_run_shows_its_share_and_the_time_to_go(command, monkeypatch, config, roughly):
    def stop_at_an_estimate(line):
        if "to go" in line:
            raise Seen(line)

    monkeypatch.setattr(progress, "say", stop_at_an_estimate)
    Path("config.yaml").write_text(yaml.dump(config))
    with pytest.raises(Seen) as seen:
        command("simulate")
    expected = rf"running: 0 of 1 points, [\d.]+% done, {roughly} [\d,]+ \w+ to go"
    assert re.fullmatch(expected, str(seen.value))


def test_the_time_to_go_follows_the_pace_or_else_the_slowest_batch(monkeypatch):
    clock = [0]
    monkeypatch.setattr("time.monotonic", lambda: clock[0])
    tally = Tally("running", 50, 100, open_ended=False)  # resumed points took no time
    assert tally.status([]).seconds_to_go is None
    tally.done, clock[0] = 58, 10
    assert tally.status([(4, Reading(0.5, 3))]).seconds_to_go == 40
    tally.done = 99
    assert tally.status([(1, Reading(0.1, 900))]).seconds_to_go == 900
    assert tally.status([(1, Reading(1, None))]).seconds_to_go is None
