# SPDX-License-Identifier: MIT
"""Confines the modules that sections name, as they are imported."""

import contextvars
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import wrapt

from .sections import Section
from .targets import confine_modules, find_without_importing

# The sections that install() has applied.
installed: list[Section] = []

# The modules whose specs the caller is looking for, since a finder may begin another search.
_sought: contextvars.ContextVar[tuple[str, ...]] = contextvars.ContextVar("sought", default=())
# Each section that an import in progress is under has a list of the modules that came with it.
_Batches = dict[Section, list[ModuleType]]
_batches: contextvars.ContextVar[_Batches] = contextvars.ContextVar("batches")


def watch_imports(sections: list[Section]) -> None:
    """A finder of our own would be passed over once another, such as pytest's, got ahead of it."""
    if not installed:
        for module in ("importlib._bootstrap", "importlib.util"):
            wrapt.wrap_function_wrapper(module, "_find_spec", _find_spec)
    installed.extend(sections)


def under(sections: list[Section], function: Any) -> Any:
    """Return the function, confined by those of the sections that are for a whole package."""
    for section in sections:
        if not section.member and not section.is_in_force():
            function = section.confine(function)
    return function


def as_main(name: str, program: Callable[[], object]) -> Callable[[], object]:
    """A module that is run as the program is never imported, so no loader of ours sees it."""
    names = (name, f"{name}.__main__")
    sections = [section for section in installed if any(map(section.covers, names))]
    for section in sections:
        spec = find_without_importing(section.module)
        if section.member and spec and spec.submodule_search_locations is None:
            raise section.error(
                "is in the program's main module, which is run and not imported: move it to "
                f"another module, or confine all of it with [{section.module}]"
            )
    confined: Callable[[], object] = under(sections, program)
    return confined


def _find_spec(find: Callable[..., Any], _instance: None, args: Any, kwargs: Any) -> Any:
    name = args[0]
    sections = [section for section in installed if section.covers(name)]
    if not sections or name in _sought.get():
        return find(*args, **kwargs)
    token = _sought.set((*_sought.get(), name))
    try:
        spec = find(*args, **kwargs)
    finally:
        _sought.reset(token)
    # A namespace package has no loader, and no code.
    if spec and spec.loader and not issubclass(type(spec.loader), Loader):
        if not hasattr(spec.loader, "exec_module"):
            raise sections[0].error(f"cannot hold {name}, whose loader has no exec_module()")
        spec.loader = Loader(spec.loader, sections)
    return spec


class Loader(wrapt.ObjectProxy):  # type: ignore[type-arg]
    def __init__(self, loader: Any, sections: list[Section]) -> None:
        super().__init__(loader)
        self._self_sections = sections

    def create_module(self, spec: ModuleSpec) -> Any:
        """This runs the initializers of an extension."""
        return under(self._self_sections, self.__wrapped__.create_module)(spec)

    def exec_module(self, module: ModuleType) -> None:
        """Finding a package's functions takes time, so that is done once for all of its modules."""
        outer = _batches.get({})
        own: _Batches = {
            section: []
            for section in self._self_sections
            if section.member or not outer.get(section)
        }
        batches = {**outer, **own}
        for section in self._self_sections:
            batches[section].append(module)
        token = _batches.set(batches)
        try:
            under(self._self_sections, self.__wrapped__.exec_module)(module)
        except BaseException:
            # The failed module is dropped, but those that it has imported stay.
            own = {section: modules for section, modules in own.items() if not section.member}
            raise
        finally:
            _batches.reset(token)
            for section, modules in own.items():
                imported, modules[:] = modules[:], []
                confine_modules(section, imported)
