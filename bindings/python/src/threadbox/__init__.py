# SPDX-License-Identifier: MIT
"""Sandbox one request, one function or one thread, in one line."""

import sys
from typing import TYPE_CHECKING

from ._portable.errors import (
    ArgumentError,
    IsolationError,
    PolicyError,
    ThreadboxError,
    UnavailableError,
)
from ._portable.violation import Violation


def _load_compiled_parts() -> bool:
    # Such an interpreter would load the extension, and crash in it.
    if "t" in getattr(sys, "abiflags", ""):
        from ._portable.stand_ins import is_off

        if is_off():
            return False
        raise ImportError(
            "threadbox does not support free-threaded Python: use a build with the GIL"
        )
    if sys.platform == "linux":
        try:
            from . import _native
        except ImportError as error:
            # A part that is there but broken must show its own error.
            if error.name not in (f"{__name__}._native", f"{__name__}._native._ffi"):
                raise
            return False
        return bool(_native)
    return False


if TYPE_CHECKING or _load_compiled_parts():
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
    from ._violations.report import last_violation

    __version__ = version()
else:
    from ._portable.stand_ins import STAND_INS

    globals().update(STAND_INS)

if TYPE_CHECKING:
    from ._confine import asgi, confine, trusted, wsgi
    from ._install import install
    from ._isolate import isolate
    from ._run import Change, CompletedRun, Event, Popen, Stats, run

__all__ = [
    "ArgumentError",
    "Change",
    "CompletedRun",
    "Event",
    "IsolationError",
    "Policy",
    "PolicyError",
    "Popen",
    "Sandbox",
    "Scope",
    "Stats",
    "ThreadboxError",
    "UnavailableError",
    "Violation",
    "asgi",
    "backend",
    "confine",
    "current",
    "install",
    "isolate",
    "last_violation",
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
        elif name == "install":
            from . import _install as part
        elif name == "isolate":
            from . import _isolate as part
        elif name == "__version__":
            from importlib.metadata import version

            return version(__name__)
        elif name in ("Change", "CompletedRun", "Event", "Popen", "Stats", "run"):
            from . import _run as part
        else:
            raise AttributeError(f"module 'threadbox' has no attribute {name!r}")
        return getattr(part, name)
