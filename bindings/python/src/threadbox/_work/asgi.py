# SPDX-License-Identifier: MIT
"""Calling an ASGI application under a confinement."""

import functools
import inspect
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from .._native import Stepper, call_in_steps
from .._steps import Steps
from .confinement import Confinement, current_confinement, runner_as, runner_within

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Scope, Receive, Send], Awaitable[None]]

# With this extension the application would name a file, and the server would open it.
PATH_SEND = "http.response.pathsend"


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
    confinement: Confinement, application: Application, scope: Scope, receive: Receive, send: Send
) -> Steps:
    """Return an awaitable for the call of an application that has passed through as_coroutine().

    `receive` and `send` keep the caller's rights, because they are the server's code. It writes
    its access log there, and may start on the connection's next request.
    """
    as_caller = runner_as(current_confinement())

    async def receive_as_caller() -> Any:
        return await Stepper(receive().__await__(), as_caller)

    send_as_caller = functools.partial(call_in_steps, as_caller, send)
    if PATH_SEND in (extensions := scope.get("extensions") or ()):
        scope["extensions"] = {name: extensions[name] for name in extensions if name != PATH_SEND}
    return Steps(application(scope, receive_as_caller, send_as_caller), runner_within(confinement))
