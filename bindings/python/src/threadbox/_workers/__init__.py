# SPDX-License-Identifier: MIT
"""Workers, which run confined code on the compat backend. csrc/workers/ hands the calls over."""

from .function import call_on_own_thread
from .setup import before_ceiling, has_workers, make_way_for_ceiling, prepare_workers

__all__ = [
    "before_ceiling",
    "call_on_own_thread",
    "has_workers",
    "make_way_for_ceiling",
    "prepare_workers",
]
