"""Shows progress: as a bar on a terminal, and elsewhere as a plain line now and then."""

from __future__ import annotations

import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from neurosc.cli.terminal import say

if TYPE_CHECKING:
    from neurosc.runner.progress import Report, Status

_SECONDS_BETWEEN_LINES = 30
_UNITS = (("days", 86_400), ("h", 3_600), ("min", 60))
_FEWEST_OF_A_UNIT = 2  # rounded to "1 h", a time could be out by half


def _duration(seconds: float) -> str:
    for unit, length in _UNITS:
        if seconds >= _FEWEST_OF_A_UNIT * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{math.ceil(seconds)} s"


def _words(status: Status) -> str:
    if not status.total:
        return ""
    parts = [f"{status.done:,} of {status.total:,} points"]
    if status.under_way:
        parts.append(f"{(status.done + status.under_way) / status.total:.1%} done")
    if status.seconds_to_go:
        roughly = "up to" if status.may_end_sooner else "about"
        parts.append(f"{roughly} {_duration(status.seconds_to_go)} to go")
    return ", ".join(parts)


def _progress_lines() -> Report:
    """Plain text now and then, as suits the log of a batch job."""
    said = time.monotonic()

    def report(status: Status) -> None:
        nonlocal said
        if status.total and time.monotonic() - said >= _SECONDS_BETWEEN_LINES:
            said = time.monotonic()
            say(f"{status.stage}: {_words(status)}")

    return report


@contextmanager
def progress_bar() -> Iterator[Report]:
    if not sys.stderr.isatty() or os.environ.get("NO_COLOR"):
        yield _progress_lines()
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(), "{task.fields[words]}", TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("starting", total=None, words="")
        yield lambda status: bar.update(
            task,
            description=status.stage,
            completed=status.done + status.under_way,
            total=status.total or None,
            words=_words(status),
        )
