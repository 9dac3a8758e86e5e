"""Runs tasks over all points, and gathers what their batches return."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from neurosc.arrays import Array, Columns
from neurosc.config.experiment import Experiment
from neurosc.digest import code_digest
from neurosc.results.groups import OnDisk
from neurosc.runner.batches import Batches, Family
from neurosc.runner.checkpoint import read_piece, save_piece, sound_pieces
from neurosc.runner.tasks import Task
from neurosc.runner.workers import Workers, compute

Progress = Callable[[str, int, int], None]  # the task's name, points done, and points in all

_IN_MEMORY = ("summary/", "final/")
_log = logging.getLogger(__name__)


class Collector:
    """With a folder, every batch is kept there too, and traces are kept there alone."""

    def __init__(
        self, experiment: Experiment, workers: Workers, folder: Path | None, progress: Progress
    ) -> None:
        self._experiment, self._workers = experiment, workers
        self._folder, self._progress = folder, progress
        self._widest = int(experiment.model.size(experiment.points).max())
        self._arrays: Columns = {}
        self._trace_pieces: list[Path] = []

    def columns(self, group: str) -> Columns:
        """A group's arrays, with one row for each point."""
        prefix = f"{group}/"
        return {k.removeprefix(prefix): v for k, v in self._arrays.items() if k.startswith(prefix)}

    def adopt(self, summary: Columns) -> None:
        self._arrays |= {f"summary/{name}": values.copy() for name, values in summary.items()}

    def traces(self) -> dict[str, Array | OnDisk]:
        shape = self._experiment.shape
        if not self._trace_pieces:
            return {k: v.reshape(shape + v.shape[1:]) for k, v in self.columns("traces").items()}

        def blocks(name: str) -> Iterator[tuple[Array, Array]]:
            for path in self._trace_pieces:
                rows, outputs = read_piece(path, name)
                yield rows, self._padded(name, outputs[name])

        _, example = read_piece(self._trace_pieces[0], "traces/")
        return {
            name.removeprefix("traces/"): OnDisk(
                shape, self._padded(name, values[:0]).shape[1:], partial(blocks, name)
            )
            for name, values in example.items()
        }

    def run(self, name: str, task: Task, samples: int = 0) -> None:
        """`samples` is the length of the traces that the task returns, if it does."""
        model, points = self._experiment.model, self._experiment.points
        summary, pending = self.columns("summary"), np.ones(len(points), bool)
        for path in sound_pieces(self._folder, name) if self._folder else ():
            rows, outputs = read_piece(path, _IN_MEMORY)
            self._keep(rows, outputs, path if samples else None)
            pending[rows] = False
        if done := len(points) - int(pending.sum()):
            _log.info(
                "Resuming: %s is finished for %s of %s points.",
                name,
                f"{done:,}",
                f"{len(points):,}",
            )

        batches = Batches(model, points, pending, samples)
        running: dict[Future[Any], tuple[Family, Array]] = {}

        def submit_more() -> None:
            count = self._workers.count()
            while len(running) < count and (batch := batches.take(count)):
                rows = batch[1]
                known = {column: values[rows] for column, values in summary.items()}
                arguments = (
                    task,
                    model,
                    points.take(rows),
                    known,
                    self._workers.monitor,
                    code_digest(),
                )
                running[self._workers.executor.submit(compute, *arguments)] = batch

        submit_more()
        while running:
            self._progress(name, done, len(points))
            for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                (family, rows), (outputs, seconds) = running.pop(future), future.result()
                family.note_speed(len(rows), seconds)
                submit_more()
                piece = None
                if self._folder:
                    piece = save_piece(self._folder, name, rows, outputs)
                    outputs = {k: v for k, v in outputs.items() if k.startswith(_IN_MEMORY)}
                self._keep(rows, outputs, piece if samples else None)
                done += len(rows)
            submit_more()  # a cluster may have grown

    def _keep(self, rows: Array, outputs: Columns, trace_piece: Path | None) -> None:
        for name, values in outputs.items():
            values = self._padded(name, values)
            if name not in self._arrays:
                self._arrays[name] = np.empty(
                    (len(self._experiment), *values.shape[1:]), values.dtype
                )
            self._arrays[name][rows] = values
        if trace_piece:
            self._trace_pieces.append(trace_piece)

    def _padded(self, name: str, values: Array) -> Array:
        """Where sizes are swept, NaN fills a variable up to the largest."""
        has_elements = values.ndim > (2 if name.startswith("traces/") else 1)
        if not has_elements or values.shape[-1] == self._widest:
            return values
        missing = [(0, 0)] * (values.ndim - 1) + [(0, self._widest - values.shape[-1])]
        return np.pad(values, missing, constant_values=np.nan)
