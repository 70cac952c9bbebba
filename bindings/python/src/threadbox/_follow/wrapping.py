# SPDX-License-Identifier: MIT
"""What the adapters share for wrapping a library's methods."""

import functools
from collections.abc import Callable
from types import MethodType
from typing import Any

from .._native import Gate
from .._steps import Steps
from .._work.confinement import OUTSIDE, Confinement, run_within, runner_within

Function = Callable[..., Any]


def replacing(owner: Any, name: str) -> Callable[[Function], None]:
    """A decorator that puts a function in the place of a class's or a module's."""

    def replace(function: Function) -> None:
        functools.update_wrapper(function, getattr(owner, name))
        function._follows_work = True  # type: ignore[attr-defined]
        setattr(owner, name, function)

    return replace


def replacing_for_work(owner: type, name: str) -> Callable[[Function], None]:
    """Like replacing(), but the original stays in use for calls that concern no confined work.

    If the method takes an argument named `context`, that must be a contextvars.Context.
    """

    def replace(function: Function) -> None:
        original = getattr(owner, name)
        setattr(
            owner, name, Gate(original, functools.update_wrapper(function, original), MethodType)
        )

    return replace


def is_replaced(owner: Any, name: str) -> bool:
    return hasattr(getattr(owner, name), "_follows_work")


class Kept(tuple[Any, ...]):
    """A confinement that an object keeps. A pickled object, such as a cached page, drops it."""

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, ()


def keep(holder: Any, confinement: Confinement) -> None:
    """Record on an object that its later work belongs under this confinement as well."""
    layers = {layer.policy: layer for layer in (*kept_by(holder), *confinement)}
    vars(holder)["_threadbox_kept"] = Kept(layers.values())


def kept_by(holder: Any) -> Confinement:
    return getattr(holder, "_threadbox_kept", OUTSIDE)


def follow_method(owner: type, name: str) -> None:
    """Make a plain method run under the confinement that its object keeps."""
    if is_replaced(owner, name):
        return
    original = getattr(owner, name)

    @replacing(owner, name)
    def method(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return run_within(kept_by(self), original, self, *args, **kwargs)


def follow_async_method(owner: type, name: str) -> None:
    """Make an async method run under the confinement that its object keeps."""
    if is_replaced(owner, name):
        return
    original = getattr(owner, name)

    @replacing(owner, name)
    async def method(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        call = original(self, *args, **kwargs)
        if confinement := kept_by(self):
            call = Steps(call, runner_within(confinement))
        return await call
