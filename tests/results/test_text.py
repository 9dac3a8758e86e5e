"""The summary as CSV, as JSON and as a table."""

import csv
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
from rich.cells import cell_len
from support import bcm, ring

import neurosc
from neurosc.results import text

RING = {"N": 7, "alpha": 1, "beta": 1.5}
AWKWARD = {
    "number": np.array([0.1 + 0.2, 5e-324, -0.0, 0.0, -np.inf, np.nan]),
    'a "b", 5%': np.array(["x, y", 'say "é"', "two\nlines", "%s", "x, y", ""], object),
    "seed": np.arange(6) + 10**15,
    "found": np.arange(6) < 1,
}


@pytest.fixture
def written(monkeypatch):
    monkeypatch.setattr(text, "_ROWS_AT_ONCE", 4)

    def write(writer):
        writer(AWKWARD, stream := io.StringIO())
        return stream.getvalue()

    return write


def test_csv_keeps_every_digit_and_character(written):
    names, *rows = csv.reader(io.StringIO(written(text.write_csv)))
    numbers, words, seeds, flags = zip(*rows, strict=True)
    assert names == list(AWKWARD) and list(words) == list(AWKWARD[names[1]])
    assert numbers == ("0.30000000000000004", "5e-324", "-0.0", "0.0", "-inf", "")
    assert (seeds[1], flags[:2]) == ("1000000000000001", ("True", "False"))


def test_json_is_strict_and_has_null_for_what_is_missing(written):
    rows = json.loads(written(text.write_json), parse_constant=pytest.fail)
    expected = {name: values.tolist() for name, values in AWKWARD.items()}
    expected["number"][-2:], expected['a "b", 5%'][-1] = [None, None], None
    assert {name: [row[name] for row in rows] for name in rows[0]} == expected


def test_an_axis_name_stays_text(command):
    axes = {"=1+1": {"zip": {"eta": [0.1, 0.2]}}, "[red]": {"zip": {"d": [1, 2]}}, "seed": [0, 1]}
    neurosc.sweep(bcm(axes, tau=1, t_end=1), output="[b]$x$.h5")
    assert Path("[b]$x$.csv").read_text().startswith("'=1+1,[red],seed,")
    assert re.search(r"=1\+1 +\[red\]", command("show", "[b]$x$.h5").stdout)


def table_of(result):
    lines = str(result).splitlines()
    assert max(map(cell_len, lines)) <= 80
    return lines


def first_column(result):
    lines = table_of(result)
    top = next(i for i, line in enumerate(lines) if set(line) <= set("─-+")) + 1
    return [line.split()[0] for line in lines[top : top + result.summary["reason"].size]]


def test_rows_can_be_told_apart():
    close = neurosc.sweep(ring({"beta": [1.0000001, 1.0000002]}, **RING, t_end=1))
    assert first_column(close) == ["1.0000001", "1.0000002"]
    assert first_column(neurosc.sweep(ring({"t_end": ["auto", 5]}, **RING))) == ["auto", "5"]


def test_a_long_sweep_shows_some_rows_and_counts_them_all():
    result = neurosc.sweep(bcm({"alpha": {"start": 0.5, "stop": 0.6, "num": 1001}}, tau=1))
    lines = table_of(result)
    assert len(lines) < 25 and "outcome of all 1,001 points: 1,001 fixed_point" in lines


MANY = {name: [0.123456, 0.234567] for name in ("tau", "noise", "jitter", "dt", "t_max")}
MANY |= {"noise": [0, 0], "jitter": [0, 0], "tolerance": [1.23456e-11, 1.23457e-11]}
MANY |= {"t_max": [1234.56, 2345.67], "seed": [10**14, 10**15], "multipliers": [True, True]}


@pytest.mark.parametrize("compute", [neurosc.sweep, neurosc.compare_theory, neurosc.orbits])
@pytest.mark.parametrize("axes", [{}, {"tau": [1, 2]}, {"x": {"zip": MANY}}])
def test_an_unstable_state_is_never_shown_without_saying_so(compute, axes):
    # Symmetry keeps the run on this wave, which any disturbance would leave.
    result = compute(ring(axes, N=8, alpha=1, beta=1.5, K=3, L=2))
    assert (result.summary["stability"] == "unstable").all()
    rows = [line for line in table_of(result) if re.search(r"\bunstable\b", line)]
    assert len([row for row in rows if not row.startswith("-")]) >= result.summary["reason"].size
    assert ("no room for" in str(result)) == ("x" in axes)
