# SPDX-License-Identifier: MIT
"""The process that runs one call."""

import pickle
import posix
import sys
from collections.abc import Callable
from typing import Any

from .._native import lib
from .._native.errors import last_error
from .._policy import Policy
from . import channel
from .plain import NotPlain, Writer
from .raised import describe

_writer = Writer()


def restrict(policy: Policy) -> None:
    if lib.threadbox_restrict_process(policy._handle) < 0:
        raise last_error()


def reseed() -> None:
    """Python reseeds `random` after a fork, but nothing does that for NumPy."""
    if seed := getattr(sys.modules.get("numpy.random"), "seed", None):
        seed()


def flush_streams() -> None:
    for stream in sys.stdout, sys.stderr:
        try:  # noqa: SIM105 (suppress() would cost each child more pages to copy)
            stream.flush()
        except Exception:
            pass


def answer(function: Callable[..., Any], file: int) -> None:
    """Runs the call that the file holds. The process must be confined by now."""
    pid = posix.getpid()
    try:
        directory, args, kwargs = pickle.loads(channel.load(file, sys.maxsize)[1])
        if directory:
            posix.chdir(directory)
        kind, value = channel.RETURNED, function(*args, **kwargs)
    except BaseException as error:
        kind, value = channel.RAISED, describe(error)
    flush_streams()
    lib.isolate_flush_streams()
    # If the function has forked, it may return in both processes.
    if posix.getpid() != pid:
        return
    try:
        encoded = _writer.encode(value)
    except Exception as error:
        problem = str(error) if isinstance(error, NotPlain) else f"encoding it raised {error!r}"
        kind, encoded = channel.NOT_PLAIN, Writer().encode(problem)
    channel.store(file, kind, encoded)
