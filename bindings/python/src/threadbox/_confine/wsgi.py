# SPDX-License-Identifier: MIT
"""The middleware for WSGI applications, such as Flask's and Django's."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from .._native import ConfinedIterable, respond
from .._policy import Name, Options, Policy
from .._portable.errors import ArgumentError
from .._work.confinement import Confinement, run_within
from .._work.results import is_finished, is_open_file
from .._workers import has_workers
from .routes import Routes, RouteTable
from .setup import describe, for_work, is_switched_off, load_application

if TYPE_CHECKING:
    from typing_extensions import Unpack

Application = Callable[[dict[str, Any], Any], Iterable[bytes]]


def wsgi(
    app: Application,
    promises: str | Policy,
    debug: Name = None,
    complain: bool = False,
    *,
    routes: RouteTable | None = None,
    **options: Unpack[Options],
) -> Application:
    """Confine each request to a WSGI application, as @confine does a call.

    `routes` maps path prefixes to the policies that replace the default one beneath them.
    """
    if not callable(app):
        raise ArgumentError(f"the first argument must be a WSGI application, not {app!r}")
    if is_switched_off():
        return app
    default = for_work(describe(promises, debug, complain, options), debug, "wsgi")
    load_application()
    table = Routes(default, routes, as_served=lambda text: text.encode().decode("latin-1"))
    has_routes = bool(routes)
    if has_workers():
        app = _in_one_step(app)

    def confined(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        confinement = table.begin(environ.get("PATH_INFO", "")) if has_routes else default.begin()
        body = respond(confinement, app, environ, start_response)
        if type(body) in (ConfinedIterable, list) or _can_pass_on(body, confinement):
            return body
        return ConfinedIterable(body, confinement)

    return confined


def _in_one_step(app: Application) -> Application:
    """Each step on a worker costs two switches of thread, and a list needs no further steps."""

    def respond_at_once(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        body = app(environ, start_response)
        check = is_finished.get(type(body))
        return list(body) if check and check(body) else body

    return respond_at_once


def _can_pass_on(wrapper: Any, confinement: Confinement) -> bool:
    """The server may have its own file wrapper back, if closing that can be confined."""
    if not is_open_file(wrapper) or "close" not in getattr(wrapper, "__dict__", ()):
        return False
    wrapper.close = functools.partial(run_within, confinement, wrapper.close)
    return True
