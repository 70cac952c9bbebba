# SPDX-License-Identifier: MIT
"""uvloop, which checks from C that it is called on its own thread, or on the main one."""

from types import ModuleType
from typing import Any

from ..._work.confinement import OUTSIDE, run_as
from ..wrapping import replacing_for_work


def pack(uvloop: ModuleType) -> None:
    """These wrappers go beneath those that confine a callback, so that is confined already."""
    for name in ("add_signal_handler", "remove_signal_handler"):
        _step_out_for(uvloop.Loop, name, always=True)
    for name in ("call_soon", "call_later"):
        _step_out_for(uvloop.Loop, name, always=False)


def _step_out_for(loop_class: type, name: str, always: bool) -> None:
    original = getattr(loop_class, name)

    @replacing_for_work(loop_class, name)
    def call(loop: Any, *args: Any, **kwargs: Any) -> Any:
        if always or loop.get_debug():
            return run_as(OUTSIDE, original, loop, *args, **kwargs)
        return original(loop, *args, **kwargs)
