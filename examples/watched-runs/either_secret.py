# SPDX-License-Identifier: MIT
"""Runs a command that may read one file of secrets/. If it reads two, out/ stays as it was."""

import sys
from pathlib import Path

import threadbox

SECRETS = Path("secrets").resolve()
opened: set[Path] = set()


def watch(event: threadbox.Event) -> None:
    path = Path(event.target)
    if event.operation == "read" and path.parent == SECRETS:
        opened.add(path)
    if len(opened) > 1:
        event.abort()


def main() -> None:
    done = threadbox.run(sys.argv[1:], "rpath proc", transaction="out", on_event=watch)
    print(done.stats.transaction)


if __name__ == "__main__":
    main()
