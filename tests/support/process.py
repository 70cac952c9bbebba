# SPDX-License-Identifier: MIT
"""Runs code in a process of its own, since a violation kills the whole process."""

import signal
import subprocess
import sys
import textwrap
from dataclasses import dataclass

from support.kernel_log import KernelLog

# Only catches hangs: emulation on a busy host is slow.
HANG_SECONDS = 300


@dataclass(frozen=True)
class Result:
    status: int  # minus the signal's number if one ended the process
    stdout: str
    stderr: str
    log: list[str]  # Threadbox's kernel log lines during the run

    @property
    def killed(self):
        return self.status == -signal.SIGKILL


def run(argv, **options):
    """Runs a command to its end. The options are those of subprocess.run."""
    options.setdefault("timeout", HANG_SECONDS)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    with KernelLog() as log:
        done = subprocess.run(
            argv, capture_output=True, errors="backslashreplace", check=False, **options
        )
        return Result(done.returncode, done.stdout, done.stderr, log.lines())


def run_python(source, *arguments, **options):
    """Runs a snippet, which may be indented. Unbuffered, so that a kill loses no output."""
    return run(
        [sys.executable, "-u", "-c", textwrap.dedent(source), *map(str, arguments)], **options
    )
