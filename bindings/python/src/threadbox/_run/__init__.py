# SPDX-License-Identifier: MIT
"""Running commands through the copy of tbctl that the package carries."""

from .run import CompletedRun, Stats, run

__all__ = ["CompletedRun", "Stats", "run"]
