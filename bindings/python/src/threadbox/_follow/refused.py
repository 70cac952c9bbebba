# SPDX-License-Identifier: MIT
"""Schedulers that would run a piece of work's tasks unconfined."""

import errno
import sys
from types import ModuleType

from .._portable.errors import UnavailableError
from .._work.confinement import current_confinement
from .._work.policy import scheduler_checks
from .wrapping import replacing


def refuse_eventlet(patcher: ModuleType) -> None:
    def check() -> None:
        if any(patcher.is_monkey_patched(name) for name in ("socket", "thread", "time")):
            raise UnavailableError(
                "confine cannot follow work under eventlet: use gevent or threads (with gunicorn, "
                "--worker-class gevent), or @sandbox_function",
                errno.EOPNOTSUPP,
            )

    scheduler_checks.append(check)


def refuse_gevent(gevent: ModuleType) -> None:
    """A worker would hold up the hub, and could not switch to its greenlets."""

    def check() -> None:
        monkey = sys.modules.get("gevent.monkey")
        is_patched = monkey and monkey.is_anything_patched()
        if is_patched or isinstance(gevent.getcurrent(), gevent.Greenlet):
            raise UnavailableError(
                "the compat backend cannot confine work under gevent: use threads (with gunicorn, "
                "--worker-class gthread), or boot a kernel with Threadbox",
                errno.EOPNOTSUPP,
            )

    scheduler_checks.append(check)


def refuse_trio(trio: ModuleType) -> None:
    def check() -> None:
        if trio.lowlevel.in_trio_run():
            raise UnavailableError(
                "confine cannot follow the tasks of trio: run on asyncio or uvloop, or use @scope "
                "on each task's function",
                errno.EOPNOTSUPP,
            )

    # An older trio has no cheap way to ask. Its coroutines are refused for want of an asyncio loop.
    if hasattr(trio.lowlevel, "in_trio_run"):
        scheduler_checks.append(check)


def refuse_interpreters(module: ModuleType) -> None:
    original = module.InterpreterPoolExecutor.submit

    @replacing(module.InterpreterPoolExecutor, "submit")
    def submit(*args: object, **kwargs: object) -> object:
        if current_confinement():
            raise UnavailableError(
                "confine cannot follow a job into another interpreter: use a ThreadPoolExecutor "
                "or a ProcessPoolExecutor",
                errno.EOPNOTSUPP,
            )
        return original(*args, **kwargs)
