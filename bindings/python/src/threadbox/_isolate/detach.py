# SPDX-License-Identifier: MIT
"""Cutting a new template off from what it shares with the process that made it."""

import errno
import faulthandler
import gc
import os
import posix
import re
import resource
import signal
import sys
from contextlib import suppress

from .._native import lib
from .._portable.errors import UnavailableError
from .channel import checked
from .limits import read

MAX_COPIED = 16 << 20
MAPPING = re.compile(rb"(?ms)^([0-9a-f]+)-([0-9a-f]+) (...)s .*?^VmFlags:([^\n]*)")

# The streams that were replaced stay here, as a finalizer would close their descriptors.
_earlier_streams: list[object] = []


def detach(own: set[int]) -> set[int]:
    """Returns the descriptors that have become placeholders."""
    # The caller's garbage must not be finalized here, where it could remove a temporary file.
    gc.freeze()
    posix.setsid()
    _reset_signals()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        placeholders = _replace_descriptors(own)
        _unshare_memory()
    except FileNotFoundError as error:
        raise UnavailableError(
            f"isolate needs {error.filename}: mount /proc, on a kernel that has "
            "CONFIG_PROC_PAGE_MONITOR",
            errno.ENOENT,
        ) from None
    _renew_streams()
    checked(lib.isolate_bind_descendants())
    return placeholders


def _reset_signals() -> None:
    faulthandler.disable()
    signal.set_wakeup_fd(-1)
    for number in signal.valid_signals():
        if callable(signal.getsignal(number)) or number in (signal.SIGCHLD, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


def _replace_descriptors(own: set[int]) -> set[int]:
    """A number that was closed would be used again, and a stale file object could write to it.

    So each number stays taken, by a descriptor on which nothing can be read or written.
    """
    fds = {0, 1, 2, *map(int, posix.listdir("/proc/self/fd"))} - own
    for stream in fds & {0, 1, 2}:
        # One that closes on exec has only taken the number of a closed stream.
        with suppress(OSError):
            if posix.get_inheritable(stream):
                fds.remove(stream)
    placeholder = posix.open(os.devnull, os.O_PATH)
    for fd in fds - {placeholder}:
        posix.dup2(placeholder, fd, inheritable=False)
    return fds | {placeholder}


def _unshare_memory() -> None:
    """A child could write to its caller through a shared mapping, even one that is read-only."""
    for start, end, access, flags in MAPPING.findall(read("/proc/self/smaps")):
        size = int(end, 16) - int(start, 16)
        # The module's policies are mappings without any access.
        if b"sh" in flags.split() and (access != b"---" or b"mw" in flags.split()):
            checked(lib.isolate_unshare_memory(int(start, 16), size, size <= MAX_COPIED))


def _renew_streams() -> None:
    """The caller's objects may be redirected, hold its data, or be locked by one of its threads."""
    for fd, name in enumerate(("stdin", "stdout", "stderr")):
        _earlier_streams.append(getattr(sys, name))
        original = getattr(sys, f"__{name}__")
        encoding, errors = getattr(original, "encoding", None), getattr(original, "errors", None)
        stream = None
        with suppress(OSError):
            # With a buffer of one line, a child that is killed loses little.
            stream = open(fd, "w" if fd else "r", 1, encoding, errors, closefd=False)  # noqa: SIM115
        setattr(sys, name, stream)
