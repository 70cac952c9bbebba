# SPDX-License-Identifier: MIT
"""Running a call, or one step of it, in a scope on the caller's thread."""

import sys
from collections.abc import Callable
from typing import Any

from .._baseline import refresh_baseline
from .._native import call_in_scope
from .._policy import Policy
from .._steps import Runner


def call_in_place(
    policy: Policy, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    refresh_baseline()
    return call_in_scope(policy._address, function, args, kwargs)


def scope_runner(policy: Policy) -> Runner:
    # The interpreter empties modules before its last finalizers run, so these are not globals.
    is_finalizing, refresh, call = sys.is_finalizing, refresh_baseline, call_in_scope

    def run(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        # At shutdown the import system may be gone.
        if not is_finalizing():
            refresh()
        return call(policy._address, function, args, kwargs)

    return run
