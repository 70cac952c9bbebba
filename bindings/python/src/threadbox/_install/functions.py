# SPDX-License-Identifier: MIT
"""Confines a function in place, so that every reference to it leads into the sandbox.

A wrapper under the function's name would miss `from yaml import load`, and each view that a
decorator such as Flask's has registered. So the function's code moves to a copy, and the function
gets a few lines of code that call the copy, confined.
"""

import functools
import inspect
from collections.abc import AsyncGenerator
from types import CodeType, FunctionType
from typing import Any

from .._steps.steps import first_step_unseen
from .sections import Section

TEMPLATE_FILE = "<frozen threadbox.install>"
KIND_FLAGS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR

# The new code has the function's own globals and closure, so it finds all that it needs among its
# constants. The strings in capitals are replaced. A package's calls of itself take a short cut.
BODIES = {
    0: """
        is_inside, original, confined = "IS_INSIDE", "ORIGINAL", "CONFINED"
        return (original if is_inside() else confined)(*args, **kwargs)
    """,
    inspect.CO_GENERATOR: """
        confined = "CONFINED"
        return (yield from confined(*args, **kwargs))
    """,
    inspect.CO_COROUTINE: """
        confined = "CONFINED"
        return await confined(*args, **kwargs)
    """,
    inspect.CO_ASYNC_GENERATOR: """
        confined, first_step = "CONFINED", "FIRST_STEP"
        generator = confined(*args, **kwargs)
        step = first_step(generator)
        while True:
            try:
                value = await step
            except StopAsyncIteration:
                return
            try:
                step = generator.asend((yield value))
            except BaseException as error:
                step = generator.athrow(error)
    """,
}


def confine_in_place(section: Section, function: FunctionType) -> None:
    if function in section.functions or _computes_annotations(function.__code__):
        return
    code, original = function.__code__, _copy(function)
    values = {
        "IS_INSIDE": section.is_in_force,
        "ORIGINAL": original,
        "CONFINED": section.confine(original),
        "FIRST_STEP": _first_step,
    }
    template = _template(code.co_flags & KIND_FLAGS, len(code.co_freevars))
    section.functions.update((function, original))
    # inspect finds the signature and the source through this.
    vars(function).setdefault("__wrapped__", original)
    function.__code__ = template.replace(
        co_consts=_filled_in(template.co_consts, values),
        co_flags=template.co_flags | code.co_flags & inspect.CO_ITERABLE_COROUTINE,
        co_name=code.co_name,
    )


def _computes_annotations(code: CodeType) -> bool:
    """From Python 3.14, annotationlib runs the code of such a function with other globals."""
    return code.co_name == "__annotate__" or code.co_varnames[:1] == (".format",)


def _copy(function: FunctionType) -> FunctionType:
    parts = function.__globals__, function.__name__, function.__defaults__, function.__closure__
    copy = FunctionType(function.__code__, *parts)
    copy.__kwdefaults__ = function.__kwdefaults__
    functools.update_wrapper(copy, function, updated=())
    del copy.__wrapped__  # type: ignore[attr-defined]
    return copy


@functools.cache
def _template(kind: int, free_variables: int) -> CodeType:
    """A function takes only code that has as many free variables as its closure has cells."""
    names = ", ".join(f"cell{number}" for number in range(free_variables))
    is_async = kind & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR)
    source = (
        f"def outer({names}):\n"
        f"    {'async ' if is_async else ''}def inner(*args, **kwargs):\n"
        f"        {f'nonlocal {names}' if names else ''}{BODIES[kind]}"
    )
    return _code_in(_code_in(compile(source.rstrip(), TEMPLATE_FILE, "exec")))


def _code_in(code: CodeType) -> CodeType:
    return next(each for each in code.co_consts if isinstance(each, CodeType))


def _filled_in(constants: tuple[Any, ...], values: dict[str, Any]) -> tuple[Any, ...]:
    return tuple(
        _filled_in(each, values) if isinstance(each, tuple) else values.get(each, each)
        for each in constants
    )


def _first_step(generator: AsyncGenerator[Any, Any]) -> Any:
    """The loop must finalize only the outer generator, which then closes this one."""
    return first_step_unseen(generator, (None, lambda _: None))
