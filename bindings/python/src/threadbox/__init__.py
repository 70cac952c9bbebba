# SPDX-License-Identifier: MIT
"""Sandbox one thread, or one function, in one line."""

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
    "backend",
    "current",
    "permissions",
    "restrict_process",
    "run",
    "sandbox_function",
    "sandbox_ps",
    "scope",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import run() lazily, so that programs that do not use it never load subprocess."""
        if name not in ("Change", "CompletedRun", "Stats", "run"):
            raise AttributeError(f"module 'threadbox' has no attribute {name!r}")
        from . import _run

        return getattr(_run, name)
