# SPDX-License-Identifier: MIT
"""Sandbox one request, one function or one thread, in one line."""

from typing import TYPE_CHECKING

from ._native.errors import ArgumentError, PolicyError, ThreadboxError, UnavailableError
from ._policy import Policy
from ._sandbox.calls import (
    Sandbox,
    backend,
    current,
    permissions,
    restrict_process,
    sandbox_ps,
    version,
)
from ._sandbox.decorator import sandbox_function
from ._sandbox.scope import Scope, scope

if TYPE_CHECKING:
    from ._confine import asgi, confine, trusted, wsgi
    from ._run import Change, CompletedRun, Stats, run

__version__ = version()

__all__ = [
    "ArgumentError",
    "Change",
    "CompletedRun",
    "Policy",
    "PolicyError",
    "Sandbox",
    "Scope",
    "Stats",
    "ThreadboxError",
    "UnavailableError",
    "asgi",
    "backend",
    "confine",
    "current",
    "permissions",
    "restrict_process",
    "run",
    "sandbox_function",
    "sandbox_ps",
    "scope",
    "trusted",
    "wsgi",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import the larger parts lazily, so that a program pays only for those that it uses."""
        if name in ("asgi", "confine", "trusted", "wsgi"):
            from . import _confine as part
        elif name in ("Change", "CompletedRun", "Stats", "run"):
            from . import _run as part
        else:
            raise AttributeError(f"module 'threadbox' has no attribute {name!r}")
        return getattr(part, name)
