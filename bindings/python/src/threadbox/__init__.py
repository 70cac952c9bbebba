# SPDX-License-Identifier: MIT
"""Sandbox one thread, or one function, in one line."""

from ._decorator import sandbox_function
from ._errors import PolicyError, ThreadboxError, UnavailableError
from ._policy import Policy
from ._sandbox import Sandbox, backend, current, permissions, sandbox_ps, version

__version__ = version()

__all__ = [
    "Policy",
    "PolicyError",
    "Sandbox",
    "ThreadboxError",
    "UnavailableError",
    "backend",
    "current",
    "permissions",
    "sandbox_function",
    "sandbox_ps",
]
