# SPDX-License-Identifier: MIT
"""logging: a handler that was set up outside a sandbox is trusted, so it can rotate its files."""

from contextvars import ContextVar
from types import ModuleType
from typing import Any

from .._work.confinement import (
    OUTSIDE,
    Confinement,
    current_confinement,
    has_layers,
    run_as,
    run_within,
)
from .wrapping import keep, kept_by, replacing

# While a trusted handler runs, this is the confinement of the code that logged.
_author: ContextVar[Confinement] = ContextVar("threadbox.author", default=OUTSIDE)


def follow(logging: ModuleType) -> None:
    initialize, handle = logging.Handler.__init__, logging.Handler.handle
    get_message = logging.LogRecord.getMessage

    @replacing(logging.Handler, "__init__")
    def record_maker(handler: Any, /, *args: Any, **kwargs: Any) -> None:
        initialize(handler, *args, **kwargs)
        if has_layers():
            keep(handler, current_confinement())
            handler._threadbox_is_untrusted = True

    @replacing(logging.Handler, "handle")
    def handle_as_maker(handler: Any, record: Any) -> Any:
        if hasattr(handler, "_threadbox_is_untrusted"):
            return run_within(kept_by(handler), handle, handler, record)
        if not (confinement := current_confinement()):
            return handle(handler, record)
        token = _author.set(confinement)
        try:
            return run_as(OUTSIDE, handle, handler, record)
        finally:
            _author.reset(token)

    @replacing(logging.LogRecord, "getMessage")
    def get_message_as_author(record: Any) -> Any:
        """The arguments' __str__ methods are the confined code's, and may do anything."""
        confinement = _author.get()
        return run_within(confinement, get_message, record) if confinement else get_message(record)
