"""One branch of waves with multipliers, beside AUTO-07p: python benchmarks/auto.py

Needs gfortran, and AUTO in AUTO_DIR or where Debian's auto-07p puts it. AUTO is handed the first
orbit and the Jacobian, chooses its own points, and gets the coarsest mesh that agrees. neurosc then
solves the same points from nothing. Compilation is not timed.
"""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from timing import medians, use_one_core

use_one_core()

import numpy as np  # noqa: E402

import neurosc  # noqa: E402

LIBRARY = Path(os.environ.get("AUTO_DIR", "/usr/lib/auto-07p")) / "lib"
FIRST, LAST = 1.1, 2.0  # α, with β = 1
PERIOD_WITHIN, FLOQUET_WITHIN = 1e-6, 1e-4
EQUATIONS = """
subroutine func(n, u, icp, par, ijac, f, dfdu, dfdp)
  integer n, icp(*), ijac, i
  double precision u(n), par(*), f(n), dfdu(n, n), dfdp(n, *), x(n)
  x = tanh(u)
  f = par(1) * x + cshift(x, -1) - cshift(x, 1) - u
  if (ijac == 0) return
  dfdu = 0
  do i = 1, n
    dfdu(i, i) = par(1) * (1 - x(i)**2) - 1
    dfdu(modulo(i, n) + 1, i) = 1 - x(i)**2
    dfdu(modulo(i - 2, n) + 1, i) = x(i)**2 - 1
  end do
  if (ijac == 2) dfdp(:, 1) = x
end
""" + "".join(f"subroutine {name}\nend\n" for name in ("stpnt", "bcnd", "icnd", "fopt", "pvls"))
CONSTANTS = """dat='start', PAR={{1: {first}}}, UZSTOP={{1: {last}}}
NDIM={N}, IPS=2, IRS=0, ILP=0, ICP=[1, 11], NTST={mesh}, NCOL=4, IAD=3, ISP=1, ISW=1, JAC=1
NMX=500, NPR=500, IID=2, EPSL=1e-7, EPSU=1e-7, DS={step}, DSMIN=1e-4, DSMAX={step}, IADS=1
"""


def branch(N, K, alphas, **output):
    settings = {"params": {"N": N, "beta": 1}, "initial": {"K": K}, "sweep": {"alpha": alphas}}
    return neurosc.orbits({"model": "ring", "output": output} | settings, workers=1)


def run_auto(folder):
    subprocess.run(folder / "ring", cwd=folder, stdout=subprocess.DEVNULL, check=True)


def read_auto(folder):
    """α, period and the largest nontrivial multiplier at each point after the start."""
    lines = (folder / "fort.7").read_text().splitlines()
    points = np.array([line.split() for line in lines if line.split()[0] != "0"], float)[1:]
    roots = {}
    pattern = r"(\d+) +Multiplier +(\d+) +(\S+) +(\S+)"
    for point, index, real, imag in re.findall(pattern, (folder / "fort.9").read_text()):
        roots.setdefault(int(point), {})[int(index)] = complex(float(real), float(imag))
    floquet = [max(abs(z) for i, z in roots[abs(int(p))].items() if i > 1) for p in points[:, 1]]
    return points[:, 4], points[:, -1], np.array(floquet)


def compare(folder, N, K):
    start = branch(N, K, [FIRST], traces=True).traces
    np.savetxt(folder / "start.dat", np.column_stack([start["t"][0], start["u"][0]]))
    for mesh in (5, 7, 10, 14, 20, 28, 40):
        settings = {"first": FIRST, "last": LAST, "N": N, "mesh": mesh, "step": N**0.5 / 30}
        (folder / "fort.2").write_text(CONSTANTS.format(**settings))
        run_auto(folder)
        alphas, period, floquet = read_auto(folder)
        ours = branch(N, K, alphas).summary
        gaps = np.abs(ours["period"] / period - 1).max(), np.abs(ours["floquet"] - floquet).max()
        if gaps[0] < PERIOD_WITHIN and gaps[1] < FLOQUET_WITHIN:
            break
    times = medians({"AUTO": lambda: run_auto(folder), "neurosc": lambda: branch(N, K, alphas)})
    auto, own = times.values()
    cells = (N, K, len(alphas), mesh, f"{auto:.3g}", f"{own:.3g}", f"{auto / own:.0f}x")
    print("|", " | ".join(map(str, (*cells, *(f"{gap:.0e}" for gap in gaps)))), "|")


if __name__ == "__main__":
    print("| N | K | Points | NTST | AUTO, s | neurosc, s | Ratio | Period gap | floquet gap |")
    print("|---" * 9 + "|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "ring.f90").write_text(EQUATIONS)
        build = ["gfortran", "-O3", "-fopenmp", "ring.f90", *LIBRARY.glob("*.o"), "-o", "ring"]
        subprocess.run(build, cwd=folder, check=True)
        for N, K in ((15, 2), (50, 7)):
            compare(folder, N, K)
