# SPDX-License-Identifier: MIT
"""Calls under gevent."""

import errno
import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any, NoReturn

from .._portable.errors import ThreadboxError
from .hubs import Expired, current_greenlet, refuse_sharing

READABLE = 1


class Gevent:
    def original(self, module: str, name: str) -> Any:
        return sys.modules["gevent.monkey"].get_original(module, name)

    def is_in_hub(self) -> bool:
        return sys.modules["gevent"].get_hub() is current_greenlet()

    def wait_readable(self, descriptor: int, seconds: float | None) -> None:
        with suppress(Expired):
            import_module("gevent.socket").wait_read(descriptor, seconds, Expired())

    @contextmanager
    def own_hub(self, descriptor: int, on_readable: Callable[[], None]) -> Iterator[None]:
        _let_sockets_cross_threads()
        hubs = sys.modules["gevent.hub"]
        hub = hubs.Hub(_loop_class()(default=False))
        hubs.set_hub(hub)
        watcher = hub.loop.io(descriptor, READABLE)
        try:
            watcher.start(on_readable)
            # The default resolver starts threads, which the function may not have promised.
            hub.resolver = import_module("gevent.resolver.blocking").Resolver(hub)
            yield
        finally:
            watcher.stop()
            watcher.close()
            _end(hub)

    @contextmanager
    def no_switching(self) -> Iterator[None]:
        """The hub calls a greenlet's switch_out() before it lets another one run."""
        attributes = vars(current_greenlet())
        earlier = attributes.get("switch_out")
        try:
            attributes["switch_out"] = refuse_sharing
            yield
        finally:
            del attributes["switch_out"]
            if earlier:
                attributes["switch_out"] = earlier


def _end(hub: Any) -> None:
    """The loop is not destroyed: sockets that outlive the call use it, and the last frees it."""
    loop, loop_exit = hub.loop, sys.modules["gevent.exceptions"].LoopExit
    # The first throw leaves the loop, and the second ends the hub's greenlet.
    while not hub.dead:
        loop.break_()
        with suppress(loop_exit):
            hub.throw()
    del hub.resolver, hub.threadpool
    sys.modules["gevent.hub"].set_hub(None)


@functools.cache
def _loop_class() -> Any:
    def refuse_children(_: object) -> NoReturn:
        raise ThreadboxError(
            "gevent's subprocess works only on the main thread, and a sandboxed function has its "
            "own: start the program outside the function, with threadbox.run()",
            errno.EOPNOTSUPP,
        )

    # Popen calls this method before it forks. Otherwise it would fail with the child running.
    return type("Loop", (sys.modules["gevent"].config.loop,), {"install_sigchld": refuse_children})


@functools.cache
def _let_sockets_cross_threads() -> None:
    """A socket waits on the hub that it was made under, so arguments and pools would not work."""
    sockets, get_hub = import_module("gevent.socket"), sys.modules["gevent"].get_hub
    base = import_module("gevent._socketcommon").SocketMixin
    wait_at_home = base._wait

    def wait(self: Any, watcher: Any, timeout_exc: BaseException | None = None) -> None:
        if watcher is None or self.hub is get_hub():
            wait_at_home(self, watcher, timeout_exc)
        else:
            wait_here = sockets.wait_read if watcher is self._read_event else sockets.wait_write
            wait_here(self.fileno(), self.timeout, timeout_exc or TimeoutError("timed out"))

    base._wait = wait
