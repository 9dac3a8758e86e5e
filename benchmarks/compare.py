"""neurosc beside its peers, on one core and at equal error: python benchmarks/compare.py [R1 B2 …]

Each tool gets the loosest setting that meets the workload's bound, in its fastest configuration.
Compilation is not timed. The exact answers take some minutes once, and are kept in runs/.
"""

import sys
from importlib.util import find_spec
from pathlib import Path

from timing import medians, use_one_core

use_one_core()

import numpy as np  # noqa: E402
import peers  # noqa: E402
from workloads import WORKLOADS  # noqa: E402

TOLERANCES = [{"tolerance": float(f"{10 ** (-n / 4):.1e}")} for n in range(20, 56)]
ORDERS = [{"order": order} for order in range(6, 21)]
STOPPING_RULES = [order | {"change": c} for order in ORDERS for c in (3e-7, 1e-7, 3e-8, 1e-8)]
BUILDS = [{"registers": n, "compact": compact} for n in (1, 2) for compact in (True, False)]
NO_CHOICE = [{}]


def contenders(name):
    """By tool: its function, its settings from the loosest on, and its configurations."""
    fixed = name in ("R3", "B1")  # where neurosc runs with its defaults
    tools = {"neurosc": (peers.with_neurosc, NO_CHOICE if fixed else TOLERANCES, NO_CHOICE)}
    if name == "B1":
        unrolls = [{"unroll": n} for n in (1, 2, 4, 5, 8, 10, 20)]
        return tools | {"JAX scan": (peers.with_scan, NO_CHOICE, unrolls)}
    if name == "R3":
        return tools | {"heyoka": (peers.periods_with_heyoka, STOPPING_RULES, BUILDS)}
    if name != "R2":
        return tools | {"heyoka": (peers.with_heyoka, ORDERS, BUILDS)}
    tools["scipy DOP853"] = (peers.with_scipy, TOLERANCES[12:], NO_CHOICE)
    for method in ("Dopri8", "Tsit5"):
        ladder = [setting | {"method": method} for setting in TOLERANCES[12:]]
        tools[f"diffrax {method}"] = (peers.with_diffrax, ladder, NO_CHOICE)
    if find_spec("numbalsoda"):  # it needs a Fortran compiler, so the extra leaves it out
        tools["numbalsoda"] = (peers.with_numbalsoda, TOLERANCES[12:], NO_CHOICE)
    return tools


def exact_answer(name, work):
    path = Path(__file__).parent.parent / "runs" / f"exact-{name}.npy"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        np.save(path, work.exact())
    return np.load(path)


def best(work, exact, tool, settings, configurations):
    """The fastest call that meets the bound, its error, and its options."""
    passing = (
        s
        for s in settings
        if work.error(tool(work, **s, **configurations[0])(), exact) <= work.bound
    )
    setting = next(passing, settings[-1])
    calls = {i: tool(work, **setting, **options) for i, options in enumerate(configurations)}
    errors = [work.error(call(), exact) for call in calls.values()]
    times = medians(calls, 3) if len(calls) > 1 else {0: 0}
    choice = min(calls, key=lambda i: (errors[i] > work.bound, times[i]))
    return calls[choice], errors[choice], setting | configurations[choice]


def main(names):
    print(
        "| Work | Tool | Seconds | Against neurosc | Error | Setting |\n|---|---|---|---|---|---|"
    )
    for name in names:
        work = WORKLOADS[name]
        exact = exact_answer(name, work)
        chosen = {tool: best(work, exact, *entry) for tool, entry in contenders(name).items()}
        times = medians({tool: call for tool, (call, _, _) in chosen.items()})
        for tool, (_, error, options) in chosen.items():
            setting = ", ".join(f"{key} {value}" for key, value in options.items()) or "defaults"
            ratio, missed = (
                times[tool] / times["neurosc"],
                " (too large)" * int(not error <= work.bound),
            )
            cells = (
                name,
                tool,
                f"{times[tool]:.3g}",
                f"{ratio:.1f}x",
                f"{error:.0e}{missed}",
                setting,
            )
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or WORKLOADS)
