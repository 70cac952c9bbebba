# SPDX-License-Identifier: MIT
"""Calls that finalizers make while the interpreter shuts down, when no new thread can run."""

import errno
from collections.abc import Callable
from typing import Any

from .._native import call_in_scope, ffi, lib
from .._native.errors import error_for
from .._policy import Policy


def _bind() -> Callable[..., Any]:
    """The interpreter empties modules before its last finalizers run, so this uses no globals."""
    in_scope, backend, text, error = call_in_scope, lib.threadbox_backend, ffi.string, error_for
    unsupported = errno.EOPNOTSUPP

    def call(
        policy: Policy, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        if (name := backend()) and text(name) == b"compat":
            raise error(
                unsupported,
                b"Python is shutting down and starts no more threads, and the compat backend has "
                b"no scopes: call the function before the program ends, not from a finalizer",
            )
        # The baseline is left alone, since the import system may be gone.
        return in_scope(policy._address, function, args, kwargs)

    return call


call_at_shutdown = _bind()
