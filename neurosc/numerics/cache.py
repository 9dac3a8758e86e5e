"""Compiles kernels when first needed, and keeps them in the user's cache folder."""

import inspect
import logging
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from platformdirs import user_cache_path

from neurosc.digest import source_digest

_log = logging.getLogger(__name__)
_lock = threading.Lock()
_kernels: dict[str, Any] = {}


def kernel(name: str, equations: Callable[..., Any], build: Callable[[], Any]) -> Any:
    """The compiled form of `build()`, a function that uses this folder's code and `equations`.

    numba's cache finds a closure again only if what it closes over pickles by name.
    """
    with _lock:
        if name not in _kernels:
            _kernels[name] = _compile(name, Path(inspect.getfile(equations)), build())
        return _kernels[name]


def _compile(name: str, equations_file: Path, function: Callable[..., Any]) -> Any:
    function.__qualname__ = name.replace(" ", "_")  # kernels in one process must not share symbols
    # Kernels allocate nothing, so they can do without reference counting (_nrt).
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    dispatcher = numba.njit(**options)(function)
    # numba notices edits to the kernel's own file only, so the folder is named for all its sources.
    sources = source_digest([*Path(__file__).parent.glob("*.py"), equations_file])
    root = Path(os.environ.get("NEUROSC_CACHE") or user_cache_path("neurosc"))
    folder = root / f"{sources}-numba{numba.__version__}" / function.__qualname__
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            dispatcher.enable_caching()
    except OSError:
        _log.info("Cannot write to %s, so every run compiles. Set NEUROSC_CACHE to a folder.", root)
    finally:
        numba.config.CACHE_DIR = usual
    if not any(folder.glob("*/*.nbi")):
        _log.info("Compiling the %s kernel. Later runs skip this.", name)
    return dispatcher
