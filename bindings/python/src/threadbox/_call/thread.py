# SPDX-License-Identifier: MIT
"""Calls on a threading.Thread, and the choice between that and the other ways."""

import sys
import threading
from collections.abc import Callable
from typing import Any

from .._baseline import refresh_baseline
from .._native import call_in_scope, lib
from .._policy import Policy
from .call import Call
from .green import call_among_greenlets, patching_library
from .shutdown import call_at_shutdown


class ConfinedThread(threading.Thread):
    def __init__(self, call: "ThreadCall") -> None:
        # The thread is a daemon, because its caller decides whether the program waits for it.
        threading.Thread.__init__(self, name="threadbox", daemon=True)
        self.call = call
        self.caller = threading.current_thread()

    @property
    def daemon(self) -> bool:  # type: ignore[override]
        """Report the caller's flag during the call, because new threads inherit this value."""
        return self.caller.daemon if self.call.native.running else True

    def _bootstrap(self) -> None:
        """An exception inside start() unregisters the thread, which then fails as it begins."""
        try:
            threading.Thread._bootstrap(self)  # type: ignore[attr-defined]
        except KeyError:
            return

    def run(self) -> None:
        call = self.call
        call.run_confined()
        call.has_ended = True
        if call.unfinished:
            call.unfinished.release()


class ThreadCall(Call):
    has_ended = False
    # Few calls are interrupted, so only wait() makes this lock.
    unfinished: "threading.Lock | None" = None

    def start_and_wait(self) -> None:
        thread = ConfinedThread(self)
        try:
            thread.start()
        except (KeyError, RuntimeError) as error:
            # An exception inside start() can break its cleanup, whose own error then hides it.
            is_own = error.args in ((thread,), ("release unlocked lock",))
            if error.__context__ is None or not is_own:
                raise
            raise error.__context__ from None
        thread.join()

    def wait(self, seconds: float | None) -> None:
        """A join() that was interrupted cannot be repeated: it has marked the thread as ended."""
        unfinished = threading.Lock()
        unfinished.acquire()
        self.unfinished = unfinished
        if not self.has_ended:
            unfinished.acquire(timeout=-1 if seconds is None else seconds)


def call_in_thread(
    policy: Policy, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    refresh_baseline()
    if "greenlet" in sys.modules and (library := patching_library()):
        return call_among_greenlets(library, policy, function, args, kwargs)
    if not lib.threadbox_can_start_thread():
        return call_in_scope(policy._address, function, args, kwargs)
    call = ThreadCall(policy, function, args, kwargs)
    try:
        return call.make()
    except RuntimeError as error:
        # Early releases of Python 3.12 start no threads in an atexit handler.
        if call.native.started or "interpreter shutdown" not in str(error):
            raise
    return call_at_shutdown(policy, function, args, kwargs)
