# SPDX-License-Identifier: MIT
"""Wraps coroutine and generator functions, so that a runner takes each of their steps."""

from __future__ import annotations

import functools
import inspect
import sys
import types
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import suppress
from typing import Any

from .._native import Holder, Stepper

LAZY = frozenset({types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType})

# A runner is called as run(function, *args, **kwargs), and makes that call in some sandbox.
Runner = Callable[..., Any]


class Steps(Holder):
    """Owns a generator or coroutine, and sees to it that its cleanup is confined too."""

    __slots__ = ()

    def __del__(self) -> None:
        if not self._has_returned and self._unfinished():
            try:
                self._close_held()
            finally:
                if self._unfinished():
                    self._abandon()

    _close_held = Holder.close

    def _unfinished(self) -> bool:
        return bool(getattr(self._held, "gi_frame", None) or getattr(self._held, "cr_frame", None))


class AsyncSteps(Stepper):
    """One asend() or athrow() of an async generator."""

    def close(self) -> None:
        # Before Python 3.13, close() would not reach the generator.
        with suppress(GeneratorExit, StopIteration, StopAsyncIteration):
            self.throw(GeneratorExit())
            raise RuntimeError("async generator ignored GeneratorExit")


def _steps(run: Runner, lazy: Any) -> Steps:
    if type(lazy) not in LAZY and inspect.isawaitable(lazy):
        lazy = _await(lazy)
    return Steps(lazy, run)


async def _await(awaitable: Any) -> Any:
    return await awaitable


def first_step_unseen(generator: AsyncGenerator[Any, Any], hooks: tuple[Any, Any]) -> Any:
    """Begin an async generator with these firstiter and finalizer hooks in place of the loop's."""
    earlier = sys.get_asyncgen_hooks()
    try:
        sys.set_asyncgen_hooks(*hooks)
        return generator.asend(None)
    finally:
        sys.set_asyncgen_hooks(*earlier)


class AsyncOwner:
    """Owns an async generator, and keeps it from the loop, which would finalize it unconfined."""

    def __init__(self, held: AsyncGenerator[Any, Any], run: Runner) -> None:
        self.held = held
        self.run = run

    def hooks(self) -> tuple[Any, Any]:
        """What the generator gets in place of the loop's firstiter and finalizer hooks."""
        return None, lambda _: None

    def first_step(self) -> Any:
        return first_step_unseen(self.held, self.hooks())

    def leave_to_others(self) -> bool:
        """Called when the wrapper is closed. True means that the generator must stay open."""
        return False


def generator_function(start: Callable[..., Steps]) -> Callable[..., Any]:
    def confined(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        return (yield from start(*args, **kwargs))

    return confined


def awaitable_generator_function(start: Callable[..., Steps]) -> Callable[..., Any]:
    @types.coroutine
    def confined(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        return (yield from start(*args, **kwargs))

    return confined


def coroutine_function(start: Callable[..., Steps]) -> Callable[..., Any]:
    async def confined(*args: Any, **kwargs: Any) -> Any:
        return await start(*args, **kwargs)

    return confined


def async_generator_function(start: Callable[..., AsyncOwner]) -> Callable[..., Any]:
    async def confined(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        owner = start(*args, **kwargs)
        step = owner.first_step()
        while True:
            try:
                value = await AsyncSteps(step, owner.run)
            except StopAsyncIteration:
                return
            # A step refers to the generator, and would count as another owner.
            del step
            try:
                step = owner.held.asend((yield value))
            except BaseException as error:
                if owner.leave_to_others():
                    raise
                # This forwards GeneratorExit too, which is all that aclose() does.
                step = owner.held.athrow(error)

    return confined


def stepwise(
    begin: Callable[[bool], Runner], function: Any, model: Any = None
) -> Callable[..., Any] | None:
    """Return a confined coroutine or generator function, or None for a plain function.

    `begin` gives the runner for one call, and is told whether an event loop drives that call. If
    `function` only passes the call on to another, `model` is that other one, and decides the kind.
    """

    def start(is_async: bool, /, *args: Any, **kwargs: Any) -> Steps:
        run = begin(is_async)
        return _steps(run, run(function, *args, **kwargs))

    def start_async_generator(*args: Any, **kwargs: Any) -> AsyncOwner:
        run = begin(True)
        return AsyncOwner(run(function, *args, **kwargs), run)

    target = model or function
    while isinstance(target, functools.partial):
        target = target.func
    for candidate in (target, type(target).__call__):
        if inspect.iscoroutinefunction(candidate):
            return coroutine_function(functools.partial(start, True))
        if inspect.isasyncgenfunction(candidate):
            return async_generator_function(start_async_generator)
        if inspect.isgeneratorfunction(candidate):
            if candidate.__code__.co_flags & inspect.CO_ITERABLE_COROUTINE:
                return awaitable_generator_function(functools.partial(start, True))
            return generator_function(functools.partial(start, False))
    return None
