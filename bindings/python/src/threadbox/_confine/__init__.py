# SPDX-License-Identifier: MIT
"""confine(), trusted() and the middleware."""

from .asgi import asgi
from .decorator import confine
from .trusted import trusted
from .wsgi import wsgi

__all__ = ["asgi", "confine", "trusted", "wsgi"]
