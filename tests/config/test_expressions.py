"""Expressions in place of numbers, arrays from files, and the names that equations bring."""

import hashlib
from pathlib import Path

import numpy as np
import pytest
import yaml
from scipy.linalg import expm
from support import assert_identical, custom, ring, row

import neurosc
from neurosc.errors import ConfigError

LINEAR = "dx[i]/dt = sum(W[i, j]*x[j] for j in range(N))"
W = np.array([[-1.0, 2.5], [-0.5, 0.25]])


def linear(matrix):
    return custom(LINEAR, params={"N": 2, "W": matrix}, initial={"x": [1, 0]}, run={"t_end": 2})


def same_summary(first, second):
    np.testing.assert_equal(row(neurosc.sweep(first)), row(neurosc.sweep(second)))


def test_a_setting_follows_a_swept_one():
    swept = neurosc.sweep(ring({"alpha": [1, 2]}, N=10, beta="1.25/alpha", tau="2*pi"))
    alone = neurosc.sweep(ring(N=10, alpha=2, beta=0.625, tau=2 * np.pi))
    assert swept.summary["period"][1] == pytest.approx(row(alone)["period"], rel=1e-12)


def test_an_entry_of_a_list_is_swept():
    config = ring({"w": [1, 0.5]}, N=7, alpha=1, beta=1.5, weights={1: "-w", -1: 1})
    alone = neurosc.sweep(ring(N=7, alpha=1, beta=1.5, weights={1: -0.5, -1: 1}))
    period = neurosc.sweep(config).summary["period"]
    assert period[1] == pytest.approx(row(alone)["period"], rel=1e-9) and period[0] != period[1]


def test_a_start_is_an_expression_in_the_index():
    config = ring(N=5, alpha=5, beta=1, u0="1 if i < width else -1")
    config["params"]["width"] = 2
    same_summary(config, ring(N=5, alpha=5, beta=1, u0=[1, 1, -1, -1, -1]))


def test_letter_case_tells_names_apart():
    config = custom("dv/dt = I - 2*i0*v - T*v", params={"I": 6, "I0": 1, "T": 1})
    assert row(neurosc.sweep(config))["v_mean"] == pytest.approx(2)
    config = custom("dv/dt = A - a*v", params={"A": 6, "a": 2})
    assert row(neurosc.sweep(config))["v_mean"] == pytest.approx(3)


@pytest.mark.parametrize(
    "saved",
    [
        b"-1,2.5\n-0.5,0.25\n",
        b"-1;2.5;\n-0.5; 0.25;\n",
        b"-1\t2.5\n-0.5\t0.25\n",
        b"# saved by numpy\n-1.0e+00 2.5e+00\n-5.0e-01  2.5e-01\n",
        b"\xef\xbb\xbf-1,2.5\r\n-0.5,0.25\r\n,\r\n",
        b'"-1", 2.5\r-5E-1 ,.25',
        "# weights\n−1,2.5\n\n−0.5,0.25\n".encode(),
    ],
)
def test_a_csv_file_as_people_save_it(saved):
    Path("W.csv").write_bytes(saved)
    assert neurosc.sweep(linear("W.csv")).final["x"].ravel() == pytest.approx(expm(2 * W)[:, 0])


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        (b"-1;2,5\n-0,5;0,25\n", "commas between them and decimal points"),
        (b"a,b\n-1,2\n0,1\n", "numbers alone"),
        (b"#N/A,1\n-1,2\n0,1\n", "#N/A"),
        (b"-1,2\n0\n", "number of columns changed"),
        (b"-1,2\n0,nan\n", "row 2, column 2"),
        (b"1,2,3\n4,5,6\n", "has 2 × 3 numbers, and the equations need 2 × 2"),
        ("1,2\n3,4".encode("utf-16"), "UTF-8"),
        (b"", "must hold rows of numbers"),
    ],
)
def test_a_wrong_file_is_named_with_its_fault(saved, words):
    Path("W.csv").write_bytes(saved)
    with pytest.raises(ConfigError, match=words):
        neurosc.sweep(linear("W.csv"))


def test_a_pickle_is_never_loaded():
    np.save("W.npy", np.array([[1, None]], object))
    with pytest.raises(ConfigError, match="real numbers"):
        neurosc.sweep(linear("W.npy"))


def test_a_result_holds_its_equations_and_files(command):
    Path("study").mkdir()
    Path("study/net.yaml").write_text(yaml.safe_dump(linear("W.npy")))
    for matrix in (2 * W, W):
        np.save("study/W.npy", matrix)
        command("simulate", "study/net.yaml")
    checksum = hashlib.sha256(Path("study/W.npy").read_bytes()).hexdigest()
    Path("study/W.npy").unlink()
    results = [neurosc.load(path) for path in Path().rglob("*.h5")]
    assert len(results) == 2  # the file's content is part of a result's name
    [result] = [r for r in results if r.experiment.files["W"].sha256 == checksum]
    assert result.equations == LINEAR + "\n"
    assert result.final["x"].ravel() == pytest.approx(expm(2 * W)[:, 0])
    result.plot("again.png")
    assert Path("again.png").stat().st_size


def test_a_stored_config_gives_the_same_result():
    config = ring({"A": [0, 0.2]}, N=7, alpha=1, beta="3/2", t_end=30)
    first = neurosc.sweep(config | {"equations": "input[i] = A*cos(2*pi*i/N)  # tuned"})
    assert_identical(first, neurosc.sweep(yaml.safe_load(first.experiment.to_yaml())))


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (custom("dv/dt = -k*v", params={"k": 1, "kk": 2}), "kk: nothing uses it"),
        (custom("dv/dt = -period*v"), "period is taken by a column.*period_1"),
        (custom("dv/dt = -seed*v"), "seed is taken by a setting"),
        (custom("dv/dt = -a*v", params={"a": "b", "b": "a"}), "circular"),
        (custom("dv/dt = -a*v", params={"a": "log(-1)"}), "log"),
        (custom("a = 1"), "no variable"),
        (custom("du[i]/dt = u[j]", params={"N": 3}), "j is not known. An index is named"),
        (custom("dx/dt = y dy/dt = -x"), r"write `equations: \|`"),
        (ring(N=7, alpha=1, beta=2) | {"equations": "inptu[i] = 1"}, "Did you mean input"),
        ({"model": "custom"}, "equations: missing"),
        (ring(N=7, alpha=1, beta="alpha - 2"), "comes to -1"),
        (ring(N=7, alpha=1, beta="open('x')"), "beta"),
    ],
)
def test_mistakes_are_found_before_computing(config, words):
    with pytest.raises(ConfigError, match=words):
        neurosc.sweep(config)


def test_a_mistake_in_a_file_has_its_line_and_place(command):
    Path("c.yaml").write_text("model: custom\nequations: |\n  dv/dt = w\n  dw/dt = -tanj(v)\n")
    lines = command("simulate", "c.yaml", status=2).stderr.splitlines()
    assert "c.yaml:4" in lines[0] and "Did you mean tan" in lines[0]
    assert lines[1].index("tanj") == lines[2].index("^")


def test_the_printed_lines_are_the_model(command):
    built_in = ring(N=9, L=2, alpha=1, beta=1.3, u0=np.sin(np.arange(9)).tolist(), t_end=20)
    typed = custom(
        command("equations", "ring").stdout,
        params=built_in["params"] | {"tau": 1},
        initial={"u": "sin(i)"},
        run={"t_end": 20},
    )
    assert neurosc.sweep(typed).final["u"] == pytest.approx(
        neurosc.sweep(built_in).final["u"], abs=1e-7
    )


def test_the_lines_of_a_config_are_printed(command):
    Path("c.yaml").write_text(
        "model: ring\nequations: |\n  x[i] = atan(u[i])\nparams: {N: 7, alpha: 1}"
    )
    printed = command("equations", "c.yaml").stdout
    assert "x[i] = atan(u[i])" in printed and "tanh" not in printed and "du[i]/dt" in printed
