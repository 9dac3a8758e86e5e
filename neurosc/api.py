"""The Python functions. Each command is a thin wrapper of one."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, Unpack

from neurosc.errors import UsageError

if TYPE_CHECKING:
    from neurosc.results.result import Result
    from neurosc.runner.plan import Plan

Config: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


class Options(TypedDict, total=False):
    """The keywords of every function that computes."""

    overrides: Mapping[str, Any]  # as --set: a value pins a setting, a list or range sweeps it
    output: str | os.PathLike[str] | None  # the HDF5 file; without one, nothing is written
    overwrite: bool
    plot: bool  # also write the figure beside the output
    workers: int | None
    scheduler: str | None
    progress: Callable[[str, int, int], None]  # called with a stage, points done, points in all


def simulate(config: Config = "config.yaml", **options: Unpack[Options]) -> Result:
    """One run, with its traces. `config` is a path or a dict; `Options` lists the keywords."""
    return _plan_and_run("simulate", config, options)


def sweep(config: Config = "config.yaml", **options: Unpack[Options]) -> Result:
    """Every point of the sweep. `config` is a path or a dict; `Options` lists the keywords."""
    return _plan_and_run("sweep", config, options)


def compare_theory(
    config: Config | Result = "config.yaml", *, rtol: float = 0.01, **options: Unpack[Options]
) -> Result:
    """The sweep, with predictions and a verdict. Given a result or its file, it reuses the runs."""
    return _plan_and_run("compare-theory", config, options, rtol=rtol)


def orbits(config: Config = "config.yaml", **options: Unpack[Options]) -> Result:
    """Periodic orbits solved directly, with multipliers, and the bifurcations between points."""
    return _plan_and_run("orbits", config, options)


def load(path: str | os.PathLike[str]) -> Result:
    """A stored result. Its traces are read only when they are asked for."""
    from neurosc.results.result import read_result

    return read_result(Path(path).expanduser())


def _plan_and_run(command: str, config: Config | Result, options: Options, **extra: Any) -> Result:
    rest: dict[str, Any] = dict(options)
    overrides = [(name, value, "overrides") for name, value in rest.pop("overrides", {}).items()]
    return run(plan(command, config, overrides, **extra), **rest)


def plan(
    command: str, config: Config | Result, overrides: Iterable[tuple[str, Any, str]], **options: Any
) -> Plan:
    """Everything that can be checked without computing. Overrides also say where they came from."""
    from neurosc.config.validation import load_experiment, stored_experiment
    from neurosc.results.hdf5 import is_hdf5
    from neurosc.results.result import Result
    from neurosc.runner.plan import Plan

    if not 0 < options.get("rtol", 1) <= 1:
        raise UsageError(
            f"rtol is a share above 0 and at most 1, such as 0.01, not {options['rtol']}."
        )
    if (
        command == "compare-theory"
        and isinstance(config, str | os.PathLike)
        and is_hdf5(Path(config))
    ):
        config = load(config)
    if not isinstance(config, Result):
        return Plan(command, load_experiment(config, overrides, command), options)
    if command != "compare-theory" or config.attributes["command"] == "orbits":
        raise UsageError("Only compare-theory takes a result, and only one that holds runs.")
    if overrides:
        raise UsageError(
            "The settings of stored runs cannot be changed. Start from their config, which "
            "`neurosc show RESULT.h5 --config` prints."
        )
    return Plan(command, stored_experiment(config.config), options, earlier=config)


def run(
    plan: Plan,
    *,
    output: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    plot: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[str, int, int], None] = lambda stage, done, total: None,
) -> Result:
    import scipy.linalg  # noqa: F401 (it brings its own BLAS, which must be loaded to be limited)
    from threadpoolctl import threadpool_limits

    from neurosc.results.destination import Destination
    from neurosc.runner.job import Job

    path = output or plan.experiment.fixed["path"]
    destination = Destination(path, plan.digest) if path else None
    # BLAS's own threads would fight the workers for the cores, and could change the last digits.
    with threadpool_limits(1, "blas"):
        return Job(plan, destination, workers, scheduler, overwrite, plot, progress).run()
