# SPDX-License-Identifier: MIT
"""Python's part of the baseline: what the interpreter opens behind a program's back.

This may run in a confined thread, so it only stats: it opens and lists nothing.
"""

import functools
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any

from .._native import ffi, lib
from .._native.errors import last_error

# A cache file is written as x.pyc.123 and renamed, and a rename may not gain read access.
CACHE_FILES = ("*.pyc", "*.pyc.[0-9]*")
SHARED_LIBRARIES = ("*.so", "*.so.[0-9]*")
# What importlib.metadata reads in a *.dist-info or *.egg-info directory.
METADATA_FILES = (
    *("METADATA", "RECORD", "WHEEL", "PKG-INFO", "SOURCES.txt", "direct_url.json"),
    *("entry_points.txt", "top_level.txt", "requires.txt", "*.egg-info"),
)
CODE_FILES = ("*.py", *CACHE_FILES, *SHARED_LIBRARIES, *METADATA_FILES)
# Where mimetypes looks. Importing it to ask would slow every program's start.
MIME_DIRECTORIES = (
    *("/etc", "/etc/httpd", "/etc/httpd/conf", "/etc/apache", "/etc/apache2"),
    *("/usr/local/etc", "/usr/local/etc/httpd/conf", "/usr/local/lib/netscape"),
)

_search_path: list[str] | None = None
_module_count = 0
_modules: set[str] = set()
_covered: set[str] = set()


def refresh_baseline() -> None:
    """Call this before entering a sandbox. It is cheap unless imports have changed."""
    if sys.path != _search_path or len(sys.modules) != _module_count:
        _update()


def _update() -> None:
    global _search_path, _module_count
    if not lib.threadbox_current(ffi.new("struct threadbox_sandbox *")):
        _warm_up()
    search_path, modules = list(sys.path), sys.modules.copy()
    if search_path != _search_path:
        _add_interpreter()
        for entry in search_path:
            _add_location(entry)
    for name in modules.keys() - _modules:
        for location in _locations(name, modules[name]):
            _add_location(location)
    # These are set last, so that no other thread enters a sandbox with a partial baseline.
    _modules.update(modules)
    _search_path, _module_count = search_path, len(modules)


@functools.cache
def _warm_up() -> None:
    """Do the once-per-process setup that no sandbox could allow later."""
    # libuuid opens an inet socket to learn its node.
    with suppress(ImportError, AttributeError):
        __import__("_uuid").generate_time_safe()
    # A rule needs its directory to exist.
    if sys.pycache_prefix and not sys.dont_write_bytecode:
        with suppress(OSError):
            os.makedirs(sys.pycache_prefix, exist_ok=True)


def _add_interpreter() -> None:
    for directory in MIME_DIRECTORIES:
        _add("read", f"{directory}/mime.types")
    if sys.version_info >= (3, 12):
        # os.fork() counts the process's threads, for a warning.
        _add("quiet-read", "/proc", "stat")
    # An interpreter outside /usr may bring the libraries that its extension modules need.
    _add("read", os.path.join(sys.base_prefix, "lib"), *SHARED_LIBRARIES)
    if sys.pycache_prefix and (prefix := _resolve(sys.pycache_prefix)):
        _add("read", prefix, *CACHE_FILES)
        _add("quiet-write", prefix)


def _locations(name: object, module: object) -> Iterator[object]:
    """Where a top-level module lives. Editable installs need not be on sys.path."""
    if not isinstance(name, str) or "." in name or not issubclass(type(module), ModuleType):
        return
    # Plain attribute access would make a lazy module load, and a namespace package search.
    attributes: dict[str, Any] = object.__getattribute__(module, "__dict__")
    directories, file = attributes.get("__path__"), attributes.get("__file__")
    directories = getattr(directories, "_path", directories)
    if isinstance(directories, list) and directories:
        yield from directories
    elif isinstance(file, str) and not _is_covered(file) and os.path.exists(file):
        yield os.path.dirname(file)
        # A script's name need not end in .py.
        yield file
    elif name == "__main__" and isinstance(file, str) and os.path.isfile(file):
        yield file


def _add_location(location: object) -> None:
    path = _resolve(location)
    if not path or path in _covered:
        return
    if not os.path.isdir(path):
        # The location is a file, or a place inside a zip archive.
        while not os.path.exists(path):
            path = os.path.dirname(path)
        if os.path.isfile(path):
            _add("read", path)
        return
    if _holds_libraries(path):
        _add("read", path)
    elif _is_covered(path):
        return
    else:
        _add("read", path, *CODE_FILES)
    _add("list", path)
    _add("quiet-write", path, "__pycache__", *CACHE_FILES)
    _covered.add(path)


def _resolve(location: object) -> str | None:
    """Return the real path, or None for the root, which would expose all code on the machine."""
    if isinstance(location, str):
        # The working directory may be gone, and sys.path may hold any text.
        with suppress(OSError, ValueError):
            if (path := os.path.realpath(location)) != "/":
                return path
    return None


def _is_covered(path: str) -> bool:
    return path.startswith(tuple(directory + "/" for directory in _covered.copy()))


def _holds_libraries(path: str) -> bool:
    """Whether all of a directory may be read, as installed packages read their own data."""
    standard = _resolve(os.path.dirname(getattr(os, "__file__", "/")))
    if path != standard and os.path.basename(path) not in ("site-packages", "dist-packages"):
        return False
    main = sys.modules.get("__main__")
    # With `python -m`, __main__ has a spec, and is as likely an installed tool.
    script = None if getattr(main, "__spec__", None) else getattr(main, "__file__", None)
    return not any(f"{_resolve(own)}/".startswith(path + "/") for own in (".", script))


def _add(action: str, path: str, *patterns: str) -> None:
    for pattern in [pattern.encode() for pattern in patterns] or [ffi.NULL]:
        if lib.threadbox_baseline_add(action.encode(), os.fsencode(path), pattern) < 0:
            raise last_error()
