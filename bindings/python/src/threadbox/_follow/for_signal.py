# SPDX-License-Identifier: MIT
"""A signal's handler has the rights of the code that installed it, not of what it interrupts."""

import inspect
from contextlib import suppress
from types import FrameType, ModuleType
from typing import Any

from .._native import lib
from .._work.confinement import OUTSIDE, Confinement, current_confinement, run_as
from .wrapping import Function, replacing


class Handler:
    def __init__(self, function: Function, confinement: Confinement) -> None:
        self.function = function
        self.confinement = confinement

    def __call__(self, number: int, frame: FrameType | None) -> Any:
        return run_as(self.confinement, self.function, number, frame)


def follow(signal: ModuleType) -> None:
    install, get = signal.signal, signal.getsignal
    # A call that borrows a signal puts the earlier handler back, and must not become its owner.
    replaced: dict[int, Handler] = {}

    def unwrapped(handler: Any) -> Any:
        return handler.function if isinstance(handler, Handler) else handler

    @replacing(signal, "signal")
    def install_wrapped(signalnum: int, handler: Any) -> Any:
        if (known := replaced.get(signalnum)) and known.function is handler:
            handler = known
        elif _runs_python(handler):
            handler = Handler(handler, current_confinement())
        earlier = install(signalnum, handler)
        if isinstance(earlier, Handler) and not earlier.confinement:
            replaced[signalnum] = earlier
        return unwrapped(earlier)

    @replacing(signal, "getsignal")
    def get_unwrapped(signalnum: int) -> Any:
        return unwrapped(get(signalnum))

    # A server has installed its handlers before it loads the application.
    for number in signal.valid_signals():
        if _runs_python(handler := get(number)) and (action := lib.glue_save_action(number)):
            try:
                # Only the main thread can change a handler.
                with suppress(ValueError):
                    install(number, Handler(handler, OUTSIDE))
            finally:
                lib.glue_restore_action(number, action)


def _runs_python(handler: object) -> bool:
    return callable(handler) and not inspect.isbuiltin(handler) and not isinstance(handler, Handler)
