# SPDX-License-Identifier: MIT
"""scope()."""

from __future__ import annotations

import errno
import sys
import traceback
from collections.abc import Callable, Mapping
from types import FrameType
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from .._baseline import refresh_baseline
from .._native import Block
from .._policy import Name, Options, Policy, as_policy, cached
from .._portable.errors import ThreadboxError
from .decorator import decorate
from .in_place import call_in_place
from .suspension import RESUMABLE, refuse_suspension

if TYPE_CHECKING:
    from typing_extensions import Unpack

P = ParamSpec("P")
R = TypeVar("R")


class Scope(Block):
    """What scope() returns. Any number of threads may be inside it, each several times."""

    __module__ = "threadbox"
    __slots__ = ("_debug", "_policy")

    def __init__(self, policy: Policy, debug: Name) -> None:
        self._policy = policy
        self._debug = debug

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        confined: Callable[P, R] = decorate(function, self._policy, self._debug, call_in_place)
        return confined

    if sys.version_info >= (3, 14):

        def __enter__(self) -> None:
            # Here a call into C can raise KeyboardInterrupt after it has succeeded, before
            # the `with` block guards it. An operator cannot.
            return self @ sys._getframe(1)

    def __repr__(self) -> str:
        return f"scope({self._policy!r})"

    def _prepare(self, frame: FrameType | None) -> int:
        """__enter__ calls this with its caller's frame, and enters the policy returned."""
        if frame is not None:
            code = frame.f_code
            if code.co_flags & RESUMABLE or code.co_name == "__enter__":
                refuse_suspension(frame)
        try:
            refresh_baseline()
        except Exception:
            # At shutdown the import system may be gone. Asking first would slow every scope.
            if not sys.is_finalizing():
                raise
        return self._policy._address

    def _check_leaver(self, entered: FrameType | None, leaving: FrameType | None) -> None:
        """Two methods of one object, such as an ExitStack, count as the same code."""
        if not (entered and leaving and _same_object(entered, leaving)):
            raise ThreadboxError(
                "only the code that entered a scope can leave it: use a `with` statement",
                errno.EPERM,
            )


def _same_object(entered: FrameType, leaving: FrameType) -> bool:
    # A call that is still running leaves its scope itself.
    if any(frame is entered for frame, _ in traceback.walk_stack(leaving)):
        return False
    owner = entered.f_locals.get("self")
    return owner is not None and owner is leaving.f_locals.get("self")


def scope(
    promises: str | Policy, debug: Name = None, complain: bool = False, **options: Unpack[Options]
) -> Scope:
    """Confine the calling thread until a `with` block, or a decorated function, ends."""
    return cached(_new_scope, promises, debug, complain, options)


def _new_scope(
    promises: str | Policy, debug: Name, complain: bool, options: Mapping[str, object]
) -> Scope:
    return Scope(as_policy(promises, debug, complain, options), debug)
