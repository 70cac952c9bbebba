# SPDX-License-Identifier: MIT
"""asyncio's own event loop."""

import functools
from asyncio import BaseEventLoop, BaseTransport, SelectorEventLoop
from types import ModuleType
from typing import Any

from .._work.confinement import current_confinement, run_as, run_within
from .loops import follow_loop, follow_watcher, opened_under, openers
from .wrapping import Function, replacing, replacing_for_work


def follow(asyncio: ModuleType) -> None:
    follow_loop(BaseEventLoop, timer="call_at")
    follow_watcher(SelectorEventLoop, "add_signal_handler")
    _record_transports()
    for name in ("_add_reader", "_add_writer"):
        _follow_selector(asyncio.selector_events.BaseSelectorEventLoop, name)
    # Python 3.10 resumes a TLS connection through its socket's transport alone.
    if hasattr(asyncio.sslproto.SSLProtocol, "_resume_reading"):
        _follow_tls(asyncio.sslproto.SSLProtocol)


def _record_transports() -> None:
    original = BaseTransport.__init__

    @replacing(BaseTransport, "__init__")
    def initialize(transport: BaseTransport, *args: Any, **kwargs: Any) -> None:
        original(transport, *args, **kwargs)
        # A class without weak references is none of the loop's own.
        if (confinement := current_confinement()) and type(transport).__weakrefoffset__:
            openers[transport] = confinement


def _follow_selector(loop_class: type, name: str) -> None:
    original = getattr(loop_class, name)

    @replacing(loop_class, name)
    def watch(loop: Any, fd: Any, callback: Function, *args: Any, **kwargs: Any) -> Any:
        confinement = caller = current_confinement()
        if isinstance(transport := getattr(callback, "__self__", None), BaseTransport):
            confinement = opened_under(transport)
        if confinement or caller:
            callback = functools.partial(run_within, confinement, callback)
        return original(loop, fd, callback, *args, **kwargs)


def _follow_tls(protocol_class: Any) -> None:
    original = protocol_class._resume_reading

    @replacing_for_work(protocol_class, "_resume_reading")
    def resume_reading(protocol: Any) -> None:
        run_as(opened_under(protocol._transport), original, protocol)
