# SPDX-License-Identifier: MIT
"""Starlette's and FastAPI's responses, which open their files and stream when they are sent."""

from types import ModuleType
from typing import Any

from .._work.asgi import as_coroutine, call_application
from .._work.confinement import Confinement, current_confinement
from .._work.results import follower
from .wrapping import follow_async_method, is_replaced, keep, kept_by, replacing


def follow(responses: ModuleType) -> None:
    send_bytes = responses.Response.__call__

    @follower.register(responses.Response)
    def follow_response(response: Any, confinement: Confinement) -> Any:
        if type(response).__call__ is not send_bytes or response.background is not None:
            _follow_sending(type(response))
            keep(response, confinement)
        return response


def _follow_sending(response_class: Any) -> None:
    if is_replaced(response_class, "__call__"):
        return
    original = response_class.__call__

    @replacing(response_class, "__call__")
    async def call(response: Any, scope: Any, receive: Any, send: Any) -> None:
        application = original.__get__(response)
        if confinement := kept_by(response):
            await call_application(confinement, as_coroutine(application), scope, receive, send)
        else:
            await application(scope, receive, send)


def follow_tasks(background: ModuleType) -> None:
    """FastAPI attaches the tasks that a route has added only after the route has returned."""
    original = background.BackgroundTask.__init__

    @replacing(background.BackgroundTask, "__init__")
    def record_maker(task: Any, /, *args: Any, **kwargs: Any) -> None:
        original(task, *args, **kwargs)
        keep(task, current_confinement())

    follow_async_method(background.BackgroundTask, "__call__")
