# SPDX-License-Identifier: MIT
"""Starting a template, by a fork or as a fresh interpreter.

Either way it is orphaned at once, so that a program which waits for all its children never sees it.
"""

import importlib
import marshal
import os
import posix
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

from .._native import lib, memory_file
from .._native.errors import error_for
from .._portable.errors import ThreadboxError
from . import channel
from .child import flush_streams
from .held_locks import without_held_locks
from .limits import Limits
from .plan import Plan, policy_from
from .source import import_path, look_up, missing_names, script_definitions
from .template import become_template

BOOTSTRAP = f"""
import marshal, os, sys
if os.fork():
    os._exit(0)
with open(int(sys.argv[1]), "rb") as file:
    sys.path[:], sys.argv[:], order = marshal.loads(file.read())
from {__name__} import _become_fresh_template
_become_fresh_template(*order)
"""

Definitions = Sequence[tuple[str, object]]

# In a template and its children, this holds the function that they are for.
own_function: list[object] = []


class Link:
    """The caller's end of a template, which ends once this is dropped and its calls are over."""

    control = -1

    def __init__(self, plan: Plan, start: Callable[[Plan, int, int], None]) -> None:
        self.user = posix.getuid(), posix.geteuid()
        self._globals, self._missing = missing_names(plan.function)
        self._definitions = script_definitions() if start is _fork else {}
        self.control, theirs = channel.pair()
        try:
            caller = channel.checked(lib.isolate_pidfd(posix.getpid()))
            try:
                start(plan, theirs, caller)
            finally:
                posix.close(caller)
        finally:
            posix.close(theirs)
        facts: Any = channel.take_report(self.control)
        if "failure" in facts:
            raise error_for(*facts["failure"])
        if not facts:
            raise ChildProcessError("the template process ended as it started")

    @property
    def lacks_names(self) -> bool:
        """Whether the module has since defined something that the function may use."""
        return not self._globals.keys().isdisjoint(self._missing)

    def unknown(self, definitions: Definitions) -> list[str]:
        """Returns those of the script's classes and functions that the template does not have."""
        return [name for name, each in definitions if self._definitions.get(name) is not each]

    # The interpreter empties modules before its last finalizers run, so this is not a global.
    def close(self, close: Callable[[int], None] = posix.close) -> None:
        control, self.control = self.control, -1
        if control >= 0:
            try:  # noqa: SIM105
                close(control)
            except OSError:
                pass

    __del__ = close


def start(plan: Plan, is_quiet: bool) -> Link:
    """A fork beside other threads would copy the locks that they hold, so it is the last resort."""
    # A module that calls its function as it is imported must not start interpreters without end.
    if not is_quiet and not own_function and sys.executable and import_path(plan.function):
        with suppress(ThreadboxError, OSError, ValueError):
            return Link(plan, _spawn)
    return Link(plan, _fork)


def _fork(plan: Plan, control: int, caller: int) -> None:
    flush_streams()
    lib.isolate_flush_streams()
    with without_held_locks():
        if not (pid := posix.fork()):
            _orphan_template(plan, control, caller)
    # The program may ignore SIGCHLD, or have a handler that reaps every child.
    with suppress(ChildProcessError):
        posix.waitpid(pid, 0)


def _orphan_template(plan: Plan, control: int, caller: int) -> NoReturn:
    try:
        own_function[:] = [plan.function]
        if not posix.fork():
            become_template(lambda: plan, control, caller)
    finally:
        posix._exit(0)


def _spawn(plan: Plan, control: int, caller: int) -> None:
    order = import_path(plan.function), plan.policy._text(), tuple(plan.limits), control, caller
    flags = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
    with memory_file() as file:
        file.write(marshal.dumps(([*map(os.fspath, sys.path)], sys.argv, order)))
        file.seek(0)
        command = [sys.executable, *flags, "-c", BOOTSTRAP, str(file.fileno())]
        subprocess.call(command, pass_fds=(file.fileno(), control, caller))


def _become_fresh_template(
    path: tuple[str, str, int], policy: bytes, limits: tuple[Any, ...], control: int, caller: int
) -> NoReturn:
    def make_plan() -> Plan:
        module, name, depth = path
        own_function[:] = [None]
        own_function[0] = function = look_up(importlib.import_module(module), name)[depth]
        flush_streams()
        lib.isolate_flush_streams()
        return Plan(function, policy_from(policy), Limits(*limits))

    for fd in control, caller:
        posix.set_inheritable(fd, False)
    become_template(make_plan, control, caller)
