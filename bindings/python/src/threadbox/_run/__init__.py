# SPDX-License-Identifier: MIT
"""Running commands through the copy of tbctl that the package carries."""

from .events import Event
from .popen import Popen
from .result import Change, CompletedRun, Stats
from .run import run

__all__ = ["Change", "CompletedRun", "Event", "Popen", "Stats", "run"]
