# SPDX-License-Identifier: MIT
"""Calling an ASGI application under a confinement."""

import functools
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from .._native import Stepper
from .._steps import Steps
from .confinement import Confinement, current_confinement, run_as, run_within

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Scope, Receive, Send], Awaitable[None]]

# With this extension the application would name a file, and the server would open it.
PATH_SEND = "http.response.pathsend"


def call_application(
    confinement: Confinement, application: Application, scope: Scope, receive: Receive, send: Send
) -> Steps:
    """Return an awaitable for the call.

    `receive` and `send` keep the caller's rights, because they are the server's code. It writes
    its access log there, and may start on the connection's next request.
    """
    as_caller = functools.partial(run_as, current_confinement())

    async def receive_as_caller() -> Any:
        return await Stepper(receive().__await__(), as_caller)

    async def send_as_caller(message: Message) -> None:
        await Stepper(send(message).__await__(), as_caller)

    async def call() -> None:
        await application(scope, receive_as_caller, send_as_caller)

    if PATH_SEND in (extensions := scope.get("extensions") or ()):
        scope["extensions"] = {name: extensions[name] for name in extensions if name != PATH_SEND}
    return Steps(call(), functools.partial(run_within, confinement))
