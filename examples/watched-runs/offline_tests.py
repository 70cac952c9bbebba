# SPDX-License-Identifier: MIT
"""Runs a command that has the network until it starts pytest, and never again."""

import sys
from pathlib import Path

import threadbox


def watch(event: threadbox.Event) -> None:
    if any(Path(word).name == "pytest" for word in event.argv or []):
        event.drop("net")


def main() -> None:
    done = threadbox.run(
        sys.argv[1:],
        "rpath proc threading net",
        write=".",
        private_tmp=True,
        on_violation="deny",
        on_event=watch,
    )
    sys.exit(done.returncode)


if __name__ == "__main__":
    main()
