# SPDX-License-Identifier: MIT
"""gunicorn, whose workers reopen their log files when logrotate sends them a signal."""

from types import ModuleType
from typing import Any

from .._work.confinement import OUTSIDE, run_as
from .wrapping import replacing


def follow(glogging: ModuleType) -> None:
    """A signal's handler runs in the sandbox of whichever request it interrupts."""
    original = glogging.Logger.reopen_files

    @replacing(glogging.Logger, "reopen_files")
    def reopen_files(logger: Any) -> None:
        run_as(OUTSIDE, original, logger)
