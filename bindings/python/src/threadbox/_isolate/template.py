# SPDX-License-Identifier: MIT
"""The process that forks a function's children. It never reads an argument or a result."""

import contextvars
import fcntl
import gc
import math
import posix
import signal
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from select import POLLIN
from typing import NoReturn

from .._baseline import drop_preparations, refresh_baseline
from .._native import lib
from . import channel, child
from .detach import detach
from .keeper import keep
from .limits import POLL_SECONDS, memory_of
from .plan import Plan
from .process import new_poller

# poll() takes its milliseconds as an int.
LONGEST_WAIT = 3600.0


class Child:
    """Before its call it has only a pid and a link, on which it waits."""

    socket = pidfd = -1
    deadline = math.inf
    outcome: str | None = None

    def __init__(self, pid: int, link: int) -> None:
        self.pid, self.link = pid, link


class Template:
    def __init__(self, plan: Plan, control: int, caller: int) -> None:
        self._placeholders = detach({control, caller})
        drop_preparations()
        refresh_baseline()
        plan.policy._compile()
        self._plan, self._control, self._caller = plan, control, caller
        self._has_namespace, self._has_supervisor = plan.needs_namespace, plan.needs_supervisor
        self._has_keeper = self._has_namespace or self._has_supervisor
        self._keeps_spare = not self._has_keeper and plan.can_confine_early
        self._polls = plan.limits.need_polling and not self._has_keeper
        self._itself = channel.checked(lib.isolate_pidfd(posix.getpid()))
        self._poller = new_poller()
        self._poller.register(control, POLLIN)
        self._poller.register(caller, POLLIN)
        # A child closes these.
        self._fds = {control, caller, self._itself}
        # Each running child is here under its pidfd and its socket.
        self._running: dict[int, Child] = {}
        self._spare: Child | None = None
        self._next_check = math.inf
        # A native library's idle threads are no reason to warn at every call.
        warnings.filterwarnings("ignore", category=DeprecationWarning, module=__package__)
        gc.freeze()
        self._shared = memory_of("self")

    def serve(self) -> None:
        """Returns once the caller has died, or has let go and has no call running."""
        while self._control >= 0 or self._running:
            wait = min(max(self._next_check - time.monotonic(), 0), LONGEST_WAIT)
            # One event is handled at a time, as it may close the descriptor of another.
            for fd, _ in self._poller.poll(wait * 1000)[-1:]:
                if fd == self._caller:
                    return
                if fd == self._control:
                    self._accept()
                elif fd == self._running[fd].pidfd:
                    self._finish(self._running[fd])
                else:
                    self._poller.unregister(fd)
                    self._stop(self._running[fd], "cancelled")
            if time.monotonic() >= self._next_check:
                self._check_limits()

    def end(self) -> None:
        children = {*self._running.values(), *filter(None, [self._spare])}
        for each in children:
            self._stop(each, "cancelled")
        for each in children:
            posix.waitpid(each.pid, 0)

    def _accept(self) -> None:
        try:
            call = channel.receive(self._control)
        except OSError:
            return
        if call is None:
            self._poller.unregister(self._control)
            self._control = -1
            return
        file, socket = call
        self._fds.update(call)
        try:
            self._begin(file, socket)
        except OSError as error:
            channel.report_failure(socket, error)
            self._close(socket)
        self._close(file)
        if self._keeps_spare:
            with suppress(OSError):
                self._spare = self._fork()

    def _begin(self, file: int, socket: int) -> None:
        new, self._spare = self._spare, None
        if not new or not self._hand_over(new, file, socket):
            new = self._fork()
            if not self._hand_over(new, file, socket):
                raise ChildProcessError("the child ended before it got its call")
        new.socket = socket
        for fd in new.pidfd, socket:
            self._running[fd] = new
            self._poller.register(fd, POLLIN)
        now = time.monotonic()
        new.deadline = now + (self._plan.limits.timeout or math.inf)
        self._next_check = min(self._next_check, new.deadline, self._next_poll(now))

    def _hand_over(self, new: Child, file: int, socket: int) -> bool:
        with suppress(OSError):
            new.pidfd = channel.checked(lib.isolate_pidfd(new.pid))
            self._fds.add(new.pidfd)
            if channel.send(new.link, file, socket):
                self._close(new.link)
                return True
        posix.kill(new.pid, signal.SIGKILL)
        posix.waitpid(new.pid, 0)
        for fd in {new.link, new.pidfd} - {-1}:
            self._close(fd)
        return False

    def _fork(self) -> Child:
        # A pid namespace has a /proc of its own, and so needs rules of its own.
        if not self._has_namespace:
            lib.isolate_prepare_fork(self._plan.policy._handle, self._has_supervisor)
        ours, theirs = channel.pair()
        self._fds.add(ours)
        try:
            if pid := posix.fork():
                return Child(pid, ours)
            self._be_child(theirs)
        except OSError:
            self._close(ours)
            raise
        finally:
            posix.close(theirs)

    def _be_child(self, link: int) -> NoReturn:
        try:
            lib.isolate_die_with_parent(self._itself)
            for fd in self._fds:
                posix.close(fd)
            failure = None
            try:
                if not self._has_keeper:
                    child.reseed()
                    child.restrict(self._plan.policy)
            except Exception as error:
                failure = error
            file, socket = channel.receive(link) or posix._exit(0)
            posix.close(link)
            if failure:
                channel.report_failure(socket, failure)
            elif self._has_keeper:
                try:
                    keep(self._plan, self._placeholders, file, socket)
                except Exception as error:
                    channel.report_failure(socket, error)
            else:
                posix.close(socket)
                child.answer(self._plan.function, file)
            posix._exit(0)
        finally:
            posix._exit(1)

    def _stop(self, running: Child, outcome: str) -> None:
        running.outcome = running.outcome or outcome
        running.deadline = math.inf
        posix.kill(running.pid, signal.SIGTERM if self._has_keeper else signal.SIGKILL)

    def _finish(self, ended: Child) -> None:
        _, status = posix.waitpid(ended.pid, 0)
        channel.report(ended.socket, pid=ended.pid, status=status, outcome=ended.outcome)
        for fd in ended.pidfd, ended.socket:
            del self._running[fd]
            try:  # noqa: SIM105 (suppress() would cost more pages to copy after each fork)
                self._poller.unregister(fd)
            except KeyError:
                pass
            self._close(fd)

    def _next_poll(self, now: float) -> float:
        return now + POLL_SECONDS if self._polls else math.inf

    def _check_limits(self) -> None:
        now = time.monotonic()
        self._next_check = math.inf
        for each in set(self._running.values()):
            if now >= each.deadline:
                self._stop(each, "timeout")
            elif self._polls and (outcome := self._plan.limits.reached([each.pid], self._shared)):
                self._stop(each, outcome)
            self._next_check = min(self._next_check, each.deadline, self._next_poll(now))

    def _close(self, fd: int) -> None:
        self._fds.remove(fd)
        posix.close(fd)


def become_template(make_plan: Callable[[], Plan], control: int, caller: int) -> NoReturn:
    """`caller` is a pidfd. The first report on `control` says whether this has worked."""
    try:
        # These may have the numbers of standard streams that the program has closed.
        control, caller = (fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 3) for fd in (control, caller))
        try:
            template = Template(make_plan(), control, caller)
        except BaseException as error:
            channel.report_failure(control, error)
            raise
        channel.report(control, is_ready=True)
        try:
            # The context may be that of some request.
            contextvars.Context().run(template.serve)
        finally:
            template.end()
    finally:
        posix._exit(0)
