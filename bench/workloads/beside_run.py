# SPDX-License-Identifier: MIT
"""System calls while a tbctl run exists, which turns the hook for access() on for every thread."""

import subprocess
import time

from .measure import QUICK, prove

# The module keeps the hook for 5 seconds after the last run, and no later figure may include it.
HOOK_SECONDS = 6


def main() -> None:
    pipe = subprocess.PIPE
    with subprocess.Popen(["tbctl", "run", "--", "cat"], stdin=pipe, stdout=pipe, bufsize=0) as run:
        assert run.stdin
        assert run.stdout
        run.stdin.write(b"x")
        prove(run.stdout.read(1) == b"x", "the run has started")
        for sandbox in ("none", "threadbox"):
            output = subprocess.check_output(
                ["build/bench/micro", "calls", sandbox, "0"], text=True
            )
            for line in output.splitlines():
                print(f"{sandbox}.{line}")
    if not QUICK:
        time.sleep(HOOK_SECONDS)


if __name__ == "__main__":
    main()
