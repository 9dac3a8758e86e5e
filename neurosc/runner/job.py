"""Carries out a plan, in memory or to a destination that it resumes or reuses."""

import logging
from dataclasses import dataclass, replace

from neurosc.results.destination import Destination, writing
from neurosc.results.result import Result, read_result
from neurosc.runner.collector import Collector, Progress
from neurosc.runner.plan import Plan
from neurosc.runner.workers import cluster, threads

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    plan: Plan
    destination: Destination | None
    workers: int | None
    scheduler: str | None
    overwrite: bool
    plot: bool
    progress: Progress

    def run(self) -> Result:
        destination = self.destination
        self.plan.check_size(on_disk=destination is not None)
        if not destination:
            return self._compute()
        destination.claim(overwrite=self.overwrite, figure=self.plot)
        try:
            with writing(destination.path):
                try:
                    return self._store(destination)
                except FileNotFoundError:
                    # The same command in another process finished first, and cleared the folder.
                    if not destination.complete:
                        raise
                    return self._store(destination)
        finally:
            destination.tidy()

    def _compute(self) -> Result:
        folder = self.destination.folder if self.destination else None
        with cluster(self.scheduler) if self.scheduler else threads(self.workers) as workers:
            return self.plan.carry_out(
                Collector(self.plan.experiment, workers, folder, self.progress)
            )

    def _store(self, destination: Destination) -> Result:
        reused = destination.complete
        if reused:
            _log.info("This experiment is already complete, so its result is reused.")
            result = read_result(destination.path)
            if not destination.csv.exists() or (
                self.overwrite and not destination.owns(destination.csv)
            ):
                destination.prepare(0)
                destination.write(result.attributes, None, result.summary)
        else:
            summary, traces = self.plan.expected_bytes()
            destination.prepare(summary + 2 * traces)  # the checkpoint holds the traces too
            result = self._compute()
            self.progress("writing", 0, 0)
            destination.write(result.attributes, result.groups, result.summary)
            result = replace(result, path=destination.path)
            if result.traces:
                result = read_result(destination.path)
        destination.finish()
        if self.plot and not (reused and destination.owns(destination.figure)):
            self.progress("drawing", 0, 0)
            result.plot(destination.figure, overwrite=True)
        return result
