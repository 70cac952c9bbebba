# SPDX-License-Identifier: MIT
"""@confine."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from .._follow.loops import check_loop
from .._native import new_confinement
from .._policy import Name, Options, Policy
from .._portable.errors import ArgumentError, UnavailableError
from .._sandbox.decorator import default_name
from .._steps import Runner, stepwise
from .._work.confinement import run_within
from .._work.policy import WorkPolicy
from .._work.results import follow_result, runner
from .members import wrap_members
from .setup import describe, for_work, is_switched_off

if TYPE_CHECKING:
    from typing_extensions import Unpack

T = TypeVar("T")


class Decorator:
    def __init__(self, policy: Policy | None, debug: Name) -> None:
        """Without a policy, it leaves its target as it is."""
        self._policy = policy
        self._debug = debug

    def __call__(self, target: T) -> T:
        if self._policy is None:
            return target
        name = default_name(getattr(target, "__func__", target))
        policy = for_work(self._policy, self._debug, name)
        # The error is raised at call time, so that a module imports on a kernel without Threadbox.
        with suppress(UnavailableError):
            policy._compile()
        confined: T = wrap_members(target, functools.partial(confine_function, policy))
        return confined

    def __enter__(self) -> NoReturn:
        raise ArgumentError("confine is a decorator: put the block in a function, or use scope()")

    def __exit__(self, *exception: object) -> None:
        """Python looks for this method before it calls __enter__."""


def confine(
    promises: str | Policy, debug: Name = None, complain: bool = False, **options: Unpack[Options]
) -> Decorator:
    """Confine a function, coroutine, generator or class, and all the work that it hands on.

    The sandbox follows into tasks, callbacks, pools, threads, processes and lazy responses. Unless
    the arguments say otherwise, a violation raises PermissionError.
    """
    # The forgotten brackets of a bare @confine must be an error in every mode.
    if not callable(promises) and is_switched_off():
        return Decorator(None, debug)
    return Decorator(describe(promises, debug, complain, options), debug)


def confine_function(
    policy: WorkPolicy, function: Callable[..., Any], model: object
) -> Callable[..., Any]:
    def begin(is_async: bool) -> Runner:
        confinement = policy.begin()
        if is_async:
            check_loop()
        return runner(confinement)

    # The interpreter empties modules before its last finalizers run, so these are not globals.
    is_finalizing, begin_late, run_late = sys.is_finalizing, new_confinement, run_within

    def confined(*args: Any, **kwargs: Any) -> Any:
        if is_finalizing():
            return run_late(begin_late(policy, policy._address), function, *args, **kwargs)
        confinement = policy.begin()
        return follow_result(run_within(confinement, function, *args, **kwargs), confinement)

    return stepwise(begin, function, model) or confined
