# SPDX-License-Identifier: MIT
"""The process above a child whose policy needs a supervisor, or lets it start processes.

In the second case it is process 1 of a pid namespace, so the child can name no process outside, and
all that it has started ends when the keeper does.
"""

import errno
import os
import posix
import signal
from collections.abc import Collection
from contextlib import suppress
from select import POLLIN, POLLOUT

from .._native import ffi, lib
from .._native.errors import last_error
from .._policy import Policy
from .._portable.errors import UnavailableError
from . import channel, child
from .limits import POLL_SECONDS, memory_of
from .plan import Plan, policy_from
from .process import fork, new_poller

# The child closes all that the library may have opened, which is fewer descriptors than this.
LIBRARY_FDS = 16


def keep(plan: Plan, placeholders: Collection[int], file: int, socket: int) -> None:
    """SIGTERM ends the call. This process then outlasts all of the call's."""
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    if not plan.needs_namespace:
        _run(plan, plan.policy, placeholders, file, socket)
        return
    has_user_namespace = _in_namespace(lib.isolate_unshare())

    def as_first_process() -> None:
        posix.setsid()
        _in_namespace(lib.isolate_mount_proc(has_user_namespace))
        # Rules are tied to files, and those in /proc are new. A change renews the whole baseline.
        lib.threadbox_baseline_add(b"read", b"/proc/sys/vm/overcommit_memory", ffi.NULL)
        _run(plan, policy_from(plan.policy._text()), placeholders, file, socket)

    first = fork(as_first_process, socket)
    _kill_on_request(first)
    posix.waitpid(first, 0)


def _in_namespace(result: int) -> int:
    if result < 0:
        raise UnavailableError(
            "an isolated function with the proc promise needs a pid namespace with its own /proc, "
            f"and making one failed ({os.strerror(ffi.errno)}): allow user namespaces, or drop "
            "the promise",
            errno.EOPNOTSUPP,
        )
    return result


def _kill_on_request(pid: int) -> None:
    def kill(*_details: object) -> None:
        with suppress(ProcessLookupError):
            posix.kill(pid, signal.SIGKILL)

    signal.signal(signal.SIGTERM, kill)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGTERM})


def _run(plan: Plan, policy: Policy, placeholders: Collection[int], file: int, socket: int) -> None:
    events = None
    if plan.needs_supervisor and (events := lib.isolate_open_run(policy._handle)) < 0:
        raise last_error()
    # The child closes its end of this once it is confined.
    is_confined, confining = posix.pipe()

    def as_child() -> None:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGTERM})
        child.reseed()
        if events is None:
            child.restrict(policy)
        elif lib.isolate_start_run(policy._handle, events) < 0:
            raise last_error()
        else:
            channel.checked(lib.isolate_spend_key())
        for fd in range(3, max(file, socket, confining, *placeholders) + LIBRARY_FDS):
            if fd != file and fd not in placeholders:
                with suppress(OSError):
                    posix.close(fd)
        child.answer(plan.function, file)

    shared = memory_of("self")
    pid = fork(as_child, socket)
    if not plan.needs_namespace:
        _kill_on_request(pid)
    posix.close(confining)
    posix.read(is_confined, 1)
    if events is not None and lib.isolate_watch_run(policy._handle, events) < 0:
        raise last_error()
    _watch(plan, pid, shared, events, socket)


def _watch(plan: Plan, pid: int, shared: int, events: int | None, socket: int) -> None:
    poller, kills = new_poller(), plan.mode == "kill"
    poller.register(channel.checked(lib.isolate_pidfd(pid)), POLLIN)
    if events is not None:
        poller.register(events, POLLIN)
    lines = _Lines(socket, kills)
    has_namespace, outcome = plan.needs_namespace, None
    while True:
        if events in dict(poller.poll(POLL_SECONDS * 1000)):
            lines.take(events)
        else:
            ended, status = posix.waitpid(-1, os.WNOHANG)
            # Process 1 also inherits the orphans.
            while ended not in (0, pid):
                ended, status = posix.waitpid(-1, os.WNOHANG)
            if ended:
                channel.report(socket, status=status)
                return
        if plan.limits.need_polling and not outcome:
            pids = _others() if has_namespace else [pid]
            if outcome := plan.limits.reached(pids, shared, sum(posix.times()[2:4])):
                channel.report(socket, outcome=outcome)
                posix.kill(pid, signal.SIGKILL)


def _others() -> list[int]:
    return [int(name) for name in posix.listdir("/proc") if name.isdigit() and name != "1"]


class _Lines:
    """Passes the supervisor's lines to standard error, and tells the caller why it killed."""

    REMEMBERED = 200

    def __init__(self, socket: int, kills: bool) -> None:
        self._socket, self._kills = socket, kills
        self._printed: set[bytes] = set()
        self._latest = b""

    def take(self, events: int) -> None:
        line = posix.read(events, channel.REPORT_SIZE // 2)
        if self._kills and line.startswith(b"threadbox: killing"):
            channel.report(self._socket, line=self._latest)
            self._kills = False
        self._latest = line
        if line in self._printed or len(self._printed) == self.REMEMBERED:
            return
        self._printed.add(line)
        # A stalled standard error must not stall the limits.
        poller = new_poller()
        poller.register(2, POLLOUT)
        if poller.poll(0) == [(2, POLLOUT)]:
            posix.write(2, line)
