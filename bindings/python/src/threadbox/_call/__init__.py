# SPDX-License-Identifier: MIT
"""Running one call of a plain function in a fresh confined thread."""

from .green import patching_library
from .interrupt import waking_signal
from .shutdown import call_at_shutdown
from .thread import call_in_thread

__all__ = ["call_at_shutdown", "call_in_thread", "patching_library", "waking_signal"]
