# SPDX-License-Identifier: MIT
"""logging: a handler that was set up outside a sandbox is trusted, so it can rotate its files."""

import weakref
from contextlib import suppress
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

# The confinement of the code that logged each record. A handler may format it much later.
_authors: weakref.WeakKeyDictionary[Any, Confinement] = weakref.WeakKeyDictionary()


def _author_of(record: Any) -> Confinement:
    """Some libraries pass a handler records of their own kind, which cannot be a key."""
    try:
        return _authors.get(record, OUTSIDE) if _authors else OUTSIDE
    except TypeError:
        return OUTSIDE


def follow(logging: ModuleType) -> None:
    initialize, handle = logging.Handler.__init__, logging.Handler.handle

    @replacing(logging.Handler, "__init__")
    def record_maker(handler: Any, /, *args: Any, **kwargs: Any) -> None:
        initialize(handler, *args, **kwargs)
        if has_layers():
            keep(handler, current_confinement())
            handler._threadbox_is_untrusted = True

    @replacing(logging.Handler, "handle")
    def handle_as_maker(handler: Any, record: Any) -> Any:
        if confinement := current_confinement():
            with suppress(TypeError):
                _authors[record] = confinement
        if hasattr(handler, "_threadbox_is_untrusted"):
            return run_within(kept_by(handler), handle, handler, record)
        return run_as(OUTSIDE, handle, handler, record) if confinement else handle(handler, record)

    _format_as_author(logging)


def _format_as_author(logging: ModuleType) -> None:
    """Formatting calls __str__ on the confined code's objects, and that may do anything."""
    format_record, get_message = logging.Handler.format, logging.LogRecord.getMessage

    @replacing(logging.Handler, "format")
    def format_confined(handler: Any, record: Any) -> Any:
        return run_within(_author_of(record), format_record, handler, record)

    @replacing(logging.LogRecord, "getMessage")
    def get_message_confined(record: Any) -> Any:
        return run_within(_author_of(record), get_message, record)
