# SPDX-License-Identifier: MIT
"""anyio's pool of threads, on which Starlette and FastAPI run plain `def` routes."""

from types import ModuleType
from typing import Any

from .._work.confinement import OUTSIDE, awaited_as, bound, current_confinement
from .wrapping import Function


def follow(module: ModuleType) -> None:
    backend = module.backend_class
    original = backend.run_sync_in_worker_thread

    async def run_sync_in_worker_thread(func: Function, *args: Any, **kwargs: Any) -> Any:
        if not current_confinement():
            return await original(func, *args, **kwargs)
        # This may start one of the pool's threads, so the caller steps out.
        return await awaited_as(OUTSIDE, original(bound(func), *args, **kwargs))

    backend.run_sync_in_worker_thread = staticmethod(run_sync_in_worker_thread)
