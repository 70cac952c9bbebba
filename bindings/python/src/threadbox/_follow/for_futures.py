# SPDX-License-Identifier: MIT
"""concurrent.futures, and so run_in_executor() and asyncio.to_thread() too.

A job is confined, and the pool is not. A pool starts its workers when it is given a job, so the
caller steps out to hand one over.
"""

from types import ModuleType
from typing import Any

from .._work.confinement import OUTSIDE, bound, current_confinement, run_as
from .other_process import not_in, portable
from .wrapping import Function, keep, kept_by, replacing


def follow(futures: ModuleType) -> None:
    original = futures.Future.add_done_callback

    @replacing(futures.Future, "add_done_callback")
    def add_done_callback(future: Any, fn: Function) -> None:
        original(future, bound(fn))


def follow_threads(module: ModuleType) -> None:
    pool_class = module.ThreadPoolExecutor
    initialize, submit = pool_class.__init__, pool_class.submit

    @replacing(pool_class, "__init__")
    def bind_initializer(
        pool: Any,
        max_workers: int | None = None,
        thread_name_prefix: str = "",
        initializer: Function | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        if callable(initializer):
            initializer = bound(initializer)
        initialize(pool, max_workers, thread_name_prefix, initializer, *args, **kwargs)

    @replacing(pool_class, "submit")
    def bind_job(pool: Any, fn: Function, /, *args: Any, **kwargs: Any) -> Any:
        if not current_confinement():
            return submit(pool, fn, *args, **kwargs)
        return run_as(OUTSIDE, submit, pool, bound(fn), *args, **kwargs)


def follow_processes(module: ModuleType) -> None:
    """A pool of processes that confined code has made is that code's own, and needs `proc`."""
    pool_class = module.ProcessPoolExecutor
    initialize, submit = pool_class.__init__, pool_class.submit

    @replacing(pool_class, "__init__")
    def record_maker(pool: Any, /, *args: Any, **kwargs: Any) -> None:
        initialize(pool, *args, **kwargs)
        keep(pool, current_confinement())

    @replacing(pool_class, "submit")
    def carry_job(pool: Any, fn: Function, /, *args: Any, **kwargs: Any) -> Any:
        job = portable(not_in(kept_by(pool), current_confinement()), fn)
        return run_as(kept_by(pool), submit, pool, job, *args, **kwargs)
