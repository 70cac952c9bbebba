# SPDX-License-Identifier: MIT
"""What a call needs from gevent or eventlet. Each gives every real thread a hub of its own."""

import errno
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NoReturn, Protocol

from .._portable.errors import ThreadboxError


class Library(Protocol):
    def original(self, module: str, name: str) -> Any:
        """Return what the standard library had before it was patched."""

    def is_in_hub(self) -> bool:
        """Whether the hub itself is running, as in a signal handler. It cannot wait for itself."""

    def wait_readable(self, descriptor: int, seconds: float | None) -> None:
        """Let the thread's other greenlets run meanwhile."""

    def own_hub(
        self, descriptor: int, on_readable: Callable[[], None]
    ) -> AbstractContextManager[None]:
        """Give a new thread a hub that watches a descriptor, and free it afterwards."""

    def no_switching(self) -> AbstractContextManager[None]:
        """Keep other greenlets from running on this thread, or raise."""


def current_greenlet() -> Any:
    return sys.modules["greenlet"].getcurrent()


class Expired(Exception):
    """A wait's own timeout, which must not be taken for one of the program's."""


def refuse_sharing() -> NoReturn:
    raise ThreadboxError(
        "this thread lacks threading, so the function's sandbox would confine the thread's other "
        "greenlets too: promise threading",
        errno.EPERM,
    )
