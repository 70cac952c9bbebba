# SPDX-License-Identifier: MIT
"""Wraps a generator or coroutine that a plain function has returned, which others may share.

Closing the wrapper closes it. Dropping the wrapper closes it only if nobody else holds it.
"""

import inspect
import sys
import weakref
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from typing import Any

from .steps import (
    AsyncOwner,
    AsyncSteps,
    Runner,
    Steps,
    async_generator_function,
    awaitable_generator_function,
    coroutine_function,
    generator_function,
)

# One reference is the owner's, and the other is the argument of sys.getrefcount().
OWN_REFERENCES = 2


class ReturnedSteps(Steps):
    wrapper: Callable[[], object]
    _begun = False

    def __init__(self, held: object, run: Runner, owner: type[Steps] = Steps) -> None:
        # The new owner is dropped at once, and so runs the cleanup confined.
        self._adopt = lambda generator: owner(generator, run)

    def begin(self) -> Steps:
        self._begun = True
        return self

    def close(self) -> None:
        if self.wrapper() is not None or not self._is_shared():
            super().close()

    def __del__(self) -> None:
        # A wrapper that is closed before its first step runs no code, and only drops this object.
        was_closed = not self._begun and self.wrapper() is not None
        if self._is_shared() and not was_closed:
            self._release(self._adopt)
        else:
            super().__del__()

    def _is_shared(
        self, count: Callable[[object], int] = sys.getrefcount, own: int = OWN_REFERENCES
    ) -> bool:
        """It uses no globals, as the interpreter empties modules before its last finalizers run."""
        return count(self._held) > own


class LateCleanup:
    """The finalizer of an async generator, for when it outlives its wrapper."""

    def __init__(self) -> None:
        self.is_installed = False
        self._finalized: list[AsyncGenerator[Any, Any]] = []
        self._closer: object = None

    def on_first_step(self, _: object) -> None:
        self.is_installed = True

    def arm(self, run: Runner, generator: AsyncGenerator[Any, Any]) -> None:
        """Give the loop a stand-in, which it closes when that is dropped or the loop ends."""
        self._closer = closer = _close_later(run, weakref.ref(generator), self._finalized)
        with suppress(StopIteration):
            closer.asend(None).send(None)

    def __call__(self, generator: AsyncGenerator[Any, Any]) -> None:
        self._finalized.append(generator)
        self._closer = None


async def _close_later(
    run: Runner, alive: Callable[[], Any], finalized: list[Any]
) -> AsyncGenerator[None, None]:
    try:
        yield
    finally:
        if generator := finalized.pop() if finalized else alive():
            await AsyncSteps(generator.aclose(), run)


class ReturnedAsyncOwner(AsyncOwner):
    wrapper: Callable[[], object]

    def __init__(self, held: AsyncGenerator[Any, Any], run: Runner) -> None:
        super().__init__(held, run)
        self._cleanup = LateCleanup()

    def hooks(self) -> tuple[Any, Any]:
        return self._cleanup.on_first_step, self._cleanup

    def leave_to_others(self) -> bool:
        if self.wrapper() is not None or sys.getrefcount(self.held) <= OWN_REFERENCES:
            return False
        if self._cleanup.is_installed:
            self._cleanup.arm(self.run, self.held)
        return True


def confine_result(run: Runner, lazy: Any) -> Any:
    owner: ReturnedAsyncOwner | ReturnedSteps
    if inspect.isasyncgen(lazy):
        owner = async_owner = ReturnedAsyncOwner(lazy, run)
        wrapper = async_generator_function(lambda: async_owner)()
    else:
        owner = ReturnedSteps(lazy, run)
        if inspect.iscoroutine(lazy):
            wrapper = coroutine_function(owner.begin)()
        elif inspect.isawaitable(lazy):
            wrapper = awaitable_generator_function(owner.begin)()
        else:
            wrapper = generator_function(owner.begin)()
    # A weak reference with a callback is dead before its object's finalizer runs, which is how
    # the owner tells a dropped wrapper from one that is being closed.
    owner.wrapper = weakref.ref(wrapper, id)
    wrapper.__name__, wrapper.__qualname__ = lazy.__name__, lazy.__qualname__
    return wrapper
