# SPDX-License-Identifier: MIT
"""on_event: the caller's own code as a run's policy."""

from __future__ import annotations

import contextvars
import inspect
import json
import socket
import threading
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from .._native import ffi, lib
from .._policy import Policy
from .._portable.errors import ArgumentError, UnavailableError

# A callback that has ended its run gets this long to return.
GRACE_SECONDS = 1.0


@dataclass(frozen=True)
class Event:
    """One thing that a command does, and that its policy allows.

    `target` is a path, `HOST:PORT` or `unix:PATH`. Only an exec has `argv`.
    """

    __module__ = "threadbox"

    operation: Literal["exec", "connect", "bind", "read", "write"]
    target: str
    argv: list[str] | None
    pid: int
    _observer: Observer = field(repr=False, compare=False)

    def drop(self, promises: str) -> None:
        """The whole run loses these promises, and the rules that stand for them, for good."""
        lost = Policy(promises).promises
        if lost - {"net"} and ffi.string(lib.threadbox_backend()) == b"compat":
            raise UnavailableError(
                f"the compat backend can drop only net, not {promises!r}: refuse the events that "
                "need it, abort the run, or boot a kernel with Threadbox"
            )
        self._observer.send(f"drop {' '.join(lost)}")

    def abort(self) -> None:
        """The run ends, and its transaction is undone."""
        self._observer.abort()


class Observer:
    """Calls the callback on a thread of its own, so that a timeout holds even if it hangs."""

    def __init__(self, callback: Callable[[Event], object]) -> None:
        if not callable(callback) or inspect.iscoroutinefunction(callback):
            raise ArgumentError(f"on_event must be a plain function, not {callback!r}")
        self._callback = callback
        self._socket, self.far_end = socket.socketpair()
        # A default timeout of the program's would end a quiet run.
        self._socket.setblocking(True)
        self.far_end.setblocking(True)
        self._is_over = False
        self._error: BaseException | None = None
        context = contextvars.copy_context()
        self._thread = threading.Thread(target=context.run, args=(self._serve,), daemon=True)

    def start(self) -> None:
        self._thread.start()

    def send(self, line: str) -> None:
        # If tbctl has gone, the run has ended without a commit.
        with suppress(OSError):
            self._socket.sendall(f"{line}\n".encode(), socket.MSG_NOSIGNAL)

    def abort(self) -> None:
        self._is_over = True
        self.send("abort")

    def finish(self, *, has_timed_out: bool) -> None:
        """The run has ended. This raises, once, whatever the callback raised."""
        was_over, self._is_over = self._is_over, True
        if was_over and not has_timed_out and self._thread is not threading.current_thread():
            self._thread.join(GRACE_SECONDS)
        error, self._error = self._error, None
        if error:
            raise error

    def _serve(self) -> None:
        with self._socket, self._socket.makefile("rb") as lines, suppress(ConnectionError):
            for line in lines:
                if self._is_over or not line.endswith(b"\n"):
                    return
                self._handle(line)

    def _handle(self, line: bytes) -> None:
        fields = json.loads(line)
        question = fields.pop("id", None)
        try:
            is_end = fields["operation"] == "end"
            result = None if is_end else self._callback(Event(**fields, _observer=self))
            # Such a result counts as true, though the code that was to decide has not run.
            if inspect.isawaitable(result) or isinstance(result, Generator | AsyncGenerator):
                raise ArgumentError(f"on_event must be a plain function, but returned {result!r}")
            verdict = "allow" if result is None or result else "refuse"
        except BaseException as error:
            self._error = error
            self.abort()
            return
        if question and not self._is_over:
            self.send(f"{verdict} {question}")
