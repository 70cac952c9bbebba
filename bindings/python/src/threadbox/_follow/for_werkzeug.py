# SPDX-License-Identifier: MIT
"""Werkzeug's and Flask's responses, whose body may be a generator."""

from types import ModuleType
from typing import Any

from .._native import ConfinedIterable
from .._work.confinement import Confinement, bound
from .._work.results import follower, is_open_file
from .wrapping import Function, replacing


def follow(module: ModuleType) -> None:
    follower.register(module.Response, _follow_response)
    original = module.Response.call_on_close

    @replacing(module.Response, "call_on_close")
    def call_on_close(response: Any, func: Function) -> Function:
        original(response, bound(func))
        return func


def _follow_response(response: Any, confinement: Confinement) -> Any:
    if not response.is_sequence and not is_open_file(response.response):
        response.response = ConfinedIterable(response.response, confinement)
    return response
