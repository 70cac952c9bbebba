# SPDX-License-Identifier: MIT
"""asgiref, which notes the loop on each thread that runs plain code for a coroutine."""

from types import ModuleType

from ..._workers.luggage import take_along


def pack(module: ModuleType) -> None:
    take_along(module.SyncToAsync.threadlocal)
