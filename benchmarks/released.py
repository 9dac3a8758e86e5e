"""Holds the code against the record of the last release: python benchmarks/released.py [WORD]

It prints each difference, and exits with 1 if there is one. WORD chooses cases by name.
`--write` makes the record anew, from the neurosc that Python imports. For a release, put its
checkout on PYTHONPATH, and empty EXEMPTIONS in tests/record.py.
"""

import argparse
import logging
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import record
import record_cases

import neurosc


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("word", nargs="?", default="")
    choice.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    logging.getLogger("neurosc").setLevel(logging.ERROR)
    print(f"Running {Path(neurosc.__file__).parent}", flush=True)
    if arguments.write:
        record.write([*record_cases.examples(), *record_cases.spread()])
        return 0
    cases, count = [case for case in record.read() if arguments.word in case["name"]], 0
    if not cases:
        parser.error(f"No case has '{arguments.word}' in its name.")
    for case in cases:
        for line in record.differences(case):
            print(line, flush=True)
            count += 1
    print(f"{count} differences in {len(cases)} cases")
    return 1 if count else 0


if __name__ == "__main__":
    sys.exit(main())
