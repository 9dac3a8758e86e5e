"""Holds the measurer against long independent runs: python benchmarks/attractors.py [WORD]

It prints each contradiction, and exits with 1 if there is one, or if the exponents' uncertainties
cover the truth too seldom. WORD chooses families by name. The references need numba, and are kept
in --cache, which must be emptied if their code changes. With --released CHECKOUT it counts the
unsettled rows there and here instead.
"""

import argparse
import hashlib
import json
import logging
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import neurosc

PROMISE, COVERAGE = 1e-6, 0.95
COMPARED_WITH_RELEASE = (
    "ring_far_from_onset",
    "ring_with_strong_feedback",
    "ring_from_a_strong_wave",
    "bcm_with_patterns",
    "bcm_beyond_hopf",
)
OBSERVED = {"ring": "u", "bcm": "theta"}


def cases(count, seed, word=""):
    """Each with a label. A smaller count gives the first few of each family."""
    from attractors_models import FAMILIES

    turns = sorted(
        ((index + 0.5) / weight, name, index)
        for name, (weight, _) in FAMILIES.items()
        for index in range(count)
    )
    for _, name, index in turns[:count]:
        if word in f"{name} {index}.":
            yield f"{name} {index}", *draw(name, index, seed)


def draw(name, index, seed):
    from attractors_models import FAMILIES

    return FAMILIES[name][1](np.random.default_rng([seed, index, *name.encode()]))


def reference(config, problem, cache):
    from attractors_reference import reach

    path = cache / f"{hashlib.sha256(json.dumps(config).encode()).hexdigest()[:24]}.json"
    if not path.exists():
        path.write_text(json.dumps(reach(problem)))
    return json.loads(path.read_text())


def run(config):
    result = neurosc.sweep(config, workers=1)
    return {name: values.item() for name, values in result.summary.table().items()}, result.final


def contradictions(row, final, truth):
    if row["attractor"] != truth["attractor"]:
        yield f"{row['attractor']}, but the reference finds {truth['attractor']}"
        return
    if "min" not in truth:
        return
    pairs = (
        [("period", row["period"], truth["period"], truth["period"])] if "period" in truth else []
    )
    first = 0
    for name, values in final.items():
        own = slice(first, first := first + values.size)
        low, high, mean = (np.array(truth[kind][own]) for kind in ("min", "max", "mean"))
        size = max(np.abs(low).max(), np.abs(high).max(), 1e-2)
        expected = {"min": low.min(), "max": high.max(), "mean": mean.mean()}
        if name == "m" and values.size == 1 and "period" in truth and "c_min" in row:
            pairs += [
                (f"c_{kind}", row[f"c_{kind}"], expected[kind], size) for kind in ("min", "max")
            ]
        if f"{name}_min" in row:
            pairs += [(f"{name}_{k}", row[f"{name}_{k}"], x, size) for k, x in expected.items()]
        if "state" in truth:
            pairs += [(name, a, b, size) for a, b in zip(np.ravel(values), mean, strict=True)]
    for name, found, expected, size in pairs:
        if not abs(found - expected) <= PROMISE * size:
            yield f"{name} is {found:.10g}, but the reference finds {expected:.10g}"
    if row["stability"] == "unstable":
        yield "unstable, but the reference stays there"


def check(arguments):
    arguments.cache.mkdir(parents=True, exist_ok=True)
    counts, kinds, covered = Counter(), Counter(), {"regular": [], "irregular": []}
    for label, config, problem in cases(arguments.count, arguments.seed, arguments.word):
        truth = reference(config, problem, arguments.cache)
        if name := OBSERVED.get(config["model"]):
            config = config | {"output": {"observe": [name]}}
        row, final = run(config)
        counts["settings"] += 1
        kinds[row["attractor"] or row["outcome"]] += 1
        if not row["attractor"]:
            print(f"{label}: {row['outcome']} ({truth['attractor'] or '?'}): {row['reason']}")
            continue
        if not truth["attractor"]:
            counts["left open by the reference"] += 1
            print(f"{label}: {row['attractor']}, which the reference leaves open")
            continue
        if found := list(contradictions(row, final, truth)):
            counts["contradicted"] += 1
            print(f"{label}: CONTRADICTED: {'; '.join(found)}")
        elif np.isfinite(rate := row["lyapunov_exponent"]):
            # The reference has an error of its own, which is independent of the measurer's.
            doubt = np.hypot(row["lyapunov_uncertainty"], truth["slack"])
            holds = abs(rate - truth["exponent"]) <= doubt
            covered["regular" if "min" in truth else "irregular"].append(holds)
            if not holds:
                print(f"{label}: exponent {rate:.6g} ± {doubt:.2g} misses {truth['exponent']:.6g}")
    print(dict(counts), dict(kinds), sep="\n")
    for kind, holds in covered.items():
        print(f"Exponents of {kind} states: {sum(holds)} of {len(holds)} cover the truth")
    return counts["contradicted"] or any(sum(x) < COVERAGE * len(x) for x in covered.values())


def compare(arguments):
    each = arguments.count // len(COMPARED_WITH_RELEASE)
    names = [name for name in COMPARED_WITH_RELEASE for _ in range(each)]
    configs = [draw(name, n % each, arguments.seed)[0] for n, name in enumerate(names)]
    totals = []
    for checkout in (arguments.released.resolve(), Path(__file__).resolve().parents[1]):
        outcomes = subprocess.run(
            [sys.executable, str(Path(__file__).resolve()), "--outcomes"],
            input=json.dumps(configs),
            stdout=subprocess.PIPE,
            text=True,
            check=True,
            env=os.environ | {"PYTHONPATH": str(checkout)},
        ).stdout.splitlines()
        open_rows = Counter(n for n, x in zip(names, outcomes[1:], strict=True) if x == "unsettled")
        totals.append(open_rows.total())
        print(f"{outcomes[0]}: {totals[-1]} of {len(names)} unsettled, {dict(open_rows)}")
    return 2 * totals[1] > totals[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "attractors"))
    parser.add_argument("--released", type=Path, metavar="CHECKOUT")
    parser.add_argument("--outcomes", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    logging.getLogger("neurosc").setLevel(logging.ERROR)
    sys.stdout.reconfigure(line_buffering=True)
    if arguments.outcomes:
        print(Path(neurosc.__file__).parent)
        for config in json.load(sys.stdin):
            print(run(config)[0]["outcome"])
        return 0
    return int(bool(compare(arguments) if arguments.released else check(arguments)))


if __name__ == "__main__":
    sys.exit(main())
