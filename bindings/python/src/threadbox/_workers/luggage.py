# SPDX-License-Identifier: MIT
"""What a library keeps for each thread, and a call has to take along to another one.

A packer runs on the calling thread before each call that changes threads. It returns None, or a
function for the other thread. That function sets its thread up, and returns one that undoes this.
"""

import functools
import threading
from collections.abc import Callable
from typing import Any

Undo = Callable[[], object]
Luggage = Callable[[], Undo]

packers: list[Callable[[], Luggage | None]] = []


def take_along(local: threading.local) -> None:
    """Let a call see the values that its caller has in a thread-local. Changes do not come back."""

    def replace(values: dict[str, Any]) -> Undo:
        own = vars(local)
        earlier = own.copy()
        own.clear()
        own.update(values)
        return functools.partial(replace, earlier)

    def pack() -> Luggage | None:
        values = vars(local)
        return functools.partial(replace, values.copy()) if values else None

    packers.append(pack)
