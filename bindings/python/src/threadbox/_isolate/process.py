# SPDX-License-Identifier: MIT
"""Forking and waiting, in a process where gevent's or eventlet's hub must never run again."""

import posix
import select
from collections.abc import Callable

from .._call.green import patching_library
from .._native import lib
from . import channel


def new_poller() -> "select.poll":
    library = patching_library()
    make: Callable[[], select.poll] = library.original("select", "poll") if library else select.poll
    return make()


def fork(run: Callable[[], None], socket: int) -> int:
    """The new process dies with this one. If `run` fails, it reports that on the socket."""
    parent = channel.checked(lib.isolate_pidfd(posix.getpid()))
    pid = posix.fork()
    if pid:
        posix.close(parent)
        return pid
    try:
        lib.isolate_die_with_parent(parent)
        run()
        posix._exit(0)
    except BaseException as error:
        channel.report_failure(socket, error)
    finally:
        posix._exit(1)
