# SPDX-License-Identifier: MIT
"""Where the interpreter's code lies: on sys.path, and wherever loaded modules came from."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from types import ModuleType
from typing import Any, NamedTuple

# A worker may keep a module from each of its jobs, and each directory costs about twenty rules.
LONE_MODULE_DIRECTORIES = 64


class Locations(NamedTuple):
    """All are real paths."""

    # The entries of sys.path, which are directories, archives, or places in an archive.
    searched: set[str]
    # The directories of packages and modules that lie outside those, as editable installs do.
    directories: set[str]
    files: set[str]


def resolve(location: object) -> str | None:
    """Return the real path, or None for the root, which would expose all code on the machine."""
    if isinstance(location, str):
        # The working directory may be gone, and sys.path may hold any text.
        with suppress(OSError, ValueError):
            if (path := os.path.realpath(location)) != "/":
                return path
    return None


def identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def is_install_directory(path: str) -> bool:
    return os.path.basename(path) in ("site-packages", "dist-packages")


def is_beneath(path: str, directories: set[str]) -> bool:
    while path := path.rpartition("/")[0]:
        if path in directories:
            return True
    return False


class Finder:
    """Finds the locations again and again. It resolves a path once, for as long as it is in use."""

    def __init__(self) -> None:
        self._search_path: Sequence[object] = ()
        self._real_paths: dict[str, str | None] = {}
        # What each entry of sys.path that goes through a symbolic link led to. A deploy may point
        # the link elsewhere, and the kernel follows only real paths.
        self.links: dict[str, tuple[int, int] | None] = {}

    def links_have_moved(self) -> bool:
        return any(identity(path) != known for path, known in self.links.items())

    def find(self, search_path: Sequence[object], modules: Mapping[str, object]) -> Locations:
        known = {} if self.links_have_moved() else self._real_paths
        if search_path != self._search_path:
            # A relative entry is resolved when sys.path changes, not when the process moves.
            known = {path: real for path, real in known.items() if os.path.isabs(path)}
        real_paths: dict[str, str | None] = {}

        def real(path: str) -> str | None:
            real_paths[path] = known[path] if path in known else resolve(path)
            return real_paths[path]

        entries = {
            each: path for each in search_path if isinstance(each, str) and (path := real(each))
        }
        found = Locations(set(entries.values()), set(), set())
        _add_modules(found, modules, real)
        self._search_path, self._real_paths = search_path, real_paths
        self.links = {
            entry: identity(path)
            for entry, path in entries.items()
            if os.path.isabs(entry) and path != os.path.normpath(entry)
        }
        return found


def _add_modules(
    found: Locations, modules: Mapping[str, object], real: Callable[[str], str | None]
) -> None:
    lone_directories: set[str] = set()
    for name, is_package, location in _top_level(modules):
        path = real(location)
        if not path or (name != "__main__" and os.path.dirname(path) in found.searched):
            continue
        if is_package:
            # An installed package may read its data and its metadata, which lies beside it.
            parent = os.path.dirname(path)
            found.directories.add(parent if is_install_directory(parent) else path)
            continue
        if name != "__main__" and is_beneath(path, found.searched):
            continue
        # A script's name need not end in .py, and the file may be a link or lie in an archive.
        found.files.add(path)
        has_room = len(lone_directories) < LONE_MODULE_DIRECTORIES
        if has_room and os.path.isfile(path) and (directory := real(os.path.dirname(location))):
            lone_directories.add(directory)
    found.directories.update(lone_directories)


def _top_level(modules: Mapping[str, object]) -> Iterator[tuple[str, bool, str]]:
    """Yield each top-level module's name, whether it is a package, and where it lies."""
    for name, module in modules.items():
        if not isinstance(name, str) or "." in name or not issubclass(type(module), ModuleType):
            continue
        # Plain attribute access would make a lazy module load, and a namespace package search.
        attributes: dict[str, Any] = object.__getattribute__(module, "__dict__")
        directories, file = attributes.get("__path__"), attributes.get("__file__")
        directories = getattr(directories, "_path", directories)
        if isinstance(directories, list) and directories:
            yield from ((name, True, each) for each in directories if isinstance(each, str))
        elif isinstance(file, str):
            yield name, False, file
