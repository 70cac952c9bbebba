# SPDX-License-Identifier: MIT
"""Applies a decorator to a function, to a descriptor of one, or to each method of a class."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import wrapt

from .._portable.errors import ArgumentError

Function = Callable[..., Any]
# It is given a function, and another whose kind (coroutine, generator or plain) the result has.
Wrap = Callable[[Function, object], Function]

HOLDERS = (staticmethod, classmethod, property, functools.cached_property)
BINDERS = (functools.partialmethod, functools.singledispatchmethod)
# Many classes that are written in C have their own copies of these methods of `object`.
ATTRIBUTE_ACCESS = ("__getattribute__", "__setattr__", "__delattr__")


def wrap_members(target: Any, wrap: Wrap) -> Any:
    if isinstance(target, type):
        _wrap_class(target, wrap)
        return target
    if not callable(target) and not isinstance(target, HOLDERS):
        raise ArgumentError(f"only a function or a class can be decorated, not {target!r}")
    return _wrap_one(target, wrap)


def _wrap_one(target: Any, wrap: Wrap) -> Any:
    if isinstance(target, staticmethod | classmethod):
        return type(target)(_wrap_one(target.__func__, wrap))
    if isinstance(target, property):
        for part, replace in (("fget", "getter"), ("fset", "setter"), ("fdel", "deleter")):
            if function := getattr(target, part):
                target = getattr(target, replace)(_wrap_one(function, wrap))
        return target
    if isinstance(target, functools.cached_property):
        cached = type(target)(_wrap_one(target.func, wrap))
        cached.attrname = target.attrname
        return cached
    return functools.wraps(target)(wrap(target, target))


def _wrap_class(cls: type, wrap: Wrap) -> None:
    """The class is changed in place, so that it stays the same class."""
    members: dict[str, Any] = {}
    # The methods of object, dict and the other built-in types only compute.
    for base in reversed(cls.__mro__):
        is_built_in = base.__module__ == "builtins" and base is not cls
        members |= dict.fromkeys(vars(base)) if is_built_in else vars(base)
    changed = {}
    for name, member in members.items():
        if inspect.isfunction(member) and name not in vars(cls):
            changed[name] = functools.wraps(member)(wrap(_pass_to_base(cls, name, member), member))
        elif inspect.isfunction(member) or isinstance(member, HOLDERS):
            changed[name] = _wrap_one(member, wrap)
        elif _is_other_method(name, member):
            changed[name] = _wrap_descriptor(member, wrap)
    try:
        for name, member in changed.items():
            setattr(cls, name, member)
    except TypeError:
        raise ArgumentError(
            f"{cls.__qualname__} cannot be changed: decorate a function that uses it"
        ) from None


def _is_other_method(name: str, member: object) -> bool:
    """Whether it is a method that is written in C, or that some decorator has made an object of."""
    if isinstance(member, BINDERS):
        return True
    return callable(member) and inspect.ismethoddescriptor(member) and name not in ATTRIBUTE_ACCESS


def _pass_to_base(cls: Any, name: str, member: Function) -> Function:
    """A copy of the inherited method would hide the version of a subclass's other bases."""

    def inherited(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        # @dataclass(slots=True) copies the methods into a new class.
        if not issubclass(type(self), cls):
            return member(self, *args, **kwargs)
        return getattr(super(cls, self), name)(*args, **kwargs)

    return inherited


def _wrap_descriptor(member: Any, wrap: Wrap) -> Any:
    """The proxy keeps the member's own attributes, such as the cache_clear() of an lru_cache."""
    call = wrap(lambda method, args, kwargs: method(*args, **kwargs), None)
    return wrapt.FunctionWrapper(member, lambda method, _, args, kwargs: call(method, args, kwargs))
