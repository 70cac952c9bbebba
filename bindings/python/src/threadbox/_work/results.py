# SPDX-License-Identifier: MIT
"""Results that do their work after the confined function has returned."""

import contextlib
import functools
import io
import itertools
from collections.abc import Callable, Iterator
from typing import Any

from .._native import ConfinedIterable
from .._steps import LAZY, Runner, confine_result
from .confinement import Confinement, run_within

# These run a function, or another iterator, for each item.
ITERATORS = frozenset(
    {map, filter, zip, enumerate, itertools.chain, itertools.islice, itertools.starmap}
    | {itertools.groupby, itertools.takewhile, itertools.dropwhile, itertools.filterfalse}
    | {itertools.zip_longest, itertools.accumulate, itertools.compress, itertools.pairwise}
)

# For a class of WSGI body, this says whether one is all in memory and needs no closing.
is_finished: dict[type, Callable[[Any], bool]] = {}


@functools.singledispatch
def follower(result: Any, confinement: Confinement) -> Any:
    """Each web framework registers here how its responses are followed."""
    return result


def follow_result(result: Any, confinement: Confinement) -> Any:
    """Return a result whose later work is confined."""
    # A call of `follower` would read __class__, which makes a lazy proxy load its object.
    return follower.dispatch(type(result))(result, confinement)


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


def _follow_iterator(iterator: Iterator[Any], confinement: Confinement) -> Any:
    return ConfinedIterable(iterator, confinement) if type(iterator) in ITERATORS else iterator


for _kind in LAZY:
    follower.register(_kind, _follow_lazy)
for _iterator in ITERATORS:
    follower.register(_iterator, _follow_iterator)


@follower.register(tuple)
def _follow_tuple(result: tuple[Any, ...], confinement: Confinement) -> Any:
    """A Flask view, for one, may return its response together with a status and headers."""
    if type(result) is not tuple:
        return result
    # Looking at the types first keeps a long tuple of rows cheap.
    kinds = {kind for kind in set(map(type, result)) if not issubclass(kind, tuple)}
    lazy = {kind for kind in kinds if follower.dispatch(kind) is not follower.dispatch(object)}
    if not lazy:
        return result
    return tuple(follow_result(one, confinement) if type(one) in lazy else one for one in result)


@follower.register(contextlib._GeneratorContextManagerBase)
def _follow_context_manager(manager: Any, confinement: Confinement) -> Any:
    # Entering deletes `func`. A generator that has been entered cannot be wrapped any more.
    if function := getattr(manager, "func", None):
        manager.gen = _follow_lazy(manager.gen, confinement)
        # As a decorator, the manager makes a new generator for each call.
        manager.func = lambda *args, **kwargs: _follow_lazy(function(*args, **kwargs), confinement)
    return manager
