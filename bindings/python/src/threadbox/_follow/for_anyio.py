# SPDX-License-Identifier: MIT
"""anyio's pools. Starlette and FastAPI run plain `def` routes on its threads."""

from types import ModuleType
from typing import Any

from .._work.confinement import OUTSIDE, awaited_as, bound, current_confinement
from .other_process import portable
from .wrapping import Function, replacing


def follow(module: ModuleType) -> None:
    backend = module.backend_class
    original = backend.run_sync_in_worker_thread

    async def run_sync_in_worker_thread(func: Function, *args: Any, **kwargs: Any) -> Any:
        if not current_confinement():
            return await original(func, *args, **kwargs)
        # This may start one of the pool's threads, so the caller steps out.
        return await awaited_as(OUTSIDE, original(bound(func), *args, **kwargs))

    backend.run_sync_in_worker_thread = staticmethod(run_sync_in_worker_thread)


def follow_processes(module: ModuleType) -> None:
    original = module.run_sync

    @replacing(module, "run_sync")
    async def run_sync(func: Function, *args: Any, **kwargs: Any) -> Any:
        job = portable(current_confinement(), func)
        return await awaited_as(OUTSIDE, original(job, *args, **kwargs))
