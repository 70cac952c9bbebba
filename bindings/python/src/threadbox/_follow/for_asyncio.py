# SPDX-License-Identifier: MIT
"""asyncio's own event loop."""

import functools
import weakref
from asyncio import BaseEventLoop, BaseTransport, SelectorEventLoop
from types import ModuleType
from typing import Any

from .._work.confinement import OUTSIDE, Confinement, current_confinement, run_within
from .loops import follow_loop, follow_watcher
from .wrapping import Function, replacing

# The confinement of the code that opened each transport, if it had one.
_opened_under: weakref.WeakKeyDictionary[BaseTransport, Confinement] = weakref.WeakKeyDictionary()


def follow(asyncio: ModuleType) -> None:
    follow_loop(BaseEventLoop, timer="call_at")
    follow_watcher(SelectorEventLoop, "add_signal_handler")
    _record_transports()
    for name in ("_add_reader", "_add_writer"):
        _follow_selector(asyncio.selector_events.BaseSelectorEventLoop, name)


def _record_transports() -> None:
    original = BaseTransport.__init__

    @replacing(BaseTransport, "__init__")
    def initialize(transport: BaseTransport, *args: Any, **kwargs: Any) -> None:
        original(transport, *args, **kwargs)
        # A class without weak references is none of the loop's own.
        if (confinement := current_confinement()) and type(transport).__weakrefoffset__:
            _opened_under[transport] = confinement


def _follow_selector(loop_class: type, name: str) -> None:
    """A transport's callbacks belong to whoever opened it, not to whoever resumes it.

    Otherwise a handler that reads its body would pass its sandbox on to the connection's next
    request.
    """
    original = getattr(loop_class, name)

    @replacing(loop_class, name)
    def watch(loop: Any, fd: Any, callback: Function, *args: Any) -> Any:
        confinement = caller = current_confinement()
        if isinstance(transport := getattr(callback, "__self__", None), BaseTransport):
            confinement = _opened_under.get(transport, OUTSIDE) if _opened_under else OUTSIDE
        if confinement or caller:
            callback = functools.partial(run_within, confinement, callback)
        return original(loop, fd, callback, *args)
