# SPDX-License-Identifier: MIT
"""The decorator, and what it makes of a function."""

from __future__ import annotations

import errno
import functools
import inspect
import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, overload

from .._policy import Name, Options, Policy, as_policy
from .._portable.errors import ArgumentError, PolicyError, ThreadboxError
from .._sandbox.decorator import default_name, policy_for
from .._work.confinement import has_layers
from . import channel
from .call import run_calls
from .keeping import Slot
from .limits import Limits
from .plan import Plan
from .starting import own_function

if TYPE_CHECKING:
    from typing_extensions import Unpack

P = ParamSpec("P")
R = TypeVar("R")

LAZY_KINDS = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)


class Isolated(Generic[P, R]):
    """A function that runs each call in a process of its own."""

    __wrapped__: Callable[P, R]

    def __init__(self, slot: Slot, bound: tuple[object, ...] = ()) -> None:
        functools.update_wrapper(self, slot.plan.function, updated=())
        self._slot, self._bound = slot, bound
        if bound:
            self.__wrapped__ = functools.partial(slot.plan.function, *bound)

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        # A function that calls itself stays in its child.
        if own_function and own_function[0] is self._slot.plan.function:
            return self.__wrapped__(*args, **kwargs)
        result: R = run_calls(self._slot, [(self._bound + args, kwargs)], 1)[0]
        return result

    def map(
        self, items: Iterable[Any], /, *more: Iterable[Any], workers: int | None = None
    ) -> list[R]:
        """Call it on each item, `workers` at a time, and return the results in order.

        Further iterables give further arguments. The first error stops all the other calls.
        """
        if workers is None:
            workers = len(os.sched_getaffinity(0))
        if not isinstance(workers, int) or workers < 1:
            raise PolicyError(f"workers cannot be {workers!r}: give a whole number above zero")
        rows = zip(items, *more, strict=False)
        return run_calls(self._slot, ((self._bound + row, {}) for row in rows), workers)

    def start(self) -> None:
        """Make the template now, so that no child sees what the process learns afterwards."""
        try:
            self._slot.link()
        except OSError as error:
            raise channel.as_error(error) from error
        self._slot.is_pinned = True

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Isolated[P, R]: ...
    @overload
    def __get__(self, instance: object, owner: type | None = None) -> Isolated[..., R]: ...
    def __get__(self, instance: object, owner: type | None = None) -> Isolated[..., R]:
        return self if instance is None or self._bound else Isolated(self._slot, (instance,))

    def __reduce__(self) -> str | tuple[Any, ...]:
        """It is pickled by name, as a function is, so that a pool of processes can take it."""
        name: str = vars(self).get("__qualname__", "")
        return (getattr, (*self._bound, name.rpartition(".")[2])) if self._bound else name


def isolate(
    promises: str | Policy,
    debug: Name = None,
    complain: bool = False,
    *,
    timeout: float | str | None = None,
    cpu_time: float | str | None = None,
    memory: int | str | None = None,
    **options: Unpack[Options],
) -> Callable[[Callable[P, R]], Isolated[P, R]]:
    """Run each call of the decorated function in a process of its own, under a ceiling.

    Arguments are pickled, and only plain data comes back. If the process crashes, is killed or
    reaches a limit, the call raises IsolationError.
    """
    described = as_policy(promises, debug, complain, options)
    limits = Limits.parse(timeout, cpu_time, memory)

    def decorate(function: Any) -> Any:
        if isinstance(function, staticmethod | classmethod):
            return type(function)(decorate(function.__func__))
        name = default_name(function)
        if not callable(function) or inspect.isclass(function):
            raise ArgumentError(f"only a function can be isolated, not {function!r}")
        if any(is_kind(function) for is_kind in LAZY_KINDS):
            raise ArgumentError(
                f"{name} is a coroutine or a generator, which cannot be isolated: make it a plain "
                "function, and call that with asyncio.to_thread() if need be"
            )
        if has_layers():
            raise ThreadboxError(
                f"{name} cannot be isolated from inside a sandbox, as its children would not be "
                "in that one: decorate it, or import its module, when the program starts",
                errno.EPERM,
            )
        return Isolated(Slot(Plan(function, policy_for(function, described, debug), limits), name))

    return decorate
