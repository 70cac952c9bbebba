# SPDX-License-Identifier: MIT
"""What following asyncio's own event loop has in common with following uvloop's.

A task's steps, and a future's callbacks, all reach the loop through call_soon(), with the context
of the code that made them. That context carries the confinement.
"""

import errno
import inspect
import weakref
from asyncio import BaseTransport, _get_running_loop, isfuture
from contextvars import Context
from typing import Any

from .._portable.errors import UnavailableError
from .._steps import confine_result
from .._work.confinement import (
    CARRIED,
    OUTSIDE,
    Confinement,
    bound,
    current_confinement,
    run_within,
    runner_within,
)
from .wrapping import Function, replacing_for_work

_followed: tuple[type, ...] = ()
# The confinement of the code that opened each of asyncio's transports, if it had one.
openers: weakref.WeakKeyDictionary[BaseTransport, Confinement] = weakref.WeakKeyDictionary()


def opened_under(transport: BaseTransport | None) -> Confinement:
    """A transport's callbacks belong to whoever opened it, not to whoever resumes or closes it.

    Otherwise a handler that reads its body would pass its sandbox on to the connection's next
    request.
    """
    return openers[transport] if transport is not None and transport in openers else OUTSIDE


def check_loop() -> None:
    """Raise unless the calling coroutine runs on an event loop that is followed."""
    loop = _get_running_loop()
    if not isinstance(loop, _followed):
        driver = f"{type(loop).__module__}.{type(loop).__name__}" if loop else "no asyncio loop"
        raise UnavailableError(
            f"this coroutine runs on {driver}, so the tasks that it starts could not be confined: "
            "run it on asyncio or uvloop",
            errno.EOPNOTSUPP,
        )


def follow_loop(loop_class: type, timer: str) -> None:
    """`timer` is whichever of call_at and call_later the other one calls."""
    global _followed  # noqa: PLW0603 (isinstance() needs a tuple)
    _follow_call(loop_class, "call_soon")
    _follow_call(loop_class, "call_soon_threadsafe")
    follow_watcher(loop_class, timer)
    _follow_tasks(loop_class)
    _followed = (*_followed, loop_class)


def follow_watcher(loop_class: type, name: str) -> None:
    """Wrap a method that takes a descriptor, a signal or a time, and then a callback."""
    original = getattr(loop_class, name)

    @replacing_for_work(loop_class, name)
    def schedule(loop: Any, *args: Any, **kwargs: Any) -> Any:
        if "callback" in kwargs:
            kwargs["callback"] = bound(kwargs["callback"])
        elif len(args) > 1:
            args = (args[0], bound(args[1]), *args[2:])
        return original(loop, *args, **kwargs)


def _follow_call(loop_class: type, name: str) -> None:
    original = getattr(loop_class, name)

    @replacing_for_work(loop_class, name)
    def call(loop: Any, callback: Function, *args: Any, context: Context | None = None) -> Any:
        confinement = caller = current_confinement()
        owner = getattr(callback, "__self__", None)
        if isinstance(owner, BaseTransport):
            confinement = opened_under(owner)
        elif context is not None:
            confinement = context.get(CARRIED, OUTSIDE)
            # A future calls back whoever waits for it. Any other callback is the caller's own.
            if confinement is not caller and not any(map(isfuture, (owner, *args[:1]))):
                confinement = (*confinement, *(each for each in caller if each not in confinement))
            elif not confinement:
                return original(loop, callback, *args, context=context)
        return original(loop, run_within, confinement, callback, *args, context=context)


def _follow_tasks(loop_class: Any) -> None:
    original = loop_class.create_task

    @replacing_for_work(loop_class, "create_task")
    def create_task(loop: Any, coro: Any, **options: Any) -> Any:
        if confinement := current_confinement():
            context = options.get("context")
            carried = CARRIED.get() if context is None else context.get(CARRIED)
            # A task that is given a context of its own must not lose the sandbox with it.
            if carried is not confinement:
                coro = _confined(coro, confinement)
        return original(loop, coro, **options)


def _confined(coroutine: Any, confinement: Confinement) -> Any:
    async def wait() -> Any:
        return await coroutine

    native = coroutine if inspect.iscoroutine(coroutine) else wait()
    return confine_result(runner_within(confinement), native)
