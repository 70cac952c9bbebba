# SPDX-License-Identifier: MIT
"""Threads that confined code starts."""

from types import ModuleType
from typing import Any

from .._work.confinement import current_confinement, run_as, run_within
from .wrapping import replacing


def follow(threading: ModuleType) -> None:
    """The thread enters its sandbox itself.

    One that inherited it from the kernel would have it for good, and could not step out to log.
    """
    original = threading.Thread.start

    @replacing(threading.Thread, "start")
    def start(thread: Any) -> None:
        confinement = current_confinement()
        if not confinement or thread.ident is not None:
            original(thread)
            return
        inherited = tuple(layer for layer in confinement if layer.policy.is_inherited)
        run = thread.run

        def run_confined() -> None:
            # This attribute would keep the thread in a reference cycle.
            vars(thread).pop("run", None)
            run_within(inherited, run)

        thread.run = run_confined
        # The other layers stay on, so that the kernel asks them for the promise.
        run_as(tuple(each for each in confinement if each not in inherited), original, thread)
