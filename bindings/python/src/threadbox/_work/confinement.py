# SPDX-License-Identifier: MIT
"""Running code under a confinement. All of confine() and the middleware is built on this.

run_within(confinement, function, ...) adds a confinement to the calling thread's for one call.
run_as(confinement, function, ...) puts it in place of the calling thread's, so run_as(OUTSIDE, ...)
steps out. Neither touches a layer that a scope or permissions() has made. runner_within() and
runner_as() return them with the confinement filled in.
"""

import functools
from collections.abc import Awaitable, Callable
from typing import Any, ParamSpec, TypeVar

from .._native import (
    CARRIED,
    Layer,
    Stepper,
    current_confinement,
    ffi,
    lib,
    run_as,
    run_within,
    runner_as,
    runner_within,
)

__all__ = [
    "CARRIED",
    "OUTSIDE",
    "Confinement",
    "awaited_as",
    "bound",
    "current_confinement",
    "has_layers",
    "inherited",
    "run_as",
    "run_within",
    "runner_as",
    "runner_within",
]

P = ParamSpec("P")
R = TypeVar("R")

# It has a layer for each confined call that the work is inside.
Confinement = tuple[Layer, ...]

OUTSIDE: Confinement = ()


def bound(function: Callable[P, R]) -> Callable[P, R]:
    """Return a function that keeps the calling code's confinement, whoever calls it later."""
    confinement = current_confinement()
    return functools.partial(run_within, confinement, function) if confinement else function


def awaited_as(confinement: Confinement, awaitable: Awaitable[Any]) -> Stepper:
    """Return an awaitable that takes each step of this one through run_as()."""
    return Stepper(awaitable.__await__(), runner_as(confinement))


def inherited(confinement: Confinement) -> Confinement:
    """The layers that a new thread or process keeps."""
    return tuple(layer for layer in confinement if layer.policy.is_inherited)


def has_layers() -> bool:
    """Whether the calling thread has a sandbox of any kind. A ceiling does not count."""
    sandbox = ffi.new("struct threadbox_sandbox *")
    return bool(lib.threadbox_current(sandbox) and sandbox.layers)
