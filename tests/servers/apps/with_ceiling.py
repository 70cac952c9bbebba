# SPDX-License-Identifier: MIT
"""bare_app.py, under the ceiling that the manual suggests for a server."""

from bare_app import asgi, wsgi

from threadbox import restrict_process

__all__ = ["asgi", "wsgi"]

restrict_process("rpath wpath net threading")
