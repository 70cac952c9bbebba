# SPDX-License-Identifier: MIT
"""Python's part of the baseline: what the interpreter opens behind a program's back.

This may run in a confined thread, and then it only stats: it opens and lists nothing.
"""

import _thread
import functools
import os
import sys
from collections.abc import Callable

from .._native import ffi, lib
from .._native.errors import last_error
from .entries import MIME_DIRECTORIES, Entry, for_code, for_interpreter
from .locations import Finder
from .warm_up import warm_up_interpreter, warm_up_libraries

__all__ = ["MIME_DIRECTORIES", "before_next_sandbox", "drop_preparations", "refresh_baseline"]


class Baseline:
    """Keeps the library's baseline in step with sys.path and sys.modules."""

    def __init__(self) -> None:
        self._finder = Finder()
        # A signal handler or a finalizer may enter a sandbox in the middle of an update.
        self._lock = _thread.RLock()
        # What the library has now, and the state of the imports that it was made from.
        self._entries: list[Entry] = []
        self._search_path: list[str] | None = None
        self._module_count = 0
        self._preparations: list[Callable[[], None]] = []

    def refresh(self) -> None:
        """Call this before entering a sandbox. It is cheap unless imports have changed."""
        if (
            sys.path != self._search_path
            or len(sys.modules) != self._module_count
            or (self._finder.links and self._finder.links_have_moved())
        ):
            # This may wait for another thread's import, so it runs without the lock.
            warm_up_libraries()
            with self._lock:
                self._update()

    def before_next_sandbox(self, prepare: Callable[[], None]) -> None:
        """Call `prepare` once, when a thread that has no sandbox is about to enter one."""
        if prepare not in self._preparations:
            self._preparations.append(prepare)
        self._search_path = None

    def drop_preparations(self) -> None:
        """A process that only forks must not start the threads that its parent had planned."""
        self._preparations.clear()

    def renew_lock(self) -> None:
        """After a fork, the thread that held the lock may not exist."""
        self._lock = _thread.RLock()

    def _update(self) -> None:
        # Until this is set again every call waits for the lock, and redoes an interrupted update.
        self._search_path = None
        sandbox = ffi.new("struct threadbox_sandbox *")
        if not lib.threadbox_current(sandbox):
            warm_up_interpreter()
        while self._preparations and not sandbox.layers:
            self._preparations.pop()()
        search_path, modules = list(sys.path), sys.modules.copy()
        entries = [*for_interpreter(), *for_code(self._finder.find(search_path, modules))]
        if entries != self._entries:
            self._entries = []
            # Subinterpreters share the library, and each owns a part of its baseline.
            _replace(id(self), entries)
            self._entries = entries
        self._search_path, self._module_count = search_path, len(modules)


def _replace(owner: int, entries: list[Entry]) -> None:
    @functools.cache
    def in_c(text: str | None) -> object:
        return ffi.NULL if text is None else ffi.new("char[]", os.fsencode(text))

    rows = [[in_c(field) for field in entry] for entry in entries]
    array = ffi.new("struct threadbox_baseline_entry[]", rows)
    if lib.threadbox_baseline_replace(owner, array, len(rows)) < 0:
        raise last_error()


_baseline = Baseline()
refresh_baseline = _baseline.refresh
before_next_sandbox = _baseline.before_next_sandbox
drop_preparations = _baseline.drop_preparations

os.register_at_fork(after_in_child=_baseline.renew_lock)
