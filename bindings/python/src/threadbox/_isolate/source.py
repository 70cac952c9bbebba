# SPDX-License-Identifier: MIT
"""Where a function comes from, and what it needs of its module."""

import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any

MAX_WRAPPERS = 100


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


def missing_names(function: object) -> tuple[dict[str, Any], set[str]]:
    """Returns the function's globals, and the names that it or its helpers may yet want there."""
    *_, innermost = wrapped_by(function)
    if not isinstance(innermost, FunctionType):
        return {}, set()
    namespace, unread = innermost.__globals__, [innermost.__code__]
    names: set[str] = set()
    while unread:
        code = unread.pop()
        unread += [each for each in code.co_consts if isinstance(each, CodeType)]
        for name in set(code.co_names) - names:
            names.add(name)
            helper = namespace.get(name)
            if type(helper) is FunctionType and helper.__globals__ is namespace:
                unread.append(helper.__code__)
    return namespace, names - namespace.keys()
