# SPDX-License-Identifier: MIT
"""Running commands through the copy of tbctl that the package carries."""

from .popen import Popen
from .result import Change, CompletedRun, Stats
from .run import run

__all__ = ["Change", "CompletedRun", "Popen", "Stats", "run"]
