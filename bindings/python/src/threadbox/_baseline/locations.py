# SPDX-License-Identifier: MIT
"""Where the interpreter's code lies: on sys.path, and wherever loaded modules came from."""

import os
from collections.abc import Iterator, Mapping, Sequence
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


def is_beneath(path: str, directories: set[str]) -> bool:
    while path := path.rpartition("/")[0]:
        if path in directories:
            return True
    return False


class Finder:
    """Finds the locations again and again. It resolves a path once, for as long as it is in use."""

    def __init__(self) -> None:
        self._real_paths: dict[str, str | None] = {}
        # What each entry of sys.path that goes through a symbolic link led to. A deploy may point
        # the link elsewhere, and the kernel follows only real paths.
        self.links: dict[str, tuple[int, int] | None] = {}

    def links_have_moved(self) -> bool:
        return any(identity(path) != known for path, known in self.links.items())

    def find(self, search_path: Sequence[object], modules: Mapping[str, object]) -> Locations:
        known = {} if self.links_have_moved() else self._real_paths
        real_paths: dict[str, str | None] = {}
        links = {}

        def real(path: str) -> str | None:
            real_paths[path] = known[path] if path in known else resolve(path)
            return real_paths[path]

        found = Locations(set(), set(), set())
        for entry in search_path:
            if not isinstance(entry, str):
                continue
            # A relative entry means something else once the working directory changes.
            path = real(entry) if os.path.isabs(entry) else resolve(entry)
            if path:
                found.searched.add(path)
            if path and os.path.isabs(entry) and path != os.path.normpath(entry):
                links[entry] = identity(path)
        lone_directories: set[str] = set()
        for name, is_package, location in _top_level(modules):
            path = real(location)
            if not path or (name != "__main__" and is_beneath(path, found.searched)):
                continue
            if is_package:
                found.directories.add(path)
            elif os.path.isfile(path):
                # A script's name need not end in .py.
                found.files.add(path)
                if len(lone_directories) < LONE_MODULE_DIRECTORIES:
                    lone_directories.add(os.path.dirname(path))
        found.directories.update(lone_directories - {"/"})
        self._real_paths, self.links = real_paths, links
        return found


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
