# SPDX-License-Identifier: MIT
"""Calling an ASGI application under a confinement."""

import inspect
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from .._native import Stepper
from .._steps import Steps
from .confinement import Confinement, current_confinement, runner_as, runner_within

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Scope, Receive, Send], Awaitable[None]]

# With this extension the application would name a file, and the server would open it.
PATH_SEND = "http.response.pathsend"

# The servers' classes whose methods `receive` and `send` work in any sandbox that checks peers.
confinable_cycles: set[type] = set()


def as_coroutine(application: Application) -> Application:
    """Return an application whose call runs no code until its result is awaited."""
    # inspect.iscoroutinefunction() would also accept a plain function that is marked as one.
    function = application if inspect.isfunction(application) else type(application).__call__
    if inspect.isfunction(function) and function.__code__.co_flags & inspect.CO_COROUTINE:
        return application

    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        await application(scope, receive, send)

    return call


def call_application(
    confinement: Confinement,
    application: Application,
    scope: Scope,
    receive: Receive,
    send: Send,
    checks_peers: bool = False,
) -> Steps:
    """Return an awaitable for the call of an application that has passed through as_coroutine().

    `checks_peers` says that the confinement leaves the client's connection usable.
    """
    cycle = getattr(send, "__self__", None)
    is_direct = type(cycle) in confinable_cycles and getattr(receive, "__self__", None) is cycle
    if not (is_direct and checks_peers):
        receive, send = _as_caller(receive, send)
    if PATH_SEND in (extensions := scope.get("extensions") or ()):
        scope["extensions"] = {name: extensions[name] for name in extensions if name != PATH_SEND}
    return Steps(application(scope, receive, send), runner_within(confinement))


def _as_caller(receive: Receive, send: Send) -> tuple[Receive, Send]:
    """These are the code of the server, or of outer middleware, and so keep the caller's rights."""
    run = runner_as(current_confinement())

    async def receive_as_caller() -> Any:
        return await Stepper(receive().__await__(), run)

    async def send_as_caller(message: Message) -> None:
        await Stepper(send(message).__await__(), run)

    return receive_as_caller, send_as_caller
