# SPDX-License-Identifier: MIT
"""Threads and forks that confined code starts."""

import os
from types import MethodType, ModuleType
from typing import Any

from .._native import keep_only, lib
from .._work.confinement import OUTSIDE, current_confinement, inherited, run_as, run_within
from .._workers import has_workers
from .._workers.threads import start_thread
from .wrapping import Function, replacing_for_work


def follow(threading: ModuleType) -> None:
    """The thread enters its sandbox itself.

    One that inherited it from the kernel would have it for good, and could not step out to log.
    """
    original = threading.Thread.start
    os.register_at_fork(after_in_child=_forget_what_was_not_inherited)

    @replacing_for_work(threading.Thread, "start")
    def start(thread: Any) -> None:
        confinement = current_confinement()
        if thread.ident is not None:
            original(thread)
            return
        kept, run = inherited(confinement), thread.run

        def run_confined(thread: Any) -> None:
            # This attribute would keep the thread in a reference cycle.
            vars(thread).pop("run", None)
            run_within(kept, run)

        # It is a method because other wrappers of start(), such as Sentry's, expect one.
        thread.run = MethodType(run_confined, thread)
        try:
            if has_workers():
                _start_outside(original, thread)
            else:
                # The other layers stay on, so that the kernel asks them for the promise.
                run_as(tuple(layer for layer in confinement if layer not in kept), original, thread)
        except RuntimeError:
            thread.run = run
            raise


def _start_outside(start: Function, thread: Any) -> None:
    """A worker would pass on all of its layers. If it lacks the promise, the kernel refuses."""
    if lib.threadbox_can_start_thread():
        run_as(OUTSIDE, start_thread, start, thread)
    else:
        start(thread)


def _forget_what_was_not_inherited() -> None:
    confinement = current_confinement()
    # The child of a worker has inherited every layer.
    if (kept := inherited(confinement)) != confinement and not has_workers():
        keep_only(kept)
