"""Every feature, small and large, through Python and the shell: python benchmarks/survey.py [WORD]

The shell's time is the whole process, with its files and figure. All cores are used.
"""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import medians

import neurosc


def span(start, stop, count):
    return {"start": start, "stop": stop, "num": count}


def ring(count, **changes):
    return {
        "model": "ring",
        "N": 13,
        "L": 2,
        "alpha": 1.1,
        "beta": span(0.95, 2.3, count),
    } | changes


def bcm(count, **changes):
    return {"model": "bcm", "tau": 300, "eta": span(2e-4, 5e-3, count)} | changes


PATTERNS = [[1, 0.2, 0.1], [0.3, 1, 0.2], [0.1, 0.4, 0.9]]
DRAWN = {"patterns": PATTERNS, "rule": "theta_first", "presentation": "random", "tau": 20}
# The command, the settings for a size, and the two sizes.
FEATURES = {
    "one ring of n units": ("simulate", lambda n: ring(2, N=n, K=n // 7, beta=1.3), 21, 7000),
    "one neuron, n iterations": (
        "simulate", lambda n: bcm(2, eta=1e-3, rule="simultaneous", t_end=n), 10**4, 10**8),
    "ring": ("sweep", ring, 12, 5000),
    "ring, cubic": ("sweep", partial(ring, activation="cubic", alpha=0.9), 12, 500),
    "ring, linear": ("sweep", partial(ring, activation="linear", t_end=100), 12, 5000),
    "ring, random start": ("sweep", partial(ring, L=1, u0="random"), 12, 500),
    "ring, given start": ("sweep", partial(ring, N=5, u0=[1, 0, 0, -1, 0]), 12, 5000),
    "ring, weights": ("sweep", partial(ring, L=1, K=2, weights={-1: 1, 2: -0.5}), 12, 500),
    "ring, noise": ("sweep", partial(ring, noise=0.02), 12, 200),
    "ring, carry": ("sweep", partial(ring, carry="beta"), 12, 500),
    "ring, lyapunov": ("sweep", partial(ring, lyapunov=True), 12, 200),
    "ring, traces": ("sweep", partial(ring, traces=True), 12, 2000),
    "ring, theory": ("compare-theory", ring, 12, 2000),
    "ring, orbits": ("orbits", ring, 12, 2000),
    "BCM": ("sweep", bcm, 12, 50_000),
    **{
        f"BCM, {rule}": ("sweep", partial(bcm, rule=rule), 12, 5000)
        for rule in ("simultaneous", "theta_first", "weight_first")
    },
    "BCM, patterns": ("sweep", partial(bcm, patterns=PATTERNS), 12, 1000),
    "BCM, drawn patterns": ("sweep", lambda n: bcm(n, eta=span(2e-4, 1e-3, n), **DRAWN), 4, 40),
    "BCM, theory": ("compare-theory", bcm, 12, 2000),
    "BCM, orbits": ("orbits", partial(bcm, tau=700), 12, 20_000),
}  # fmt: skip


def shell(*arguments, folder=None):
    """In a folder of its own, so that no earlier result is reused."""
    with tempfile.TemporaryDirectory() as empty:
        command = [sys.executable, "-m", "neurosc", *map(str, arguments)]
        return subprocess.run(command, cwd=folder or empty, capture_output=True).returncode


def time_feature(folder, command, settings):
    model, path = settings.pop("model"), folder / "config.yaml"
    path.write_text(f"model: {model}")
    options = [f"--set={name}={json.dumps(value)}" for name, value in settings.items()]
    compute = partial(getattr(neurosc, command.replace("-", "_")), path, overrides=settings)
    stored = compute().save(folder / "result.h5", overwrite=True)  # which also compiles
    assert shell(command, path, *options) == 0
    calls = {
        "python": compute,
        "shell": lambda: shell(command, path, *options),
        "load": lambda: neurosc.load(stored),
        "show": lambda: shell("show", stored),
        "plot": lambda: shell("plot", stored, "-o", "figure.png"),
    }
    return medians(calls, 1).values()


if __name__ == "__main__":
    print("| Feature | Command | Size | Python | Shell | load | show | plot |\n" + "|---" * 8 + "|")
    for name, (command, settings, *sizes) in FEATURES.items():
        for size in sizes * all(word in name for word in sys.argv[1:]):
            with tempfile.TemporaryDirectory() as folder:
                times = [f"{t:.2g}" for t in time_feature(Path(folder), command, settings(size))]
            print("|", " | ".join([name, command, f"{size:,}", *times]), "|", flush=True)
