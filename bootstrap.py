"""Runs a command in this checkout's own environment, .venv, which it sets up when needed.

python3 bootstrap.py neurosc compare-theory configs/ring-fig3.yaml
python3 bootstrap.py pytest
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
PROGRAMS = HOME / ("Scripts" if os.name == "nt" else "bin")
EXTRAS = {"pytest": "test", "ruff": "lint", "mypy": "lint", "lint-imports": "lint"}


def set_up(extra: str) -> None:
    wanted, installed = (ROOT / "pyproject.toml").read_bytes(), HOME / f"installed-{extra}"
    if installed.exists() and installed.read_bytes() == wanted:
        return
    print(f"Installing neurosc into {HOME}. This takes a minute, once.", file=sys.stderr)
    if not PROGRAMS.exists():
        venv.create(HOME, symlinks=os.name != "nt")  # without ensurepip, which Debian leaves out
    pip = [sys.executable, "-m", "pip", "--python", str(HOME), "--disable-pip-version-check"]
    if subprocess.call([*pip, "install", "-q", "pip", "-e", f"{ROOT}[{extra}]"], stdout=sys.stderr):
        sys.exit("The installation failed. It needs Python 3.11 and pip 22.3, or later ones.")
    installed.write_bytes(wanted)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    set_up(EXTRAS.get(sys.argv[1], "analysis"))
    program = [PROGRAMS / sys.argv[1], *sys.argv[2:]]
    if os.name == "nt":  # which has no true exec
        sys.exit(subprocess.call(program))
    os.execv(program[0], program)
