# SPDX-License-Identifier: MIT
"""Running one call of a plain function in a fresh confined thread."""

from .shutdown import call_at_shutdown
from .thread import call_in_thread

__all__ = ["call_at_shutdown", "call_in_thread"]
