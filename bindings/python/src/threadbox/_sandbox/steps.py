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
        return call_in_place(self._policy, self._held.send, (value,), {})

    def throw(self, *error: object) -> Any:
        return call_in_place(self._policy, self._held.throw, error, {})


class Steps(Stepper, Holder):
    """Owns a generator or coroutine, and sees to it that its cleanup is confined too."""

    def close(self) -> None:
        call_in_place(self._policy, self._held.close, (), {})

    def __del__(self) -> None:
        try:
            if self._unfinished():
                # The baseline is left alone: at exit, the import system may be gone.
                call_in_scope(self._policy._address, self._held.close, ())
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


def _first_step(generator: AsyncGenerator[Any, Any]) -> Any:
    """Keep the generator from the event loop, which would finalize it unconfined."""
    hooks = sys.get_asyncgen_hooks()
    try:
        sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda _: None)
        return generator.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)


def _generator_function(start: Callable[..., Steps]) -> Callable[..., Any]:
    def confined(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        return (yield from start(*args, **kwargs))

    return confined


def _awaitable_generator_function(start: Callable[..., Steps]) -> Callable[..., Any]:
    @types.coroutine
    def confined(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        return (yield from start(*args, **kwargs))

    return confined


def _coroutine_function(start: Callable[..., Steps]) -> Callable[..., Any]:
    async def confined(*args: Any, **kwargs: Any) -> Any:
        return await start(*args, **kwargs)

    return confined


def _async_generator_function(policy: Policy, start: Callable[..., Any]) -> Callable[..., Any]:
    async def confined(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        generator = start(*args, **kwargs)
        step = _first_step(generator)
        while True:
            try:
                value = await AsyncSteps(step, policy)
            except StopAsyncIteration:
                return
            try:
                step = generator.asend((yield value))
            except BaseException as error:
                # This forwards GeneratorExit too, which is all that aclose() does.
                step = generator.athrow(error)

    return confined


def stepwise(policy: Policy, function: Any) -> Callable[..., Any] | None:
    """Return a confined coroutine or generator function, or None for a plain function."""

    def create(*args: Any, **kwargs: Any) -> Any:
        return call_in_place(policy, function, args, kwargs)

    def start(*args: Any, **kwargs: Any) -> Steps:
        return _steps(policy, create(*args, **kwargs))

    target = function
    while isinstance(target, functools.partial):
        target = target.func
    for candidate in (target, type(target).__call__):
        if inspect.iscoroutinefunction(candidate):
            return _coroutine_function(start)
        if inspect.isasyncgenfunction(candidate):
            return _async_generator_function(policy, create)
        if inspect.isgeneratorfunction(candidate):
            if candidate.__code__.co_flags & inspect.CO_ITERABLE_COROUTINE:
                return _awaitable_generator_function(start)
            return _generator_function(start)
    return None


def confine_result(policy: Policy, lazy: Any) -> Any:
    """Wrap a generator or coroutine that a plain function has returned."""
    if inspect.isasyncgen(lazy):
        wrapper = _async_generator_function(policy, lambda: lazy)()
    else:
        steps = Steps(lazy, policy)
        if inspect.iscoroutine(lazy):
            wrapper = _coroutine_function(lambda: steps)()
        elif inspect.isawaitable(lazy):
            wrapper = _awaitable_generator_function(lambda: steps)()
        else:
            wrapper = _generator_function(lambda: steps)()
    wrapper.__name__, wrapper.__qualname__ = lazy.__name__, lazy.__qualname__
    return wrapper
