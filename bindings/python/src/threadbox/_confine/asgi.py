# SPDX-License-Identifier: MIT
"""The middleware for ASGI applications, such as FastAPI's and Django's."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._follow.loops import check_loop
from .._policy import Name, Options, Policy
from .._portable.errors import ArgumentError, ThreadboxError
from .._work.asgi import Application, Receive, Scope, Send, as_coroutine, call_application
from .._work.policy import WorkPolicy
from .routes import Routes, RouteTable
from .setup import describe, django_setting, for_work, is_switched_off, load_application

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
    if is_switched_off():
        return app
    default = for_work(describe(promises, debug, complain, options), debug, "asgi")
    load_application()
    table, has_routes = Routes(default, routes), bool(routes)
    own_root = _own_root_path(app)
    app = as_coroutine(app)

    async def confined(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            if await _can_start(default, receive, send):
                await app(scope, receive, send)
            return
        confinement = table.begin(_routed_path(scope, own_root)) if has_routes else default.begin()
        check_loop()
        await call_application(confinement, app, scope, receive, send, table.checks_peers)

    return confined


async def _can_start(policy: WorkPolicy, receive: Receive, send: Send) -> bool:
    try:
        policy.begin()
        check_loop()
    except ThreadboxError as error:
        # A server would take an exception to mean that there is no lifespan, and go on.
        await receive()
        await send({"type": "lifespan.startup.failed", "message": f"threadbox: {error}"})
        return False
    return True


def _own_root_path(app: object) -> str | None:
    """FastAPI and Django can be given a root path, which they use in place of the server's."""
    root = getattr(app, "root_path", None) or django_setting("FORCE_SCRIPT_NAME")
    return root if isinstance(root, str) else None


def _routed_path(scope: Scope, own_root: str | None) -> str:
    """The part of the path that a framework routes on."""
    path: str = scope.get("path", "")
    rest = path.removeprefix(own_root or scope.get("root_path") or "")
    return rest if rest[:1] in ("", "/") else path
