# SPDX-License-Identifier: MIT
"""Runs a command whose changes to out/ count only if it has contacted a server."""

import sys

import threadbox


def main() -> None:
    server, *command = sys.argv[1:]
    events: list[threadbox.Event] = []
    done = threadbox.run(
        command,
        "rpath proc threading",
        connect=server,
        transaction="out",
        hold=True,
        on_event=events.append,
        check=True,
    )
    if any(event.operation == "connect" and event.target == server for event in events):
        done.commit()
    else:
        done.discard()
    print(done.stats.transaction)


if __name__ == "__main__":
    main()
