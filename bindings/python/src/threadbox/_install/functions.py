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
from typing import Any, NamedTuple

from .._steps.steps import first_step_unseen
from .sections import Section

TEMPLATE_FILE = "<frozen threadbox.install>"
KIND_FLAGS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR

# The new code has the function's own globals and closure, so it finds all that it needs among its
# constants. The strings in brackets are replaced. A package's calls of itself take a short cut.
BODIES = {
    0: """
        is_inside, original, confined = "<IS_INSIDE>", "<ORIGINAL>", "<CONFINED>"
        return (original if is_inside() else confined)({arguments})
    """,
    inspect.CO_GENERATOR: """
        confined = "<CONFINED>"
        return (yield from confined({arguments}))
    """,
    inspect.CO_COROUTINE: """
        confined = "<CONFINED>"
        return await confined({arguments})
    """,
    inspect.CO_ASYNC_GENERATOR: """
        confined, first_step = "<CONFINED>", "<FIRST_STEP>"
        generator = confined({arguments})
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


class Shape(NamedTuple):
    """The new code keeps this, since libraries read a function's parameters from its code."""

    flags: int
    free_variables: int
    positional_only: int
    positional: int
    keyword_only: tuple[str, ...]

    @classmethod
    def of(cls, code: CodeType) -> "Shape":
        return cls(
            code.co_flags & (KIND_FLAGS | inspect.CO_VARARGS | inspect.CO_VARKEYWORDS),
            len(code.co_freevars),
            code.co_posonlyargcount,
            code.co_argcount,
            code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount],
        )

    @property
    def parameter_count(self) -> int:
        starred = self.flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
        return self.positional + len(self.keyword_only) + starred.bit_count()

    def source(self) -> tuple[str, str]:
        """Return a list of parameters, and the arguments that pass them all on."""
        positional = [f"positional{number}" for number in range(self.positional)]
        keywords = {f"keyword{number}": name for number, name in enumerate(self.keyword_only)}
        rest = ["*args"] if self.flags & inspect.CO_VARARGS else []
        more = ["**kwargs"] if self.flags & inspect.CO_VARKEYWORDS else []
        arguments = [
            *positional,
            *rest,
            *(f"{name}={own}" for own, name in keywords.items()),
            *more,
        ]
        if self.positional_only:
            positional.insert(self.positional_only, "/")
        star = rest or (["*"] if keywords else [])
        return ", ".join([*positional, *star, *keywords, *more]), ", ".join(arguments)


def confine_in_place(section: Section, function: FunctionType) -> None:
    if function in section.functions or _is_internal(function.__code__):
        return
    code, original = function.__code__, _copy(function)
    values = {
        "<IS_INSIDE>": section.is_in_force,
        "<ORIGINAL>": original,
        "<CONFINED>": section.confine(original),
        "<FIRST_STEP>": _first_step,
    }
    shape = Shape.of(code)
    template, count = _template(shape), shape.parameter_count
    # No parameter can have the name of one of the template's own variables.
    names = (*code.co_varnames[:count], *(f".{name}" for name in template.co_varnames[count:]))
    section.functions.update((function, original))
    # inspect finds the source through this.
    vars(function).setdefault("__wrapped__", original)
    function.__code__ = template.replace(
        co_consts=_filled_in(template.co_consts, values),
        co_flags=template.co_flags | code.co_flags & inspect.CO_ITERABLE_COROUTINE,
        co_name=code.co_name,
        co_varnames=names,
    )


def _is_internal(code: CodeType) -> bool:
    """The compiler makes these for annotations, and annotationlib runs them with other globals."""
    is_hidden = code.co_argcount > 0 and code.co_varnames[0].startswith(".")
    return is_hidden or code.co_name == "__annotate__"


def _copy(function: FunctionType) -> FunctionType:
    parts = function.__globals__, function.__name__, function.__defaults__, function.__closure__
    copy = FunctionType(function.__code__, *parts)
    copy.__kwdefaults__ = function.__kwdefaults__
    functools.update_wrapper(copy, function, updated=())
    del copy.__wrapped__  # type: ignore[attr-defined]
    return copy


@functools.cache
def _template(shape: Shape) -> CodeType:
    """A function takes only code that has as many free variables as its closure has cells."""
    cells = ", ".join(f"threadbox_cell{number}" for number in range(shape.free_variables))
    is_async = shape.flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR)
    parameters, arguments = shape.source()
    body = BODIES[shape.flags & KIND_FLAGS].format(arguments=arguments).rstrip()
    source = (
        f"def outer({cells}):\n"
        f"    {'async ' if is_async else ''}def inner({parameters}):\n"
        f"        {f'nonlocal {cells}' if cells else ''}{body}"
    )
    return _code_in(_code_in(compile(source, TEMPLATE_FILE, "exec")))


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
