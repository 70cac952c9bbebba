# SPDX-License-Identifier: MIT
"""Werkzeug's and Flask's responses, whose body may be a generator."""

from types import ModuleType
from typing import Any

from .._native import ConfinedIterable
from .._work.confinement import Confinement, bound
from .._work.results import follower, is_finished, is_open_file
from .wrapping import Function, replacing


def follow(module: ModuleType) -> None:
    follower.register(module.Response, _follow_response)
    _recognize_finished(module)
    original = module.Response.call_on_close

    @replacing(module.Response, "call_on_close")
    def call_on_close(response: Any, func: Function) -> Function:
        original(response, bound(func))
        return func


def _recognize_finished(module: ModuleType) -> None:
    close = module.Response.close

    def is_plain_response(body: Any) -> bool:
        """Any other version of Werkzeug, or wrapper round its body, takes the usual steps."""
        try:
            close_parts, close_response = body._callbacks
            response = close_response.__self__
            return (
                close_response.__func__ is close
                and close_parts.__self__.gi_code is module._iter_encoded.__code__
                and type(response.response) is list
                and not response._on_close
            )
        except (AttributeError, ValueError):
            return False

    is_finished[module.ClosingIterator] = is_plain_response


def _follow_response(response: Any, confinement: Confinement) -> Any:
    if not response.is_sequence and not is_open_file(response.response):
        response.response = ConfinedIterable(response.response, confinement)
    return response
