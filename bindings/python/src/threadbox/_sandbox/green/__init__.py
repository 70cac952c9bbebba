# SPDX-License-Identifier: MIT
"""Calls under gevent or eventlet, whose threading.Thread is a greenlet on the caller's thread."""

import sys

from .call import call_among_greenlets
from .library import Library
from .on_eventlet import Eventlet
from .on_gevent import Gevent

__all__ = ["call_among_greenlets", "patching_library"]


def patching_library() -> Library | None:
    """Return the library that has patched the standard one, if any has."""
    if (monkey := sys.modules.get("gevent.monkey")) and monkey.is_anything_patched():
        return Gevent()
    if (patcher := sys.modules.get("eventlet.patcher")) and patcher.already_patched:
        return Eventlet()
    return None
