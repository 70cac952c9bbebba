# SPDX-License-Identifier: MIT
"""Forking from a thread that holds locks.

Libraries take their locks before every fork, and some start their first thread while they hold one,
as ThreadPoolExecutor and loguru do. A fork at that moment would wait for ever. The template would
also keep each lock for ever, because it never returns to the code that took it.
"""

import gc
import sys
from _thread import LockType, allocate_lock
from collections.abc import Iterator
from contextlib import contextmanager

# If a search does not find this lock, the program has hidden its objects with gc.freeze().
_known_lock = allocate_lock()


def _all_locks() -> list[LockType]:
    return [each for each in gc.get_referrers(LockType) if isinstance(each, LockType)]


@contextmanager
def without_held_locks() -> Iterator[None]:
    """Does nothing beside another thread, as only a lone thread can tell that a lock is its own."""
    locks = []
    if len(sys._current_frames()) == 1 and _known_lock not in (locks := _all_locks()):
        gc.unfreeze()
        locks = _all_locks()
        gc.freeze()
    held = [lock for lock in locks if lock.locked()]
    for lock in held:
        lock.release()
    try:
        yield
    finally:
        for lock in held:
            lock.acquire()
