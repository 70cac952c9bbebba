# SPDX-License-Identifier: MIT
"""An unconfined thread, which runs trusted calls for threads that cannot step out of a sandbox."""

import _thread
import contextvars
import errno
import os
from _queue import SimpleQueue
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .._baseline import before_next_sandbox
from .._call.green import patching_library
from .._native import lib
from .._portable.errors import ThreadboxError
from .._workers import before_ceiling

Job = Callable[[], None]


class Helper:
    def __init__(self) -> None:
        # This is the queue that gevent never replaces. It is None until the thread runs.
        self._jobs: SimpleQueue[Job | None] | None = None
        self._is_prepared = False

    def prepare(self) -> None:
        """The thread starts as late as it can, since a server may still want to fork."""
        if _thread._count():
            self._start()
        elif not self._is_prepared:
            before_next_sandbox(self._start)
        self._is_prepared = True

    def forget_thread(self) -> None:
        """A child of fork() has none of its parent's other threads."""
        self._jobs = None
        if self._is_prepared:
            before_next_sandbox(self._start)

    def stop(self) -> None:
        """The thread starts again before the next sandbox, unless a ceiling then forbids that."""
        if self._jobs is not None:
            self._jobs.put(None)
        self.forget_thread()

    def call(self, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        if self._jobs is None:
            raise ThreadboxError(
                "this whole process has inherited a sandbox, so a trusted function cannot leave "
                "it: call the function in the process that made it",
                errno.EPERM,
            )
        context = contextvars.copy_context()
        outcomes: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()

        def job() -> None:
            try:
                outcomes.put((context.run(function, *args, **kwargs), None))
            except BaseException as error:
                outcomes.put((None, error))

        self._jobs.put(job)
        result, error = outcomes.get()
        if error is not None:
            raise error
        return result

    def _start(self) -> None:
        if self._jobs is None and lib.threadbox_can_start_thread():
            jobs: SimpleQueue[Job | None] = SimpleQueue()
            _start_thread(_serve, jobs)
            self._jobs = jobs


def _serve(jobs: "SimpleQueue[Job | None]") -> None:
    while job := jobs.get():
        _run_aside(job)
        del job


def _run_aside(job: Job) -> None:
    """Unless a ceiling forbids it, each call gets a thread, so a slow one holds up no other."""
    if lib.threadbox_can_start_thread():
        with suppress(RuntimeError):
            _start_thread(job)
            return
    job()


def _start_thread(function: Callable[..., None], *args: object) -> None:
    library = patching_library()
    start = library.original("_thread", "start_new_thread") if library else _thread.start_new_thread
    start(function, args)


helper = Helper()
before_ceiling.append(helper.stop)
os.register_at_fork(after_in_child=helper.forget_thread)
