# SPDX-License-Identifier: MIT
"""gevent, whose hub starts every greenlet, and is never confined itself."""

from types import ModuleType
from typing import Any

from .._work.confinement import OUTSIDE, bound, current_confinement, run_as
from .for_greenlet import start_under
from .wrapping import Function, follow_method, keep, replacing


def follow(gevent: ModuleType) -> None:
    start_under(gevent.hub.Hub, OUTSIDE)
    gevent.Greenlet.add_spawn_callback(lambda new: start_under(new, current_confinement()))
    original = gevent.hub.spawn_raw

    @replacing(gevent.hub, "spawn_raw")
    def spawn_raw(*args: Any, **kwargs: Any) -> Any:
        new = original(*args, **kwargs)
        start_under(new, current_confinement())
        return new

    vars(gevent)["spawn_raw"] = gevent.hub.spawn_raw


def follow_threads(module: ModuleType) -> None:
    """gevent looks host names up on this pool of real threads."""
    original = module.ThreadPool.spawn

    @replacing(module.ThreadPool, "spawn")
    def spawn(pool: Any, func: Function, *args: Any, **kwargs: Any) -> Any:
        return run_as(OUTSIDE, original, pool, bound(func), *args, **kwargs)


def follow_servers(module: ModuleType) -> None:
    """The hub accepts a server's connections, and their handlers belong to whoever started it."""
    original = module.BaseServer.start

    @replacing(module.BaseServer, "start")
    def start(server: Any) -> None:
        keep(server, current_confinement())
        original(server)

    follow_method(module.BaseServer, "do_handle")
