# SPDX-License-Identifier: MIT
"""When a function's template starts: as late as it can, while the process is still quiet."""

import errno
import functools
import os
import posix
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from .._baseline import before_next_sandbox
from .._native import run_at_home
from .._portable.errors import ArgumentError, ThreadboxError
from .._sandbox.calls import current
from .._work.confinement import OUTSIDE, has_layers, run_as
from .._workers import has_workers
from .plan import Plan
from .source import is_half_imported
from .starting import Definitions, Link, own_function, start

T = TypeVar("T")

_slots: "weakref.WeakSet[Slot]" = weakref.WeakSet()
# These have no template yet, and get one before the next thread or sandbox.
_waiting: "weakref.WeakSet[Slot]" = weakref.WeakSet()


class Slot:
    """Holds the template of one function."""

    def __init__(self, plan: Plan, name: str) -> None:
        self.plan, self.name = plan, name
        self._link: Link | None = None
        # After start(), the program relies on the template's knowing nothing newer.
        self.is_pinned = False
        _slots.add(self)
        _wrap_thread_start()
        self.forget()

    def forget(self) -> None:
        """After a fork, the template and the lock are the parent's."""
        if self._link:
            self._link.close()
        self._link, self._is_used, self._lock = None, False, threading.RLock()
        before_next_sandbox(_before_sandbox)
        _waiting.add(self)

    def link(self, needed: Definitions = (), broken: Link | None = None) -> Link:
        link = self._link
        if link is None or link is broken or not self._is_used or self._is_stale(link, needed):
            link = outside(functools.partial(self._renew, needed, broken))
        if unknown := link.unknown(needed):
            raise ArgumentError(
                f"the arguments of {self.name} need the script's {unknown[0]}, which its template "
                "process does not have: move that to a module, or define it before start() and "
                "before the first thread or sandbox"
            )
        return link

    def prepare(self) -> None:
        """An error waits for the call, which tries again."""
        if self._lock.acquire(blocking=False):
            try:
                with suppress(ThreadboxError, OSError):
                    if self._link is None and _can_start():
                        self._start()
            finally:
                self._lock.release()

    def _is_behind(self, link: Link, needed: Definitions) -> bool:
        return not self.is_pinned and (link.lacks_names or bool(link.unknown(needed)))

    def _is_stale(self, link: Link, needed: Definitions) -> bool:
        return self._is_behind(link, needed) or link.user != (posix.getuid(), posix.geteuid())

    def _renew(self, needed: Definitions, broken: Link | None) -> Link:
        with self._lock:
            link = self._link
            if link and (link is broken or link.user != (posix.getuid(), posix.geteuid())):
                link = self._link = None
            # A template that has served no call is replaced if this moment is as quiet, and later.
            is_early = not self._is_used and _is_quiet()
            if link is None or ((self._is_behind(link, needed) or is_early) and current() is None):
                if not _can_start():
                    raise ThreadboxError(
                        f"{self.name} has no template process, and this sandbox cannot start "
                        "one: decorate it before any sandbox or ceiling, or give a ceiling the "
                        "promises 'rpath proc'. Inside an isolated function, call its __wrapped__",
                        errno.EPERM,
                    )
                link = self._start()
            self._is_used = True
            return link

    def _start(self) -> Link:
        _waiting.discard(self)
        self.plan.policy._compile()
        self._link = start(self.plan, _is_quiet())
        return self._link


def outside(function: Callable[[], T]) -> T:
    """Steps out of confine() for one call, as a trusted function does."""
    if not has_layers():
        return function()
    return run_at_home(function) if has_workers() else run_as(OUTSIDE, function)


def _can_start() -> bool:
    sandbox = current()
    return sandbox is None or (not sandbox.layers and sandbox.promises >= {"rpath", "proc"})


def _is_quiet() -> bool:
    """Threads that only native code knows do not count: their libraries provide for a fork."""
    return threading.enumerate() == [threading.current_thread()]


def _before_sandbox() -> None:
    for slot in [] if own_function else list(_waiting):
        slot.prepare()


@functools.cache
def _wrap_thread_start() -> None:
    original = threading.Thread.start

    @functools.wraps(original)
    def start_after_templates(thread: Any) -> None:
        if _waiting and not own_function and _is_quiet():
            for slot in list(_waiting):
                if not is_half_imported(slot.plan.function):
                    slot.prepare()
        original(thread)

    threading.Thread.start = start_after_templates  # type: ignore[method-assign,assignment]


def _forget_templates() -> None:
    # A template has done this already, and its children are spared the cost.
    if not own_function:
        for slot in list(_slots):
            slot.forget()


os.register_at_fork(after_in_child=_forget_templates)
