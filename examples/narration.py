# SPDX-License-Identifier: MIT
"""What the demos share."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def expect(condition: bool, problem: str) -> None:
    if not condition:
        sys.exit(f"demo failed: {problem}")


def kernel_log() -> list[str]:
    log = subprocess.check_output(["dmesg", "--notime"], text=True)
    return [line for line in log.splitlines() if line.startswith("threadbox: ")]


def require_guest(target: str) -> None:
    present = Path("/sys/kernel/security/threadbox").is_dir()
    expect(present, f"this kernel has no Threadbox: run `make {target}`")


@contextmanager
def act(sandbox: bool) -> Iterator[list[str]]:
    """Frames one half of a demo. Yields the options that its program needs for that half."""
    print("\n== Sandbox on ==" if sandbox else "== Sandbox off ==")
    earlier = len(kernel_log())
    yield [] if sandbox else ["--no-sandbox"]
    if lines := kernel_log()[earlier:]:
        print("The kernel logged:", *lines, sep="\n  ")
