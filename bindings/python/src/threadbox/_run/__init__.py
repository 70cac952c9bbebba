# SPDX-License-Identifier: MIT
"""Running commands through the copy of tbctl that the package carries."""

from .result import Change, CompletedRun, Stats
from .run import run

__all__ = ["Change", "CompletedRun", "Stats", "run"]
