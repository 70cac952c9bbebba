# SPDX-License-Identifier: MIT
"""Raising an exception, such as Ctrl-C's, in a function that runs on another thread."""

import functools
import signal
import sys

from .._native import NativeCall, lib, on_wake, raise_result, wake

# These modules' frames only show the caller waiting, so they are cut from the traceback.
WAITING_PACKAGES = ("threadbox", "threading", "gevent", "eventlet")


class Interruption:
    """An exception that reached the caller, on its way to the function."""

    def __init__(self, error: BaseException) -> None:
        entry = error.__traceback__
        while entry and _package(entry.tb_frame.f_globals) in WAITING_PACKAGES:
            entry = entry.tb_next
        self._undelivered = [error.with_traceback(entry)]
        self._target: NativeCall | None = None

    @property
    def is_pending(self) -> bool:
        return bool(self._undelivered)

    def peek(self) -> BaseException | None:
        return next(iter(self._undelivered), None)

    def take(self) -> BaseException:
        return self._undelivered.pop()

    def send(self, call: NativeCall) -> bool:
        """Send it or, if it was sent before, wake the function. False means it cannot be woken."""
        if call is self._target:
            return _wake(call)
        self._target = call
        call.cancel(self._carrier())
        return True

    def _carrier(self) -> type[BaseException]:
        """CPython sends a thread only a class, so this makes one that turns into the exception."""
        if sys.version_info >= (3, 12):
            return type("Carrier", (BaseException,), {"__new__": lambda *_: self.take()})
        # Here an exception that is returned would be matched by the carrier's class, and one that
        # is raised with a traceback would lose the function's frames.
        become = staticmethod(functools.partial(raise_result, self.take))
        return type("Carrier", (BaseException,), {"__new__": become})


def _package(names: dict[str, object]) -> str:
    return str(names.get("__name__")).partition(".")[0]


def _nothing() -> None:
    """A thread raises the exception that it was sent as it enters any Python function."""


_handler = functools.partial(on_wake, _nothing)


def waking_signal() -> int | None:
    """Return a signal that the program has no use for, if there is one."""
    # Valgrind and QEMU keep the highest real-time signals for themselves.
    for number in range(signal.SIGRTMAX - 2, signal.SIGRTMIN, -1):
        if lib.glue_signal_is_unused(number) or signal.getsignal(number) is _handler:
            return number
    return None


def _wake(call: NativeCall) -> bool:
    """The handler stays installed, because a late signal would otherwise end the process."""
    number = waking_signal()
    if number is None:
        return False
    try:
        signal.signal(number, _handler)
    except ValueError:
        # Off the main thread nothing wakes an undecorated call either, so the caller waits.
        return True
    return not call.running or wake(call.thread, call.native_id, number)
