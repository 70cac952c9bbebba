# SPDX-License-Identifier: MIT
"""@sandbox_function on the compat backend.

Each call gets a worker that is used once. Its caller takes jobs while it waits, so the function
can start threads that are not confined, and call other sandboxed functions without a promise.
"""

import contextvars
import functools
import threading
import weakref
from collections.abc import Callable
from typing import Any

from .._baseline import refresh_baseline
from .._native import base_layers, current_confinement, lib, new_confinement, run_on_own_thread
from .._policy import Policy
from .threads import FunctionPolicy, become_own_thread, follow_thread_starts

_is_inherited: weakref.WeakKeyDictionary[Policy, bool] = weakref.WeakKeyDictionary()


def call_on_own_thread(
    policy: Policy, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    refresh_baseline()
    if policy not in _is_inherited:
        _study(policy)
    own = new_confinement(FunctionPolicy(policy, _is_inherited[policy]), policy._address)
    outer = (*base_layers(), *current_confinement())
    # A caller that may start the thread passes on only what any new thread would inherit.
    if outer and lib.threadbox_can_start_thread():
        outer = tuple(layer for layer in outer if layer.policy.is_inherited)
    call = functools.partial(contextvars.copy_context().run, function, *args, **kwargs)
    return run_on_own_thread(
        (*outer, *own),
        call,
        [functools.partial(become_own_thread, threading.current_thread().daemon)],
    )


def _study(policy: Policy) -> None:
    is_inherited = ("inherit", "true") in policy._entries()
    if "threading" in policy.promises and not is_inherited:
        follow_thread_starts()
    _is_inherited[policy] = is_inherited
