# SPDX-License-Identifier: MIT
"""The caller's side of a call, and of many at once."""

import errno
import io
import pickle
import posix
import select
import sys
from collections.abc import Iterable
from types import FunctionType
from typing import Any

from .._native.errors import error_for
from .._portable.errors import ArgumentError, IsolationError
from . import channel
from .child import flush_streams
from .ending import ending_error, limit_error
from .keeping import Slot, outside
from .plain import MAX_SIZE, NotPlain, decode
from .raised import printable, rebuild

Arguments = tuple[tuple[Any, ...], dict[str, Any]]


class Request(pickle.Pickler):
    """Pickles a call, and notes which of the script's classes and functions it names."""

    def __init__(self, contents: object) -> None:
        self.needed: list[tuple[str, object]] = []
        stream = io.BytesIO()
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self.dump(contents)
        self.data = stream.getvalue()

    def reducer_override(self, value: Any) -> Any:
        if issubclass(type(value), type | FunctionType) and value.__module__ == "__main__":
            name = value.__qualname__
            if vars(sys.modules["__main__"]).get(name) is value:
                self.needed.append((name, value))
        return NotImplemented


class Call:
    """Whoever makes one has to close it."""

    file = socket = -1

    def __init__(self, slot: Slot) -> None:
        self._slot = slot
        self._facts: dict[str, Any] = {}
        self._is_running = False

    def begin(self, arguments: Arguments) -> None:
        request = self._pickled(arguments)
        # What the caller has printed comes before what the child prints.
        flush_streams()
        try:
            link = self._slot.link(request.needed)
            self.file = _new_file(len(request.data))
            channel.store(self.file, channel.REQUEST, request.data)
            self.socket, theirs = channel.pair()
            try:
                self._is_running = True
                if not channel.send(link.control, self.file, theirs):
                    link = self._slot.link(request.needed, broken=link)
                    channel.send(link.control, self.file, theirs)
            finally:
                posix.close(theirs)
        except OSError as error:
            raise channel.as_error(error) from error

    def take_report(self) -> bool:
        """Returns whether the call is over. The keeper's word counts above the template's."""
        facts = channel.take_report(self.socket)
        self._facts = facts | self._facts
        self._is_running = bool(facts) and "pid" not in facts
        return not self._is_running

    def result(self) -> Any:
        name, plan, facts = self._slot.name, self._slot.plan, self._facts
        if "failure" in facts:
            raise error_for(*facts["failure"])
        if facts.get("outcome") or facts.get("status") != 0 or "pid" not in facts:
            raise ending_error(name, plan, facts)
        kind, data = channel.load(self.file, MAX_SIZE)
        if kind == channel.REQUEST:
            raise ending_error(name, plan, facts)
        try:
            value = decode(data)
            if kind == channel.RETURNED:
                return value
            if kind != channel.RAISED:
                raise NotPlain(printable(value) if type(value) is str else "it is malformed")
            error = rebuild(name, value)
        except NotPlain as problem:
            raise IsolationError(
                f"the result of {name} cannot come back, as {problem}: return a smaller value, of "
                "only None, numbers, text, bytes, and lists, tuples, sets and dicts of them"
            ) from None
        if isinstance(error, MemoryError) and plan.limits.memory:
            raise limit_error(name, plan, "memory") from error.__cause__
        raise error

    def cancel(self) -> None:
        if self._is_running:
            channel.send(self.socket)

    def close(self) -> None:
        """Waits until a cancelled child is dead."""
        try:
            while self._is_running:
                self.take_report()
        finally:
            fds, self.file, self.socket = (self.file, self.socket), -1, -1
            for fd in fds:
                if fd >= 0:
                    posix.close(fd)

    def _pickled(self, arguments: Arguments) -> Request:
        try:
            directory = posix.getcwdb()
        except OSError:
            directory = b""
        try:
            return Request((directory, *arguments))
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise ArgumentError(
                f"the arguments of {self._slot.name} cannot be pickled ({error}): pass data, such "
                "as a path or bytes in place of an open file"
            ) from error


def _new_file(size: int) -> int:
    try:
        return channel.new_file(size)
    except OSError as error:
        # Under compat, a sandbox with an execute rule can make no file in memory.
        if error.errno != errno.ENOSYS:
            raise
        return outside(lambda: channel.new_file(size))


def run_calls(slot: Slot, all_arguments: Iterable[Arguments], workers: int) -> list[Any]:
    """However this ends, no child is left."""
    results: list[Any] = []
    running: dict[Call, int] = {}
    by_socket: dict[int, Call] = {}
    # Under gevent this lets the other greenlets run.
    poller = select.poll()

    def collect() -> None:
        for socket, _ in poller.poll():
            if (call := by_socket[socket]).take_report():
                results[running[call]] = call.result()
                poller.unregister(socket)
                call.close()
                del running[call]

    try:
        for arguments in all_arguments:
            running[call := Call(slot)] = len(results)
            results.append(None)
            call.begin(arguments)
            by_socket[call.socket] = call
            poller.register(call.socket, select.POLLIN)
            while len(running) >= workers:
                collect()
        while running:
            collect()
    finally:
        for call in running:
            call.cancel()
        for call in running:
            call.close()
    return results
