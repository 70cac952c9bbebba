# SPDX-License-Identifier: MIT
"""Popen: a command under `tbctl run`, which is the one implementation."""

from __future__ import annotations

import errno
import fcntl
import os
import subprocess
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from io import FileIO
from typing import IO, TYPE_CHECKING, Any, BinaryIO

from .._native import TBCTL, memory_file
from .._policy import Entry, Name, Policy
from .._portable.errors import ArgumentError, ThreadboxError
from .command import CommandOptions, describe, flag
from .events import Event, Observer
from .result import Change, Stats, parse_changes, parse_notes, parse_stats

if TYPE_CHECKING:
    from typing_extensions import Unpack

START_ERRORS = {126: errno.EACCES, 127: errno.ENOENT}

Stream = int | IO[Any] | None


class Popen(subprocess.Popen[Any]):
    """Starts a command, and all that it starts, in a sandbox. Shaped like subprocess.Popen.

    `stats`, `notes` and `changes` are filled in once `wait()` or `poll()` has seen it end.
    """

    __module__ = "threadbox"

    def __init__(
        self,
        argv: Sequence[Entry],
        promises: str | Policy = "",
        debug: Name = None,
        complain: bool = False,
        *,
        stdin: Stream = None,
        stdout: Stream = None,
        stderr: Stream = None,
        bufsize: int = -1,
        text: bool | None = None,
        encoding: str | None = None,
        errors: str | None = None,
        cwd: Entry | None = None,
        env: Mapping[str, str] | None = None,
        close_fds: bool = True,
        pass_fds: Collection[int] = (),
        start_new_session: bool = False,
        on_event: Callable[[Event], object] | None = None,
        **options: Unpack[CommandOptions],
    ) -> None:
        _check_arguments(argv, cwd, close_fds)
        flags, inputs = describe(promises, debug, complain, options, cwd, env)
        if pass_fds:
            # subprocess has closed all the others by then.
            flags.append(flag("internal-option", "close_fds=false"))
        self._observer = None if on_event is None else Observer(on_event)
        self.stats: Stats | None = None
        self.notes: list[str] = []
        self.changes: list[Change] | None = None
        self._lists_changes = bool(options.get("dry_run") or options.get("hold"))
        # These files have no names, so the command cannot replace them.
        self._records = [_shared(memory_file()) for _ in range(3)]
        stats, notes, changes = (record.fileno() for record in self._records)
        head = [
            _record_flag("notes", notes, quiet=stderr is not None),
            _record_flag("changes", changes, quiet=stdout is not None),
            flag("stats", f"/proc/self/fd/{stats}"),
        ]
        reading, writing = os.pipe()
        with _shared(FileIO(reading)) as started:
            with ExitStack() as files:
                given = {"started": files.enter_context(_shared(FileIO(writing, "w")))}
                given |= {name: files.enter_context(_holding(inputs[name])) for name in inputs}
                fds = {name: file.fileno() for name, file in given.items()}
                head += [flag(f"internal-{name}-fd", fd) for name, fd in fds.items()]
                if self._observer:
                    far_end = FileIO(self._observer.far_end.detach())
                    fds["events"] = files.enter_context(_shared(far_end)).fileno()
                    head += [flag(name, fds["events"]) for name in ("events", "answers")]
                    self._observer.start()
                super().__init__(
                    [TBCTL, "run", *head, *flags, "--", *argv],
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    bufsize=bufsize,
                    text=text,
                    encoding=encoding,
                    errors=errors,
                    pass_fds=[*pass_fds, *fds.values(), stats, notes, changes],
                    start_new_session=start_new_session,
                )
            self.args = argv
            self._wait_for_start(started, argv[0])

    def poll(self) -> int | None:
        status = super().poll()
        if status is not None:
            self._read_records()
        return status

    def wait(self, timeout: float | None = None) -> int:
        status = super().wait(timeout)
        self._read_records()
        if self._observer:
            self._observer.finish(has_timed_out=not self.stats or self.stats.outcome == "timeout")
        return status

    def _wait_for_start(self, started: BinaryIO, program: Entry) -> None:
        try:
            if started.read(1):
                return
            _, said = self.communicate()
        except BaseException:
            self.kill()
            raise
        if code := START_ERRORS.get(self.returncode):
            raise OSError(code, os.strerror(code), program)
        raise self._failure(said)

    def _failure(self, stderr: str | bytes | None) -> ThreadboxError:
        said = "\n".join(f"tbctl: {note}" for note in self.notes)
        said = said or os.fsdecode(stderr or "").strip()
        return ThreadboxError(
            said or f"tbctl ended with status {self.returncode}: see standard error"
        )

    def _read_records(self) -> None:
        records, self._records = self._records, []
        if not records:
            return
        stats, notes, changes = map(_take_content, records)
        self.notes = parse_notes(notes)
        self.changes = parse_changes(changes) if self._lists_changes else None
        self.stats = parse_stats(stats) if stats else None


def _check_arguments(argv: Sequence[Entry], cwd: Entry | None, close_fds: bool) -> None:
    if isinstance(argv, str | bytes | os.PathLike) or not argv:
        raise ArgumentError(f"argv must be a list of the command and its arguments, not {argv!r}")
    if not close_fds:
        raise ArgumentError("close_fds cannot be false: name the descriptors in pass_fds")
    if cwd is not None:
        # A bad directory raises the OSError that subprocess would.
        os.close(os.open(cwd, os.O_PATH | os.O_DIRECTORY))


def _shared(file: BinaryIO) -> BinaryIO:
    """If a standard stream is closed, its number may be taken for the command's stream."""
    with file:
        return open(fcntl.fcntl(file, fcntl.F_DUPFD_CLOEXEC, 3), "rb", 0)


def _holding(content: bytes) -> BinaryIO:
    """A file for tbctl to read, since `content` may not fit in an argument."""
    file = memory_file()
    file.write(content)
    file.seek(0)
    return _shared(file)


def _take_content(file: BinaryIO) -> bytes:
    with file:
        file.seek(0)
        return file.read()


def _record_flag(name: str, fd: int, *, quiet: bool) -> bytes:
    """Unless it is quiet tbctl prints too, so that a user at a terminal sees warnings in time."""
    return flag(f"internal-{name}-fd", f"{fd},quiet" if quiet else fd)
