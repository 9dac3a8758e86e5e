"""The errors that a user can cause. Each message says what to do about it."""


class NeuroscError(Exception):
    """The work could not be done."""


class UsageError(NeuroscError):
    """The request cannot be met as it stands. Nothing was changed."""


class ConfigError(UsageError):
    """A config has mistakes, one on each line of the message."""
