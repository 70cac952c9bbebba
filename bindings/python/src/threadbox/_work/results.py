# SPDX-License-Identifier: MIT
"""Results that do their work after the confined function has returned."""

import contextlib
import functools
import io
from collections.abc import Iterator
from typing import Any

from .._native import ConfinedIterable
from .._steps import LAZY, Runner, confine_result
from .confinement import Confinement, run_within


@functools.singledispatch
def follow_result(result: Any, confinement: Confinement) -> Any:
    """Return a result whose later work is confined. Each web framework registers its responses."""
    return result


def runner(confinement: Confinement) -> Runner:
    """Return the runner for a coroutine or generator, whose final value is a result too."""
    # The interpreter empties modules before its last finalizers run, so this is not a global.
    run_step = run_within

    def run(function: Any, /, *args: Any, **kwargs: Any) -> Any:
        try:
            return run_step(confinement, function, *args, **kwargs)
        except StopIteration as stop:
            stop.value = follow_result(stop.value, confinement)
            raise

    return run


def is_open_file(body: object) -> bool:
    """Whether a body is a WSGI server's wrapper round a file that is open already.

    The server recognizes its own wrapper, and can send the file without reading it.
    """
    return type(getattr(body, "filelike", None)) in (io.BufferedReader, io.FileIO)


def _follow_lazy(lazy: Any, confinement: Confinement) -> Any:
    return confine_result(runner(confinement), lazy)


for _kind in LAZY:
    follow_result.register(_kind, _follow_lazy)


@follow_result.register(map)
@follow_result.register(filter)
def _follow_iterator(iterator: Iterator[Any], confinement: Confinement) -> Any:
    return ConfinedIterable(iterator, confinement)


@follow_result.register(tuple)
def _follow_tuple(result: tuple[Any, ...], confinement: Confinement) -> Any:
    """A Flask view may return its response together with a status and headers."""
    if type(result) is not tuple or not result:
        return result
    first = follow_result(result[0], confinement)
    return result if first is result[0] else (first, *result[1:])


@follow_result.register(contextlib._GeneratorContextManagerBase)
def _follow_context_manager(manager: Any, confinement: Confinement) -> Any:
    # Entering deletes `args`. A generator that has been entered cannot be wrapped any more.
    if hasattr(manager, "args"):
        manager.gen = _follow_lazy(manager.gen, confinement)
    return manager
