# SPDX-License-Identifier: MIT
"""asyncio: while a loop's thread waits for a call, the thread that runs it takes on the loop."""

import asyncio
import functools
import sys
from asyncio import BaseEventLoop, _get_running_loop, _set_running_loop
from types import ModuleType
from typing import Any

from ..._workers.luggage import Luggage, Undo, packers
from ..wrapping import replacing


def pack(_: ModuleType) -> None:
    packers.append(_pack_loop)
    _accept_other_threads(BaseEventLoop)


def _accept_other_threads(loop_class: Any) -> None:
    """In debug mode a loop checks that it is called on its own thread."""
    original = loop_class._check_thread

    @replacing(loop_class, "_check_thread")
    def check_thread(loop: Any) -> None:
        if _get_running_loop() is not loop:
            original(loop)


def _pack_loop() -> Luggage | None:
    loop = _get_running_loop()
    if loop is None:
        return None
    task = asyncio.current_task(loop) if sys.version_info >= (3, 14) else None
    return functools.partial(_take_on, loop, task, sys.get_asyncgen_hooks())


def _take_on(loop: Any, task: Any, hooks: Any) -> Undo:
    own_loop, own_hooks = _get_running_loop(), sys.get_asyncgen_hooks()
    _set_running_loop(loop)
    sys.set_asyncgen_hooks(*hooks)
    own_task = _swap_task(loop, task)

    def undo() -> None:
        _swap_task(loop, own_task)
        sys.set_asyncgen_hooks(*own_hooks)
        _set_running_loop(own_loop)

    return undo


def _swap_task(loop: Any, task: Any) -> Any:
    """From Python 3.14 the current task is recorded for each thread, and not for each loop."""
    if sys.version_info >= (3, 14):
        return asyncio.tasks._swap_current_task(loop, task)
    return None
