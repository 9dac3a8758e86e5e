"""Where batches run: on threads, or on a Dask cluster. Both give futures."""

import asyncio
import logging
import os
import pickle
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from neurosc.arrays import Columns
from neurosc.digest import code_digest
from neurosc.errors import NeuroscError, UsageError
from neurosc.models.interface import Model
from neurosc.models.points import Points
from neurosc.numerics.runs import Monitor, unmonitored
from neurosc.runner.tasks import Task

_CONNECT_SECONDS = 10
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Workers:
    submit: Callable[..., Future[Any]]  # takes the arguments of `compute`
    count: Callable[[], int]
    monitor: Monitor


class _TooSlow(Exception):
    """The batch has outlasted its patience."""


def compute(
    task: Task,
    model: Model,
    points: Points,
    summary: Columns,
    monitor: Monitor,
    patience: float,
) -> tuple[Columns | None, float]:
    """One batch, or None if it takes longer than `patience`; and the seconds it took."""
    began = time.perf_counter()

    def impatient() -> None:
        monitor()
        if time.perf_counter() - began > patience:
            raise _TooSlow

    outputs = None
    # NaN marks what does not apply, and flows through formulas.
    with np.errstate(all="ignore"), suppress(_TooSlow):
        outputs = task(model, points, summary, impatient)
    return outputs, time.perf_counter() - began


def available_cpus() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def threads(count: int | None) -> Iterator[Workers]:
    if count is not None and not (isinstance(count, int | np.integer) and count >= 1):
        raise UsageError(f"workers must be a whole number from 1 up, not {count!r}.")
    size, cancelled = count or available_cpus(), threading.Event()

    def monitor() -> None:
        if cancelled.is_set():
            raise CancelledError

    executor = ThreadPoolExecutor(size)
    try:
        yield Workers(lambda *batch: executor.submit(compute, *batch), lambda: size, monitor)
    finally:
        cancelled.set()
        executor.shutdown(wait=False, cancel_futures=True)


_OTHER_CODE = (
    "{} runs other code than this machine. Install the same neurosc, numpy and numba there."
)


@contextmanager
def cluster(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker, Security, connect
    except ImportError:
        raise UsageError('A scheduler needs the cluster extra: pip install ".[cluster]".') from None

    async def greet() -> None:
        """Dask's own timeout waits for ever on a port that is open but silent, as a tunnel's is."""
        async with asyncio.timeout(_CONNECT_SECONDS):
            await (await connect(address, **Security().get_connection_args("client"))).close()

    try:
        with ThreadPoolExecutor(1) as thread:  # a notebook's own thread already has an event loop
            thread.submit(asyncio.run, greet()).result()
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise NeuroscError(
            f"No Dask scheduler answers at {address}. Check what `dask scheduler` printed."
        ) from error

    # This travels whole, being nested, and the batch as bytes. So the scheduler needs no neurosc,
    # and a worker that joins later with other code, or none, is found out before it reads them.
    def checked(code: str, call: bytes | None = None) -> Any:
        from neurosc.digest import code_digest

        if code_digest() != code:
            raise ImportError(name="neurosc")
        return call and pickle.loads(call)()

    def submit(*arguments: Any) -> Future[Any]:
        return executor.submit(checked, code_digest(), pickle.dumps(partial(compute, *arguments)))

    def gave_up(cause: object) -> NeuroscError:
        return NeuroscError(
            f"The cluster at {address} gave up: {cause}. See its logs, then run this again."
        )

    def capacity() -> int:
        """Twice the threads, so that none idles while a result is on its way."""
        if client.status != "running":
            raise gave_up("the scheduler has gone")
        try:
            return 2 * max(1, sum(client.nthreads().values()))
        except OSError as error:
            raise gave_up("the scheduler has gone") from error

    with client:
        executor = client.get_executor(pure=False)
        for worker, failure in client.run(checked, code_digest(), on_error="return").items():
            if isinstance(failure, ImportError):
                raise NeuroscError(_OTHER_CODE.format(f"The worker at {worker}"))
        if not client.nthreads():
            _log.warning("The scheduler at %s has no workers yet. Waiting for some.", address)
        try:
            yield Workers(submit, capacity, unmonitored)
        except ImportError as error:
            raise NeuroscError(_OTHER_CODE.format("A worker that has just joined")) from error
        except CancelledError as error:
            raise gave_up("the scheduler has gone, or cancelled the work") from error
        except KilledWorker as error:
            raise gave_up("one batch was lost with several workers in turn") from error
