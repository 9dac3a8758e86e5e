"""The errors that a user can cause. Each message says what to do about it."""

import difflib
from collections.abc import Iterable


class NeuroscError(Exception):
    """The work could not be done."""


class UsageError(NeuroscError):
    """The request cannot be met as it stands. Nothing was changed."""


class ConfigError(UsageError):
    """A config has mistakes, one on each line of the message."""


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that this one is most likely a slip for."""
    by_lower = {option.lower(): option for option in known}
    close = difflib.get_close_matches(name.lower()[:100], by_lower, n=1)
    return by_lower[close[0]] if close else None
