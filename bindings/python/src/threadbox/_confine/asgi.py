# SPDX-License-Identifier: MIT
"""The middleware for ASGI applications, such as FastAPI's and Django's."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._follow.loops import check_loop
from .._native.errors import ArgumentError, ThreadboxError
from .._policy import Name, Options, Policy
from .._work.asgi import Application, Receive, Scope, Send, call_application
from .routes import Routes, RouteTable
from .setup import describe, django_setting, for_work, load_application

if TYPE_CHECKING:
    from typing_extensions import Unpack


def asgi(
    app: Application,
    promises: str | Policy,
    debug: Name = None,
    complain: bool = False,
    *,
    routes: RouteTable | None = None,
    **options: Unpack[Options],
) -> Application:
    """Confine each request and WebSocket of an ASGI application, as @confine does a call.

    `routes` maps path prefixes to the policies that replace the default one beneath them. The
    application's start-up and shutdown are not confined.
    """
    if not callable(app):
        raise ArgumentError(f"the first argument must be an ASGI application, not {app!r}")
    default = for_work(describe(promises, debug, complain, options), debug, "asgi")
    load_application()
    begin = Routes(default, routes).begin
    own_root = _own_root_path(app)

    async def confined(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            try:
                begin("/")
                check_loop()
            except ThreadboxError as error:
                # A server takes an exception here to mean that there is no lifespan, and goes on.
                await receive()
                await send({"type": "lifespan.startup.failed", "message": f"threadbox: {error}"})
            else:
                await app(scope, receive, send)
            return
        path = scope.get("path", "")
        if root := own_root or scope.get("root_path"):
            path = _beneath(root, path)
        confinement = begin(path)
        check_loop()
        await call_application(confinement, app, scope, receive, send)

    return confined


def _own_root_path(app: object) -> str | None:
    """FastAPI and Django can be given a root path, which they use in place of the server's."""
    root = getattr(app, "root_path", None) or django_setting("FORCE_SCRIPT_NAME")
    return root if isinstance(root, str) else None


def _beneath(root: str, path: str) -> str:
    """The part of the path that a framework routes on."""
    rest = path.removeprefix(root)
    return rest if rest[:1] in ("", "/") else path
