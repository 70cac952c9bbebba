# SPDX-License-Identifier: MIT
"""@trusted."""

import errno
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from .._native import run_at_home
from .._portable.errors import ThreadboxError
from .._steps import LAZY, confine_result, stepwise
from .._work.confinement import OUTSIDE, has_layers, run_as
from .._workers import has_workers
from .helper import helper
from .members import wrap_members

T = TypeVar("T")


def trusted(target: T) -> T:
    """Let a function keep the rights of the code that decorates it, even if a sandbox calls it.

    The function gets its arguments from confined code, so it has to check them.
    """
    if has_layers():
        name = getattr(target, "__qualname__", repr(target))
        raise ThreadboxError(
            f"{name} cannot be made trusted inside a sandbox: decorate it, or import its module, "
            "when the program starts",
            errno.EPERM,
        )
    wrapped: T = wrap_members(target, _trust_function)
    helper.prepare()
    return wrapped


def _trust_function(function: Callable[..., Any], model: object) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        result = _run(function, *args, **kwargs)
        if type(result) not in LAZY:
            return result
        return confine_result(_run if inspect.isgenerator(result) else _run_async, result)

    return stepwise(lambda is_async: _run_async if is_async else _run, function, model) or call


def _run(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """The call steps out of confine() in place. From any other sandbox it changes threads."""

    def call() -> Any:
        return helper.call(function, args, kwargs) if has_layers() else function(*args, **kwargs)

    return run_at_home(call) if has_workers() else run_as(OUTSIDE, call)


def _run_async(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    def call() -> Any:
        if has_layers():
            raise ThreadboxError(
                "a trusted coroutine has to run on its loop's thread, and cannot step out of the "
                "scope or permissions() there: use confine instead of those",
                errno.EPERM,
            )
        return function(*args, **kwargs)

    return run_as(OUTSIDE, call)
