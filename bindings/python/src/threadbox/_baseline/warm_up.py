# SPDX-License-Identifier: MIT
"""Setup that happens once in a process, and is done early because no sandbox could allow it."""

import functools
import os
import sys
from contextlib import suppress

from .._native import ffi, lib


@functools.cache
def warm_up_interpreter() -> None:
    # libuuid opens an inet socket to learn its node.
    with suppress(ImportError, AttributeError):
        __import__("_uuid").generate_time_safe()
    # A rule needs its directory to exist.
    if sys.pycache_prefix and not sys.dont_write_bytecode:
        with suppress(OSError):
            os.makedirs(sys.pycache_prefix, exist_ok=True)


def _load_httpx_transport() -> None:
    """httpx imports this for its first client. It imports trio if it can, which runs ldconfig."""
    __import__("httpcore")


def _load_libpq_defaults() -> None:
    """psycopg asks for these at its first connection, and libpq reads /etc/passwd for one."""
    sys.modules["psycopg._conninfo_utils"].get_param_def("port")


# Each step waits until the program has imported its library, and is then taken once.
_pending = {"httpx": _load_httpx_transport, "psycopg": _load_libpq_defaults}


def warm_up_libraries() -> None:
    due = [name for name in list(_pending) if name in sys.modules]
    # Even a ceiling may forbid these steps, and kill for them.
    if not due or lib.threadbox_current(ffi.new("struct threadbox_sandbox *")):
        return
    for name in due:
        # A step relies on a library's private parts, and must not break another version of it.
        with suppress(Exception):
            _pending[name]()
        _pending.pop(name, None)
