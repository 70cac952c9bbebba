# SPDX-License-Identifier: MIT
"""@sandbox_function."""

from __future__ import annotations

import functools
import inspect
import types
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from ._errors import ArgumentError, UnavailableError
from ._policy import Name, Options, Policy, as_policy
from ._thread import call_in_thread

if TYPE_CHECKING:
    from typing_extensions import Unpack

P = ParamSpec("P")
R = TypeVar("R")

LAZY = (types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType)


def default_name(function: object) -> str:
    name: str = getattr(function, "__qualname__", type(function).__qualname__)
    return name.encode()[-255:].decode(errors="ignore")


def policy_for(function: object, policy: Policy, debug: Name) -> Policy:
    """Name and compile a decorator's policy."""
    if debug in (None, True) and not policy.name:
        policy = as_policy(policy, default_name(function), False, {})
    # The call reports this instead, so that a module still imports on a kernel without Threadbox.
    with suppress(UnavailableError):
        policy._compile()
    return policy


def sandbox_function(
    promises: str | Policy, debug: Name = None, complain: bool = False, **options: Unpack[Options]
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Run each call of the decorated function in a fresh confined thread."""
    described = as_policy(promises, debug, complain, options)

    def decorate(function: Any) -> Any:
        if isinstance(function, staticmethod | classmethod):
            return type(function)(decorate(function.__func__))
        name = default_name(function)
        refusal = f"{name} would run after its sandbox has ended: decorate a plain function"
        if (
            inspect.isgeneratorfunction(function)
            or inspect.iscoroutinefunction(function)
            or inspect.isasyncgenfunction(function)
        ):
            raise ArgumentError(refusal)
        policy = policy_for(function, described, debug)

        @functools.wraps(function)
        def confined(*args: Any, **kwargs: Any) -> Any:
            result = call_in_thread(policy, lambda: function(*args, **kwargs))
            if isinstance(result, LAZY):
                raise ArgumentError(refusal)
            return result

        return confined

    return decorate
