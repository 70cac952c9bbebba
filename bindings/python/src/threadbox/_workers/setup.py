# SPDX-License-Identifier: MIT
"""Decides whether this process uses workers, and retires them when they are in the way."""

import atexit
import sys
import threading
from collections.abc import Callable

from .._call.interrupt import Interruption
from .._native import ffi, lib, retire_workers, use_workers
from .luggage import packers
from .threads import stand_in_for_homes

# Each of these ends a thread that the binding keeps.
before_ceiling: list[Callable[[], None]] = [lambda: retire_workers(False)]

_backend = b""


def has_workers() -> bool:
    return _backend == b"compat"


def prepare_workers() -> bool:
    """Set workers up if the backend needs them, and say whether it does."""
    global _backend  # noqa: PLW0603 (a process has one backend)
    if not _backend and (found := lib.threadbox_backend()):
        name = ffi.string(found)
        if name == b"compat":
            use_workers(_on_start, Interruption, packers)
            stand_in_for_homes()
            atexit.register(retire_workers, True)
        _backend = name
    return _backend == b"compat"


def make_way_for_ceiling() -> None:
    """The compat backend cannot put a ceiling over a confined thread. They start afresh later."""
    for end_threads in before_ceiling:
        end_threads()


def _on_start() -> None:
    """Coverage tools, debuggers and profilers reach new threads through these hooks."""
    if trace := threading.gettrace():
        sys.settrace(trace)
    if profile := threading.getprofile():
        sys.setprofile(profile)
