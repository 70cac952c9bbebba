# SPDX-License-Identifier: MIT
"""What run() returns, and how it is read from tbctl's records."""

from __future__ import annotations

import json
import os
import subprocess
from typing import Any, NamedTuple

from .._native import TBCTL
from .._portable.errors import ThreadboxError


class Stats(NamedTuple):
    """How a run ended, and what it used. Times are seconds, and memory is bytes."""

    outcome: str
    exit_code: int | None
    signal: int | None
    violations: int
    wall_time: float
    user_time: float
    system_time: float
    peak_memory: int
    enforced_by: str
    transaction: str | None


class Change(NamedTuple):
    """One change that was listed or held. `path` starts at the transaction's directory."""

    action: str
    path: str
    is_directory: bool


class CompletedRun(subprocess.CompletedProcess[Any]):
    """A CompletedProcess that has `stats`, tbctl's `notes`, and a transaction's `changes` too."""

    __module__ = "threadbox"

    stats: Stats
    notes: list[str]
    changes: list[Change] | None
    _directory: str | bytes

    def commit(self) -> None:
        """Applies the changes that the run holds. After a conflict they stay held."""
        self._settle("committed")

    def discard(self) -> None:
        """Drops the changes that the run holds."""
        self._settle("discarded", "--discard")

    def _settle(self, end: str, *flags: str) -> None:
        if self.stats.transaction != "held":
            raise ThreadboxError(
                f"this run holds no changes (its transaction is {self.stats.transaction}): only "
                "one that succeeds with hold=True does"
            )
        command: list[str | bytes] = [TBCTL, "commit", *flags, "--", self._directory]
        done = subprocess.run(command, capture_output=True, check=False)
        if done.returncode:
            raise ThreadboxError(os.fsdecode(done.stderr).strip())
        self.stats = self.stats._replace(transaction=end)

    def check_returncode(self) -> None:
        if self.returncode:
            error = subprocess.CalledProcessError(
                self.returncode, self.args, self.stdout, self.stderr
            )
            raise with_details(error, self)


def with_details(error: Exception, result: CompletedRun) -> Exception:
    vars(error).update(stats=result.stats, notes=result.notes, changes=result.changes)
    return error


def parse_stats(record: bytes) -> Stats:
    fields = json.loads(record)
    return Stats(*(fields[name] for name in Stats._fields))


def parse_notes(record: bytes) -> list[str]:
    return [line.decode(errors="backslashreplace") for line in record.splitlines()]


def parse_changes(record: bytes) -> list[Change]:
    entries = (os.fsdecode(entry).partition(" ") for entry in record.split(b"\0") if entry)
    return [Change(action, path.rstrip("/"), path.endswith("/")) for action, _, path in entries]
