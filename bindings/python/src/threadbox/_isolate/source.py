# SPDX-License-Identifier: MIT
"""Where a function comes from, and what it needs of its module."""

import dis
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any

MAX_WRAPPERS = 100
LOADS = ("LOAD_GLOBAL", "LOAD_NAME")


def wrapped_by(outer: object) -> Iterator[Any]:
    """Yields the object and then all that it wraps."""
    for _ in range(MAX_WRAPPERS):
        yield outer
        if (outer := getattr(outer, "__wrapped__", None)) is None:
            return


def look_up(module: object, qualified_name: str) -> list[Any]:
    found = module
    for name in qualified_name.split("."):
        found = getattr(found, name, None)
    return list(wrapped_by(getattr(found, "__func__", found)))


def _spec_of(function: object) -> object:
    return getattr(sys.modules.get(getattr(function, "__module__", "")), "__spec__", None)


def is_half_imported(function: object) -> bool:
    return bool(getattr(_spec_of(function), "_initializing", False))


def import_path(function: Callable[..., Any]) -> tuple[str, str, int] | None:
    """Returns the module, the name and the depth in wrappers at which to find the function."""
    if not _spec_of(function) or is_half_imported(function):
        return None
    module, name = function.__module__, getattr(function, "__qualname__", "")
    # Importing a script would run it again.
    if module in ("__main__", "__mp_main__"):
        return None
    for depth, found in enumerate(look_up(sys.modules[module], name)):
        if found is function:
            return module, name, depth
    return None


def _own_functions(namespace: dict[str, Any]) -> dict[str, list[CodeType]]:
    """Returns the code of a module's functions and methods, by their plain names."""
    found: dict[str, list[CodeType]] = {}
    classes = [each for each in list(namespace.values()) if issubclass(type(each), type)]
    for holder in namespace, *map(vars, classes):
        for name, value in list(holder.items()):
            function = value.__func__ if type(value) in (staticmethod, classmethod) else value
            if type(function) is FunctionType and function.__globals__ is namespace:
                found.setdefault(name, []).append(function.__code__)
    return found


def missing_names(function: object) -> tuple[dict[str, Any], set[str]]:
    """Returns the function's globals, and the names that it or its helpers may yet want there."""
    *_, innermost = wrapped_by(function)
    if not isinstance(innermost, FunctionType):
        return {}, set()
    namespace, unread = innermost.__globals__, [innermost.__code__]
    helpers = _own_functions(namespace)
    names: set[str] = set()
    while unread:
        code = unread.pop()
        unread += [each for each in code.co_consts if isinstance(each, CodeType)]
        unread += [each for name in code.co_names for each in helpers.pop(name, ())]
        names |= {each.argval for each in dis.get_instructions(code) if each.opname in LOADS}
    return namespace, names - namespace.keys()


def script_definitions() -> dict[str, object]:
    """Returns the script's classes and functions, which a child cannot get by importing."""
    script = list(vars(sys.modules["__main__"]).items())
    return {name: value for name, value in script if issubclass(type(value), type | FunctionType)}
