"""Checks what a program passes to the Python functions, before any of it is used."""

import os
from collections.abc import Mapping
from pathlib import Path
from reprlib import repr as brief
from typing import Any

from neurosc.errors import UsageError


def require(holds: bool, name: str, value: object, wanted: str) -> None:
    if not holds:
        raise UsageError(f"{name} must be {wanted}, not {brief(value)}.")


def as_path(name: str, value: Any, wanted: str = "the name of a file") -> Path:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    require(isinstance(text, str) and "\0" not in text, name, value, wanted)
    return Path(os.path.expanduser(text))  # noqa: PTH111 (pathlib raises at "~name.h5")


def as_flag(name: str, value: Any) -> bool:
    """Python takes any word for true, so overwrite="no" would replace a file."""
    is_single = not hasattr(value, "__len__")
    require(is_single and value in (True, False, None), name, value, "True or False")
    return bool(value)


def as_settings(name: str, value: Any) -> Mapping[str, Any]:
    settings = {} if value is None else value
    named = hasattr(settings, "items") and all(isinstance(key, str) for key, _ in settings.items())
    require(named, name, value, 'a dict of names and values, such as {"beta": 1.5}')
    return dict(settings.items())
