# SPDX-License-Identifier: MIT
"""@sandbox_function, and what it shares with @scope."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from .._call import call_at_shutdown, call_in_thread, patching_library, waking_signal
from .._policy import Name, Options, Policy, as_policy
from .._portable.errors import ArgumentError, UnavailableError
from .._steps import LAZY, confine_result, stepwise
from .._workers import call_on_own_thread, prepare_workers
from .in_place import scope_runner

if TYPE_CHECKING:
    from typing_extensions import Unpack

P = ParamSpec("P")
R = TypeVar("R")


def default_name(function: object) -> str:
    name: str = getattr(function, "__qualname__", type(function).__qualname__)
    return name.encode()[-255:].decode(errors="ignore")


def policy_for(function: object, policy: Policy, debug: Name) -> Policy:
    """Name and compile a decorator's policy."""
    if debug in (None, True) and not policy.name:
        policy = as_policy(policy, default_name(function), False, {})
    # The error is raised at call time, so that a module imports on a kernel without Threadbox.
    with suppress(UnavailableError):
        policy._compile()
    return policy


def sandbox_function(
    promises: str | Policy, debug: Name = None, complain: bool = False, **options: Unpack[Options]
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Run each call of the decorated function in a fresh confined thread.

    Coroutines, generators, and calls from a thread that lacks `threading` run in a scope.
    """
    described = as_policy(promises, debug, complain, options)
    call = _call_on_compat if prepare_workers() else call_in_thread
    return lambda function: decorate(function, described, debug, call)


def _call_on_compat(
    policy: Policy, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """A worker's caller can neither let a hub run nor give up on a call that it cannot wake."""
    call = call_in_thread if patching_library() or not waking_signal() else call_on_own_thread
    return call(policy, function, args, kwargs)


def decorate(function: Any, described: Policy, debug: Name, call: Callable[..., Any]) -> Any:
    """Confine a function of any kind. `call` is what runs a plain one."""
    if isinstance(function, staticmethod | classmethod):
        return type(function)(decorate(function.__func__, described, debug, call))
    if not callable(function):
        raise ArgumentError(f"only a function can be decorated, not {function!r}")
    policy = policy_for(function, described, debug)
    run = scope_runner(policy)
    # The interpreter empties modules before its last finalizers run, so these are not globals.
    is_finalizing, call_late, lazy = sys.is_finalizing, call_at_shutdown, LAZY

    def confined(*args: Any, **kwargs: Any) -> Any:
        result = (call_late if is_finalizing() else call)(policy, function, args, kwargs)
        return confine_result(run, result) if type(result) in lazy else result

    return functools.wraps(function)(stepwise(lambda _: run, function) or confined)
