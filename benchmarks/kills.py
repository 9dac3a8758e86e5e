"""Kills a sweep at random moments as it replaces an earlier result, and checks what is left.

Run: python benchmarks/kills.py
"""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py

CONFIG = """
model: ring
params: {N: 15, alpha: 1}
initial: {u0: random}
sweep:
  beta: {start: 1.1, stop: 2, num: %d}
  seed: [0, 1, 2, 3]
output: {traces: true, samples: 200}
"""


def contents(path):
    """What must not depend on an interruption: for a result, the bits of every array."""
    if path.suffix != ".h5":
        return path.read_bytes()
    arrays = {}

    def add(name, item):
        if isinstance(item, h5py.Dataset):
            arrays[name] = item[...].tolist() if item.dtype == object else item[...].tobytes()

    with h5py.File(path) as file:
        file.visititems(add)
    return arrays


def kill_repeatedly(scratch, kills, betas, *options):
    """Returns the seconds of work that each kill lost, and the number of results compared."""
    (scratch / "config.yaml").write_text(CONFIG % betas)

    def sweep(folder, *more, seconds=None):
        # With one worker, all the work lost is that since the last piece was saved.
        command = [sys.executable, "-m", "neurosc", "sweep", "--workers=1", "--overwrite"]
        command += ["-o", f"{folder}/x.h5", *options, *more]
        began = time.time()
        subprocess.run(command, cwd=scratch, check=True, capture_output=True, timeout=seconds)
        return time.time() - began, files(folder)

    def files(folder):
        return {path.name: contents(path) for path in (scratch / folder).glob("x.*")}

    start_up, earlier = sweep("earlier", "--set=beta=1.5")
    duration, whole = sweep("whole")
    moments, losses, compared, work = random.Random(0), [], 0, scratch / "work"
    while len(losses) < kills:
        shutil.copytree(scratch / "earlier", work)
        to_do = duration  # aiming at what is left brings some kills to the writing at the end
        enough = min(kills, len(losses) + 5)  # for one sweep, which is then left to finish
        while True:
            began = time.time()
            moment = moments.uniform(0, to_do) if len(losses) < enough else None
            try:
                _, resumed = sweep("work", seconds=moment)
                break
            except subprocess.TimeoutExpired:  # it has sent SIGKILL
                kept = [*work.glob("x.*"), *work.glob(".*/*.npz")]
                saved = max(began, *(path.stat().st_mtime for path in kept)) - began
                losses.append(max(0, moment - saved))
                to_do -= max(0, saved - start_up)
            left = files("work")
            assert all(left[name] in (earlier[name], whole[name]) for name in whole), "damaged"
        assert resumed == whole, "the resumed result differs"
        assert {path.name for path in work.iterdir()} == whole.keys(), "files were left behind"
        compared += 1
        shutil.rmtree(work)
    return losses, compared


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        losses, compared = kill_repeatedly(Path(folder), 50, 2000)
    print(f"{len(losses)} kills damaged nothing, and {compared} results equal the uninterrupted.")
    print(f"Work lost: {sum(losses) / len(losses):.1f} s on average, {max(losses):.1f} s at most.")
    sys.exit(max(losses) > 10)
