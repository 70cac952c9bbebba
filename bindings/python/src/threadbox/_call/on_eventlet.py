# SPDX-License-Identifier: MIT
"""Calls under eventlet."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

from .hubs import Expired, current_greenlet, refuse_sharing


class Eventlet:
    def original(self, module: str, name: str) -> Any:
        return getattr(sys.modules["eventlet.patcher"].original(module), name)

    def is_in_hub(self) -> bool:
        return sys.modules["eventlet.hubs"].get_hub().greenlet is current_greenlet()

    def wait_readable(self, descriptor: int, seconds: float | None) -> None:
        hubs = sys.modules["eventlet.hubs"]
        with suppress(Expired):
            hubs.trampoline(descriptor, read=True, timeout=seconds, timeout_exc=Expired)

    @contextmanager
    def own_hub(self, descriptor: int, on_readable: Callable[[], None]) -> Iterator[None]:
        hub = sys.modules["eventlet.hubs"].get_hub()
        listener = hub.add(hub.READ, descriptor, lambda _: on_readable(), None, None)
        try:
            yield
        finally:
            hub.remove(listener)
            if hub.running:
                hub.abort(wait=True)
            if close := getattr(getattr(hub, "poll", None), "close", None):
                close()

    def no_switching(self) -> AbstractContextManager[None]:
        """Eventlet has no way to forbid a switch."""
        refuse_sharing()
