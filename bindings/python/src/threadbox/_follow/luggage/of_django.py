# SPDX-License-Identifier: MIT
"""Django, whose database connections belong to a thread, and so cannot go along with a call.

A query on another thread would miss the caller's transaction, and survive its rollback.
"""

import errno
import functools
import sys
import threading
from types import ModuleType
from typing import Any

from ..._portable.errors import UnavailableError
from ..._workers.luggage import Luggage, Undo, packers
from ..wrapping import replacing


class LeftBehind(threading.local):
    # The connections on which the callers of the running code have a transaction open.
    connections: tuple[Any, ...] = ()


_left_behind = LeftBehind()


def pack(module: ModuleType) -> None:
    packers.append(_pack_transactions)
    original = module.BaseDatabaseWrapper.ensure_connection

    # Django calls this before each query, and on entering atomic().
    @replacing(module.BaseDatabaseWrapper, "ensure_connection")
    def ensure_connection(connection: Any) -> Any:
        for other in _left_behind.connections:
            if other.alias == connection.alias and other is not connection:
                raise UnavailableError(
                    "on the compat backend a confined or trusted function runs on another thread, "
                    "where its queries would miss the caller's atomic() and its rollback: put "
                    "atomic() inside the function, or use threadbox.wsgi or threadbox.asgi",
                    errno.EOPNOTSUPP,
                )
        return original(connection)


def _pack_transactions() -> Luggage | None:
    # Asking for the connections of a project that has no settings yet would be an error.
    if not sys.modules["django.conf"].settings.configured:
        return None
    opened = sys.modules["django.db"].connections.all(initialized_only=True)
    left = (*_left_behind.connections, *(each for each in opened if each.in_atomic_block))
    return functools.partial(_note, left) if left else None


def _note(left: tuple[Any, ...]) -> Undo:
    earlier, _left_behind.connections = _left_behind.connections, left
    return functools.partial(_note, earlier)
