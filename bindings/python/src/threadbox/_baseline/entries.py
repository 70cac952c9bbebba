# SPDX-License-Identifier: MIT
"""What the interpreter needs for its code and its own data, as entries for the library."""

import functools
import os
import sys
from collections.abc import Iterable, Iterator

from .locations import Locations, is_beneath, is_install_directory, resolve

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
STANDARD_LIBRARY = resolve(os.path.dirname(getattr(os, "__file__", "/")))
# An interpreter outside /usr, such as conda's, brings its own zones. The rest are CPython's.
ZONE_DIRECTORIES = (
    *(os.path.join(sys.base_prefix, "share", name) for name in ("zoneinfo", "tzinfo")),
    *("/usr/lib/zoneinfo", "/usr/share/lib/zoneinfo", "/etc/zoneinfo"),
    *os.environ.get("PYTHONTZPATH", "").split(os.pathsep),
)
# Pillow, matplotlib and reportlab look here. The fonts in a user's home are left out as private.
FONT_DIRECTORIES = ("/usr/share/fonts", "/usr/local/share/fonts")
# joblib, and so scikit-learn, reads a container's quota to count its CPUs.
CPU_QUOTA_FILES = ("cpu.max", "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")

# An action, a path and perhaps a pattern: the arguments of threadbox_baseline_add().
Entry = tuple[str, str, str | None]


def for_interpreter() -> Iterator[Entry]:
    for directory in MIME_DIRECTORIES:
        yield "read", f"{directory}/mime.types", None
    for directory in FONT_DIRECTORIES:
        yield "read", directory, None
    for name in CPU_QUOTA_FILES:
        yield "read", f"/sys/fs/cgroup/{name}", None
    configured = getattr(sys.modules.get("zoneinfo._tzpath"), "TZPATH", ())
    for directory in dict.fromkeys([*ZONE_DIRECTORIES, *configured]):
        # A variable that names some other directory must not open all of it.
        if os.path.isabs(directory) and os.path.isfile(os.path.join(directory, "UTC")):
            yield "read", directory, None
    if sys.version_info >= (3, 12):
        # os.fork() counts the process's threads, for a warning.
        yield "quiet-read", "/proc", "stat"
    # An interpreter outside /usr may bring the libraries that its extension modules need.
    yield from _each("read", os.path.join(sys.base_prefix, "lib"), SHARED_LIBRARIES)
    if sys.pycache_prefix and (prefix := resolve(sys.pycache_prefix)):
        yield from _each("read", prefix, CACHE_FILES)
        yield "quiet-write", prefix, None


def for_code(locations: Locations) -> Iterator[Entry]:
    places = locations.searched | locations.directories
    directories: set[str] = set()
    # A directory sorts before what is beneath it, which then needs no rules of its own.
    for path in sorted(places):
        if (path == STANDARD_LIBRARY or is_install_directory(path)) and _holds_no_application(path):
            yield "read", path, None
        elif is_beneath(path, directories) or not os.path.isdir(path):
            continue
        else:
            yield from _each("read", path, CODE_FILES)
        yield "list", path, None
        yield from _each("quiet-write", path, ("__pycache__", *CACHE_FILES))
        directories.add(path)
    for path in sorted((places - directories) | locations.files):
        if file := _file_at(path):
            yield "read", file, None


def _each(action: str, path: str, patterns: Iterable[str]) -> Iterator[Entry]:
    return ((action, path, pattern) for pattern in patterns)


def _file_at(path: str) -> str | None:
    """The file at this path, or the zip archive that the path leads into."""
    while not os.path.exists(path):
        path = os.path.dirname(path)
    return path if os.path.isfile(path) else None


@functools.lru_cache(1024)
def _holds_no_application(path: str) -> bool:
    """Whether all of a directory of installed packages may be read, as they read their own data.

    The answer is kept, so that a later change of the working directory takes nothing away.
    """
    main = sys.modules.get("__main__")
    # With `python -m`, __main__ has a spec, and is as likely an installed tool.
    script = None if getattr(main, "__spec__", None) else getattr(main, "__file__", None)
    return not any(f"{resolve(own)}/".startswith(path + "/") for own in (".", script))
