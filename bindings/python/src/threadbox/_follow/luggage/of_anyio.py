# SPDX-License-Identifier: MIT
"""anyio, which notes on each of its pool's threads how to call back into the loop."""

from types import ModuleType

from ..._workers.luggage import take_along


def pack(module: ModuleType) -> None:
    take_along(module.threadlocals)
