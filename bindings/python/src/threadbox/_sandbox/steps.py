# SPDX-License-Identifier: MIT
"""Confines each step of a coroutine or generator, and nothing between its steps."""

from __future__ import annotations

import functools
import inspect
import sys
import types
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import suppress
from typing import Any

from .._baseline import refresh_baseline
from .._native import Holder, call_in_scope
from .._policy import Policy

LAZY = frozenset({types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType})


def call_in_place(
    policy: Policy, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    # At shutdown the import system may be gone.
    if not sys.is_finalizing():
        refresh_baseline()
    return call_in_scope(policy._address, function, args, kwargs)


class Stepper:
    """Stands for a generator or an awaitable after `yield from` or `await`."""

    _held: Any

    def __init__(self, held: object, policy: Policy) -> None:
        self._policy = policy

    def __iter__(self) -> Any:
        return self

    __await__ = __iter__

    def __next__(self) -> Any:
        return self.send(None)

    def send(self, value: object) -> Any:
        return call_in_place(self._policy, self._step, ("send", value), {})

    def throw(self, *error: object) -> Any:
        return call_in_place(self._policy, self._step, ("throw", *error), {})

    def _step(self, method: str, *args: object) -> Any:
        """No frame keeps the bound method, so a traceback cannot count as a generator's owner."""
        return getattr(self._held, method)(*args)


class Steps(Stepper, Holder):
    """Owns a generator or coroutine, and sees to it that its cleanup is confined too."""

    def close(self) -> None:
        call_in_place(self._policy, self._step, ("close",), {})

    def __del__(self) -> None:
        try:
            if self._unfinished():
                # The baseline is left alone: at exit, the import system may be gone.
                call_in_scope(self._policy._address, self._step, ("close",))
        finally:
            if self._unfinished():
                self._abandon()

    def _unfinished(self) -> bool:
        return bool(getattr(self._held, "gi_frame", None) or getattr(self._held, "cr_frame", None))


class AsyncSteps(Stepper):
    """One asend() or athrow() of an async generator."""

    def __init__(self, held: object, policy: Policy) -> None:
        super().__init__(held, policy)
        self._held = held

    def close(self) -> None:
        # Before Python 3.13, close() would not reach the generator.
        with suppress(GeneratorExit, StopIteration, StopAsyncIteration):
            self.throw(GeneratorExit())
            raise RuntimeError("async generator ignored GeneratorExit")


def _steps(policy: Policy, lazy: Any) -> Steps:
    if type(lazy) not in LAZY and inspect.isawaitable(lazy):
        lazy = _await(lazy)
    return Steps(lazy, policy)


async def _await(awaitable: Any) -> Any:
    return await awaitable


class AsyncOwner:
    """Owns an async generator, and keeps it from the loop, which would finalize it unconfined."""

    def __init__(self, held: AsyncGenerator[Any, Any]) -> None:
        self.held = held

    def hooks(self) -> tuple[Any, Any]:
        """What the generator gets in place of the loop's firstiter and finalizer hooks."""
        return None, lambda _: None

    def first_step(self) -> Any:
        hooks = sys.get_asyncgen_hooks()
        try:
            sys.set_asyncgen_hooks(*self.hooks())
            return self.held.asend(None)
        finally:
            sys.set_asyncgen_hooks(*hooks)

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


def async_generator_function(
    policy: Policy, start: Callable[..., AsyncOwner]
) -> Callable[..., Any]:
    async def confined(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        owner = start(*args, **kwargs)
        step = owner.first_step()
        while True:
            try:
                value = await AsyncSteps(step, policy)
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


def stepwise(policy: Policy, function: Any) -> Callable[..., Any] | None:
    """Return a confined coroutine or generator function, or None for a plain function."""

    def create(*args: Any, **kwargs: Any) -> Any:
        return call_in_place(policy, function, args, kwargs)

    def start(*args: Any, **kwargs: Any) -> Steps:
        return _steps(policy, create(*args, **kwargs))

    def start_async(*args: Any, **kwargs: Any) -> AsyncOwner:
        return AsyncOwner(create(*args, **kwargs))

    target = function
    while isinstance(target, functools.partial):
        target = target.func
    for candidate in (target, type(target).__call__):
        if inspect.iscoroutinefunction(candidate):
            return coroutine_function(start)
        if inspect.isasyncgenfunction(candidate):
            return async_generator_function(policy, start_async)
        if inspect.isgeneratorfunction(candidate):
            if candidate.__code__.co_flags & inspect.CO_ITERABLE_COROUTINE:
                return awaitable_generator_function(start)
            return generator_function(start)
    return None
