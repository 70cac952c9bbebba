# SPDX-License-Identifier: MIT
"""Runs the programs in tests/python/programs, which several suites share."""

import re
import subprocess
import sys
from pathlib import Path

from support.process import HANG_SECONDS

PROGRAMS = Path(__file__).resolve().parents[1] / "python" / "programs"
SHUTDOWN_STAGES = ["global", "cycle", "generator", "emptied", "atexit"]


def output_of(name, *arguments, python=(sys.executable,)):
    """The program must succeed, and write nothing to standard error but compat's log."""
    done = subprocess.run(
        [*python, "-u", PROGRAMS / name, *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=HANG_SECONDS,
        check=False,
    )
    errors = re.sub(r"(?m)^threadbox: \w+ promise: denied for .*\n", "", done.stderr)
    assert (done.returncode, errors) == (0, ""), done.stdout + done.stderr
    return done.stdout
