# SPDX-License-Identifier: MIT
"""How the threading module sees a worker, and who starts the threads that a worker asks for."""

import functools
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, cast

from .._native import base_layers, current_confinement, home_thread, lib, run_at_home
from .._policy import Policy
from .luggage import Undo

# The names that start with an underscore are the same in Python 3.10 to 3.15.
_threading = cast("Any", threading)
_DummyThread: Any = _threading._DummyThread


class FunctionPolicy(NamedTuple):
    """The owner of a sandboxed function's layer."""

    policy: Policy
    is_inherited: bool


def stand_in_for_homes() -> None:
    """On a worker, current_thread() gives the thread that it works for.

    Otherwise logs would name a dummy, and each thread that confined code starts would be a daemon.
    """

    class StandIn(_DummyThread):  # type: ignore[misc]
        def __new__(cls) -> Any:
            return _threading._active.get(home_thread()) or _DummyThread()

    _threading._DummyThread = StandIn


def become_own_thread(is_daemon: bool) -> Undo:
    """A sandboxed function has a thread of its own on every backend."""
    thread = _DummyThread()
    thread.name, thread._daemonic = "threadbox", is_daemon

    def undo() -> None:
        with _threading._active_limbo_lock:
            _threading._active.pop(thread.ident, None)

    return undo


def start_thread(start: Callable[[Any], None], thread: Any) -> None:
    """The kernel passes every sandbox on, so the home starts a thread that is to have none."""
    owners = [layer.policy for layer in base_layers()]
    functions = [owner for owner in owners if isinstance(owner, FunctionPolicy)]
    is_free = functions and not any(function.is_inherited for function in functions)
    if is_free and not current_confinement() and lib.threadbox_can_start_thread():
        run_at_home(functools.partial(start, thread))
    else:
        start(thread)


@functools.cache
def follow_thread_starts() -> None:
    original = threading.Thread.start

    @functools.wraps(original)
    def start(thread: Any) -> None:
        start_thread(original, thread)

    _threading.Thread.start = start
