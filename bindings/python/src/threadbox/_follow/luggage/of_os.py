# SPDX-License-Identifier: MIT
"""os: the C library has every thread repeat a change of user, and aborts if one of them fails."""

from types import ModuleType
from typing import Any

from ..._native import retire_workers
from ..wrapping import replacing

CHANGES = (
    *("setuid", "seteuid", "setreuid", "setresuid"),
    *("setgid", "setegid", "setregid", "setresgid", "setgroups", "initgroups"),
)


def pack(os: ModuleType) -> None:
    for name in CHANGES:
        _retire_workers_before(os, name)


def _retire_workers_before(os: ModuleType, name: str) -> None:
    """A worker needs a supervisor to follow the change, and some kernels give it none."""
    original = getattr(os, name)

    @replacing(os, name)
    def change(*args: Any) -> Any:
        retire_workers(False)
        return original(*args)
