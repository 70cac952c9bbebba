# SPDX-License-Identifier: MIT
"""Calls under gevent or eventlet, whose threading.Thread is a greenlet on the caller's thread."""

import os
import posix
import sys
from collections.abc import Callable
from contextlib import nullcontext
from select import POLLIN
from threading import get_native_id
from typing import Any

from .._native import call_in_scope, lib
from .._policy import Policy
from .call import Call
from .hubs import Library, current_greenlet
from .interrupt import Interruption
from .on_eventlet import Eventlet
from .on_gevent import Gevent

# The kernel's ids of the threads that run calls. All greenlets there belong to the call.
_call_threads: set[int] = set()


class Flag:
    """One thread sets it, and another thread's hub sees that. It is closed when both let go."""

    descriptor = -1

    def __init__(self) -> None:
        self.descriptor = os.eventfd(0)

    def set(self) -> None:
        os.eventfd_write(self.descriptor, 1)

    def clear(self) -> None:
        os.eventfd_read(self.descriptor)

    def __del__(self, close: Callable[[int], None] = posix.close) -> None:
        """The patched os.close() would involve a hub, which the closing thread may not have."""
        if self.descriptor >= 0:
            close(self.descriptor)


class GreenCall(Call):
    """The function gets a real thread with a hub of its own, and the caller's hub runs on."""

    library: Library
    _interruption: Interruption | None = None
    _greenlet: Any = None

    def start_and_wait(self) -> None:
        self._ended, self._interrupted = Flag(), Flag()
        self._is_in_hub = self.library.is_in_hub()
        self.library.original("_thread", "start_new_thread")(self._run_with_hub, ())
        self.wait(None)

    def wait(self, seconds: float | None) -> None:
        if self._is_in_hub:
            poll = self.library.original("select", "poll")()
            poll.register(self._ended.descriptor, POLLIN)
            poll.poll(None if seconds is None else seconds * 1000)
        else:
            self.library.wait_readable(self._ended.descriptor, seconds)

    def send(self, interruption: Interruption) -> bool:
        # Only a suspended greenlet has a frame. An exception sent to its thread would hit the hub.
        if self._greenlet is None or self._greenlet.gr_frame is None:
            return super().send(interruption)
        self._interruption = interruption
        self._interrupted.set()
        return True

    def _on_interrupted(self) -> None:
        """The function's hub calls this."""
        self._interrupted.clear()
        if self.native.running and self._interruption and self._interruption.is_pending:
            self.native.cancel(None)
            self._greenlet.throw(self._interruption.take())

    def _run_with_hub(self) -> None:
        thread = get_native_id()
        try:
            _call_threads.add(thread)
            self._greenlet = current_greenlet()
            with self.library.own_hub(self._interrupted.descriptor, self._on_interrupted):
                self.run_confined()
        except BaseException as error:
            self._error = error
        finally:
            _call_threads.discard(thread)
            self._greenlet = None
            self._ended.set()


def call_among_greenlets(
    library: Library,
    policy: Policy,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    if lib.threadbox_can_start_thread():
        call = GreenCall(policy, function, args, kwargs)
        call.library = library
        return call.make()
    with nullcontext() if get_native_id() in _call_threads else library.no_switching():
        return call_in_scope(policy._address, function, args, kwargs)


def patching_library() -> Library | None:
    """Return the library that has patched the standard one, if any has."""
    if (monkey := sys.modules.get("gevent.monkey")) and monkey.is_anything_patched():
        return Gevent()
    if (patcher := sys.modules.get("eventlet.patcher")) and patcher.already_patched:
        return Eventlet()
    return None
