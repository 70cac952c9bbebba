# SPDX-License-Identifier: MIT
"""Policies."""

import functools
from typing import Any, Literal, TypedDict

from ._errors import ArgumentError, last_error, to_c
from ._ffi import ffi, lib

Name = str | bool | None


class Options(TypedDict, total=False):
    """The keyword arguments that every way of making a sandbox takes."""

    on_violation: Literal["kill", "deny"]


class Policy:
    def __init__(
        self, promises: str, debug: Name = None, complain: bool = False, **options: Any
    ) -> None:
        if debug is not None and not isinstance(debug, str | bool):
            raise ArgumentError(f"debug must be a name or False, not {debug!r}")
        name = to_c("the name", debug) if isinstance(debug, str) else ffi.NULL
        handle = lib.threadbox_policy_new(to_c("the promise string", promises), name)
        if not handle:
            raise last_error()
        self._handle = ffi.gc(handle, lib.threadbox_policy_free)
        for option, value in {"complain": complain, **options}.items():
            text = str(value) if isinstance(value, bool) else value
            if lib.threadbox_policy_set(handle, option.encode(), to_c(option, text)) < 0:
                raise last_error()


cached_policy = functools.lru_cache(maxsize=64, typed=True)(Policy)
