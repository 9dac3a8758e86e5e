"""What runs on a Dask worker, and the form in which it travels there."""

import pickle
import sys
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any

from neurosc.digest import code_digest
from neurosc.runner.blas import one_blas_thread
from neurosc.runner.progress import Reading
from neurosc.runner.workers import Batch, compute


def python_version() -> str:
    return f"{sys.version_info[0]}.{sys.version_info[1]}"


def parcel(topic: str, batch: Batch | None = None) -> bytes:
    """Bytes on which `pickle.loads` checks the worker's code, and then computes the batch.

    A function sent by name would need neurosc on the scheduler. One sent whole is bytecode, which
    crashes another version of Python before anything can be checked.
    """
    return pickle.dumps(_Call((python_version(), code_digest(), topic, pickle.dumps(batch))))


@dataclass(frozen=True)
class _Call:
    arguments: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return serve, self.arguments


def serve(python: str, code: str, topic: str, packed: bytes) -> Any:
    """Other versions of neurosc call this too, so its name and arguments must stay as they are."""
    if (python, code) != (python_version(), code_digest()):
        raise ImportError(name="neurosc")  # as a worker without neurosc does
    if (batch := pickle.loads(packed)) is None:
        return None
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def monitor() -> None:
        # Dask marks a task whose client has gone, but cannot stop its thread.
        if task.state == "cancelled":
            raise CancelledError

    def tell(reading: Reading) -> None:
        worker.log_event(topic, [batch.name, *reading])

    with one_blas_thread():
        return compute(batch, monitor, tell)
