# SPDX-License-Identifier: MIT
"""importlib, which locks a module for the thread that is importing it.

A call that a module makes as it is imported may import that module in turn. On another thread it
would wait for ever, so the caller lends it its locks.
"""

import functools
import threading
from types import ModuleType
from typing import Any

from ..._workers.luggage import Luggage, Undo, packers


def pack(bootstrap: ModuleType) -> None:
    locks = bootstrap._module_locks

    def pack_locks() -> Luggage | None:
        if not locks:
            return None
        caller = threading.get_ident()
        living = [reference() for reference in list(locks.values())]
        held = [lock for lock in living if getattr(lock, "owner", None) == caller]
        return functools.partial(_borrow, held, caller) if held else None

    packers.append(pack_locks)


def _borrow(locks: list[Any], caller: int) -> Undo:
    _give(locks, threading.get_ident())
    return functools.partial(_give, locks, caller)


def _give(locks: list[Any], thread: int) -> None:
    for lock in locks:
        lock.owner = thread
