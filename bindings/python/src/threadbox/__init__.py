# SPDX-License-Identifier: MIT
"""Sandbox one thread, or one function, in one line."""

from ._decorator import sandbox_function
from ._errors import PolicyError, ThreadboxError, UnavailableError
from ._policy import Policy
from ._sandbox import Sandbox, backend, current, permissions, restrict_process, sandbox_ps, version
from ._scope import Scope, scope

__version__ = version()

__all__ = [
    "Policy",
    "PolicyError",
    "Sandbox",
    "Scope",
    "ThreadboxError",
    "UnavailableError",
    "backend",
    "current",
    "permissions",
    "restrict_process",
    "sandbox_function",
    "sandbox_ps",
    "scope",
]
