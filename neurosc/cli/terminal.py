"""Messages, interruptions and exit statuses."""

import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from neurosc.errors import NeuroscError, UsageError

FAILED, BAD_USAGE, INTERRUPTED = 1, 2, 130
_SECONDS_TO_TIDY = 0.7


def say(message: str) -> None:
    click.echo(message, file=sys.stderr)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def reporting(on_interruption: str = "Interrupted.") -> Iterator[None]:
    """Shows the package's notes, and turns errors and signals into a message and an exit status."""
    logger, notes = logging.getLogger("neurosc"), _Notes()
    signalled: list[int] = []

    def leave() -> None:
        say(on_interruption)
        os._exit(INTERRUPTED)  # a thread that is compiling would hold up an ordinary exit

    def interrupt(number: int, frame: Any) -> None:
        if not signalled:
            signalled.append(number)
            # Libraries can swallow the exception, or take their time over it.
            threading.Timer(_SECONDS_TO_TIDY, leave).start()
            raise KeyboardInterrupt

    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a letter of an axis's name
        sys.stdout.reconfigure(errors="backslashreplace")
    logger.addHandler(notes)
    logger.setLevel(logging.INFO)
    handlers = {
        number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:  # click ends quietly
        raise
    except (NeuroscError, MemoryError, OSError) as error:
        if not signalled:
            out_of_memory = isinstance(error, MemoryError)
            say("Out of memory. Make the sweep smaller." if out_of_memory else str(error))
        sys.exit(BAD_USAGE if isinstance(error, UsageError) else FAILED)
    finally:
        if signalled:  # compiled code can turn the interruption into any other error
            leave()
        logger.removeHandler(notes)
        for number, handler in handlers.items():
            signal.signal(number, handler)
