# SPDX-License-Identifier: MIT
"""Finds what a section names, and confines it."""

import functools
import gc
import inspect
import logging
import re
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType
from typing import Any

import wrapt

from .._confine.members import HOLDERS, wrap_members
from .._portable.errors import ArgumentError
from .functions import confine_in_place
from .sections import Section

# With one of these, a module can have a name that its source never spells.
MAKES_NAMES = r"import\s+\*|__getattr__|globals\(|vars\(|locals\(|setattr\(|exec\(|sys\.modules"
# These are the types of compiled functions in CPython, pybind11, nanobind and Cython.
COMPILED = frozenset(
    {"builtin_function_or_method", "method_descriptor", "instancemethod", "nb_func", "nb_method"}
    | {"cython_function_or_method", "fused_cython_function"}
)


def check_exists(section: Section) -> None:
    """Raise unless the section names something, as far as can be told without importing it."""
    if module := sys.modules.get(section.module):
        if section.member:
            _find_member(section, module)
        return
    spec = find_without_importing(section.module)
    if spec is None:
        raise section.error("names no module that can be imported: correct it, or install that")
    if section.member and (source := _source_of(spec)):
        name = section.member.partition(".")[0]
        if not re.search(rf"\b{name}\b|{MAKES_NAMES}", source):
            raise _missing(section, name)


def confine_modules(section: Section, modules: list[ModuleType]) -> None:
    if section.member:
        for module in modules:
            _confine_member(section, module)
    elif modules:
        _confine_package(section, modules)


def find_without_importing(name: str) -> ModuleSpec | None:
    """importlib.util.find_spec() would import the parents, unconfined."""
    parent, path = name.rpartition(".")[0], None
    if parent in sys.modules:
        path = getattr(sys.modules[parent], "__path__", ())
    elif parent:
        path = getattr(find_without_importing(parent), "submodule_search_locations", None) or ()
    finders = [finder for finder in sys.meta_path if not _imports_parents(finder)]
    for finder in finders if path is None or path else ():
        try:
            if spec := finder.find_spec(name, path):
                return spec
        except KeyError:
            # The finder has found a namespace package, whose path needs its parent's module.
            spec = ModuleSpec(name, None, is_package=True)
            last = name.rpartition(".")[2]
            spec.submodule_search_locations = [f"{entry}/{last}" for entry in path or ()]
            return spec
    return None


def _imports_parents(finder: object) -> bool:
    """wrapt's finder only decorates what importlib.util.find_spec() has found."""
    return type(finder).__module__.startswith("wrapt")


def _source_of(spec: ModuleSpec) -> str | None:
    try:
        source: str | None = spec.loader.get_source(spec.name)  # type: ignore[union-attr]
    except (AttributeError, ImportError, SyntaxError, UnicodeError):
        return None
    return source


def _missing(section: Section, name: str) -> Exception:
    return section.error(f"names nothing, as there is no {name} in it: correct the name")


def _find_member(section: Section, module: ModuleType) -> tuple[Any, str]:
    """Return the module or class that has the member, and the member's name."""
    owner, found = module, module
    for name in section.member.split("."):
        if not hasattr(found, name):
            raise _missing(section, name)
        owner, found = found, getattr(found, name)
    if not callable(found) and not isinstance(found, property | functools.cached_property):
        raise section.error("is no function or class: name one")
    return owner, name


def _confine_member(section: Section, module: ModuleType) -> None:
    owner, name = _find_member(section, module)
    is_in_class = isinstance(owner, type)
    member = inspect.getattr_static(owner, name) if is_in_class else getattr(owner, name)
    # A method that is inherited, or bound, is also that of other classes and objects.
    is_shared = name not in vars(owner) if is_in_class else inspect.ismethod(member)
    try:
        for function in () if is_shared else _functions_of(section, module, member):
            confine_in_place(section, function)
        if isinstance(member, type):
            wrap_members(member, section.confine)
        elif is_shared or not isinstance(member, (FunctionType, *HOLDERS)):
            setattr(owner, name, _wrapped(section, member))
    except (ArgumentError, TypeError, AttributeError):
        raise section.error("cannot be changed: name a function that uses it") from None


def _functions_of(section: Section, module: ModuleType, member: Any) -> list[FunctionType]:
    """A decorator, such as a command's, may keep the function where no attribute leads to it."""
    parts = list(vars(member).values()) if isinstance(member, type) else [member]
    functions = [function for part in parts for function in _functions_in(part)]
    defined = [each for each in gc.get_referrers(vars(module)) if type(each) is FunctionType]
    return [*functions, *(each for each in defined if each.__qualname__ == section.member)]


def _functions_in(member: Any) -> Iterator[FunctionType]:
    """Yield the functions in a descriptor, and those that other decorators have wrapped."""
    parts = [member]
    if isinstance(member, property):
        parts = [member.fget, member.fset, member.fdel]
    elif isinstance(member, functools.cached_property):
        parts = [member.func]
    for part in filter(lambda part: callable(part) or isinstance(part, HOLDERS), parts):
        for each in (getattr(part, "__func__", part), inspect.unwrap(part)):
            if type(each) is FunctionType:
                yield each


def _wrapped(section: Section, member: Any) -> Any:
    """A callable object, such as a Celery task, has to keep its attributes."""
    if isinstance(member, (FunctionType, *HOLDERS)):
        return wrap_members(member, section.confine)
    call = section.confine(lambda function, args, kwargs: function(*args, **kwargs))

    def wrapper(function: Any, _instance: object, args: Any, kwargs: Any) -> Any:
        return function(*args, **kwargs) if section.is_in_force() else call(function, args, kwargs)

    return section.proxies.setdefault(id(member), Proxy(member, wrapper))


class Proxy(wrapt.FunctionWrapper):  # type: ignore[type-arg]
    """Like a function, it is pickled by its name and is its own copy."""

    def __reduce_ex__(self, _protocol: object) -> Any:
        return self.__qualname__

    def __copy__(self) -> Any:
        return self

    def __deepcopy__(self, _memo: object) -> Any:
        return self


def _confine_package(section: Section, modules: list[ModuleType]) -> None:
    """Only the collector knows of every function, also those that a table or a closure holds."""
    namespaces = {id(vars(module)) for module in modules}
    values = [value for module in modules for value in vars(module).copy().values()]
    classes = [each for each in values if issubclass(type(each), type) and _is_own(section, each)]
    # The collector does not list what gc.freeze() has set aside.
    members = [member for cls in classes for member in vars(cls).values()]
    held = [f for member in members if type(member) in HOLDERS for f in _functions_in(member)]
    for each in (*gc.get_objects(), *values, *members, *held):
        if type(each) is FunctionType and id(each.__globals__) in namespaces:
            confine_in_place(section, each)
    for module in modules:
        _confine_compiled(section, module)
    fixed = {cls for cls in dict.fromkeys(classes) if not _confine_compiled(section, cls)}
    _warn_of(section, fixed, modules)


def _is_own(section: Section, value: object) -> bool:
    """By custom, the compiled part of a module such as pickle has its name after an underscore."""
    module = getattr(getattr(value, "__objclass__", value), "__module__", None)
    return isinstance(module, str) and any(map(section.covers, (module, module.lstrip("_"))))


def _confine_compiled(section: Section, owner: Any) -> bool:
    """Return False for a class that cannot be changed. Its own package's subclasses can be."""
    members = vars(owner).copy()
    for base in owner.__mro__[1:] if isinstance(owner, type) else ():
        members = {**vars(base), **members}
    for name, value in members.items():
        if name != "__new__" and type(value).__name__ in COMPILED and _is_own(section, value):
            try:
                setattr(owner, name, _wrapped(section, value))
            except (TypeError, AttributeError):
                return False
    return True


def _warn_of(section: Section, fixed: set[type], modules: list[ModuleType]) -> None:
    """Name those that an application is meant to use: public ones that are no mere base."""
    names = [
        f"{module.__name__}.{name}"
        for module in modules
        for name, cls in vars(module).copy().items()
        if issubclass(type(cls), type) and cls in fixed
        if not any(_is_own(section, each) for each in type.__subclasses__(cls))
    ]
    public = sorted((name for name in names if "._" not in name), key=len)
    if public and not section.has_warned:
        section.has_warned = True
        logging.getLogger("threadbox.install").warning(
            "[%s] cannot hold for compiled classes, such as %s, when other code calls them: add a "
            "section for that code too",
            section.module,
            ", ".join(public[:3]),
        )
