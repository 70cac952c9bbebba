# SPDX-License-Identifier: MIT
"""asgiref, which Django uses. Its other executors are those of concurrent.futures."""

from types import ModuleType
from typing import Any

from .._work.confinement import bound
from .wrapping import Function, replacing


def follow(module: ModuleType) -> None:
    original = module.CurrentThreadExecutor.submit

    @replacing(module.CurrentThreadExecutor, "submit")
    def submit(executor: Any, fn: Function, /, *args: Any, **kwargs: Any) -> Any:
        return original(executor, bound(fn), *args, **kwargs)
