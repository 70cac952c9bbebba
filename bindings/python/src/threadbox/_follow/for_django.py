# SPDX-License-Identifier: MIT
"""Django's responses that stream, or that render their template later."""

import functools
import inspect
from types import ModuleType
from typing import Any

from .._native import ConfinedIterable
from .._work.confinement import Confinement, run_within
from .._work.results import follow_result, follower
from .wrapping import follow_method, keep


def follow(module: ModuleType) -> None:
    follower.register(module.StreamingHttpResponse, _follow_stream)


def follow_templates(module: ModuleType) -> None:
    follower.register(module.SimpleTemplateResponse, _follow_template)


def _follow_stream(response: Any, confinement: Confinement) -> Any:
    # A FileResponse has its file open already, and new content would replace it.
    if getattr(response, "file_to_stream", None) is not None:
        return response
    closers = response._resource_closers
    closers[:] = [functools.partial(run_within, confinement, close) for close in closers]
    content = response.streaming_content
    if inspect.isasyncgen(content):
        response.streaming_content = follow_result(content, confinement)
    else:
        response.streaming_content = ConfinedIterable(content, confinement)
    return response


def _follow_template(response: Any, confinement: Confinement) -> Any:
    follow_method(type(response), "render")
    keep(response, confinement)
    return response
