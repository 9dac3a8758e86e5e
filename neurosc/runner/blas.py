"""Keeps BLAS to one thread. More would fight the workers for cores, and change the last digits."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

# The limit holds for a whole process, so the first thread in sets it and the last one out lifts it.
_lock, _limit, _holders = threading.Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    global _holders
    import scipy.linalg  # noqa: F401 (it brings its own BLAS, which must be loaded to be limited)
    from threadpoolctl import threadpool_limits

    with _lock:
        if not _holders:
            _limit.enter_context(threadpool_limits(1, "blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
