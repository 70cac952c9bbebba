# SPDX-License-Identifier: MIT
"""aiohttp's responses, which open their files and read their bodies when they are sent."""

from types import ModuleType
from typing import Any

from .._work.confinement import Confinement
from .._work.results import follower
from .wrapping import follow_async_method, keep


def follow(module: ModuleType) -> None:
    follower.register(module.StreamResponse, _follow_response)


def _follow_response(response: Any, confinement: Confinement) -> Any:
    for name in ("prepare", "write_eof"):
        follow_async_method(type(response), name)
    keep(response, confinement)
    return response
