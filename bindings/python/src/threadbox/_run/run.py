# SPDX-License-Identifier: MIT
"""run(): a command under `tbctl run`, which is the one implementation."""

from __future__ import annotations

import errno
import fcntl
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO, TYPE_CHECKING, Any

from .._native import TBCTL, memory_file
from .._native.errors import to_c
from .._policy import Entry, Name, Options, Policy, as_policy
from .._portable.errors import ArgumentError, PolicyError, ThreadboxError
from .result import CompletedRun, parse_changes, parse_notes, parse_stats, with_details

if TYPE_CHECKING:
    from typing_extensions import Unpack

START_ERRORS = {126: errno.EACCES, 127: errno.ENOENT}

Stream = int | IO[Any] | None


def run(
    argv: Sequence[Entry],
    promises: str | Policy = "",
    debug: Name = None,
    complain: bool = False,
    *,
    timeout: float | str | None = None,
    cpu_time: float | str | None = None,
    memory: int | str | None = None,
    processes: int | None = None,
    file_size: int | str | None = None,
    transaction: Entry | None = None,
    dry_run: bool = False,
    check_command: str | None = None,
    after_read: Mapping[Entry, str] | None = None,
    input: str | bytes | None = None,
    stdin: Stream = None,
    stdout: Stream = None,
    stderr: Stream = None,
    capture_output: bool = False,
    text: bool | None = None,
    encoding: str | None = None,
    errors: str | None = None,
    cwd: Entry | None = None,
    env: Mapping[str, str] | None = None,
    check: bool = False,
    **options: Unpack[Options],
) -> CompletedRun:
    """Run a command, and all that it starts, in a sandbox. Shaped like subprocess.run."""
    if isinstance(argv, str | bytes | os.PathLike) or not argv:
        raise ArgumentError(f"argv must be a list of the command and its arguments, not {argv!r}")
    if options.get("tmp") is True and not isinstance(promises, Policy):
        options["tmp"] = _temporary_directory(os.environ if env is None else env, cwd)
    policy = as_policy(promises, debug, complain, options)
    policy._compile()
    settings = {
        "timeout": _seconds(timeout),
        "cpu-time": _seconds(cpu_time),
        "memory": memory,
        "processes": processes,
        "file-size": file_size,
        "transaction": None if transaction is None else _absolute("transaction", transaction),
        "check": check_command,
    }
    flags = [
        *(_flag(name, value) for name, value in settings.items() if value is not None),
        *([b"--dry-run"] if dry_run else []),
        *(
            _flag("after-read", _absolute("after_read", path) + b":" + to_c("promises", lost))
            for path, lost in (after_read or {}).items()
        ),
    ]
    inputs = {"policy": policy._text()} | (
        {} if env is None else {"environment": _environment(env)}
    )
    with ExitStack() as files:
        fds = {name: files.enter_context(_memory_file(data)) for name, data in inputs.items()}
        flags += [_flag(f"internal-{name}-fd", fd) for name, fd in fds.items()]
        # These files have no names, so the command cannot replace them.
        stats_fd, notes_fd, changes_fd = (files.enter_context(_memory_file(b"")) for _ in range(3))
        records = [
            _record_flag("notes", notes_fd, quiet=capture_output or stderr is not None),
            _record_flag("changes", changes_fd, quiet=capture_output or stdout is not None),
            _flag("stats", f"/proc/self/fd/{stats_fd}"),
        ]
        done = subprocess.run(
            [TBCTL, "run", *records, *flags, "--", *argv],
            input=input,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            capture_output=capture_output,
            text=text,
            encoding=encoding,
            errors=errors,
            cwd=cwd,
            pass_fds=[*fds.values(), stats_fd, notes_fd, changes_fd],
            check=False,
        )
        stats, notes, changes = map(_content, (stats_fd, notes_fd, changes_fd))
    if not stats:
        raise _failure_to_start(argv[0], done, parse_notes(notes))

    result = CompletedRun(argv, done.returncode, done.stdout, done.stderr)
    result.stats = parse_stats(stats)
    result.notes = parse_notes(notes)
    result.changes = parse_changes(changes) if dry_run else None
    if result.stats.outcome == "timeout":
        seconds = timeout if isinstance(timeout, int | float) else result.stats.wall_time
        expired = subprocess.TimeoutExpired(argv, seconds, done.stdout, done.stderr)
        raise with_details(expired, result)
    if check:
        result.check_returncode()
    return result


def _temporary_directory(env: Mapping[str, str], cwd: Entry | None) -> bytes:
    """The command goes by its own TMPDIR, whatever this process's tempfile has chosen."""
    directory = to_c("TMPDIR", env.get("TMPDIR") or "/tmp")
    return os.path.join(_absolute("cwd", cwd or "."), directory)


def _environment(env: Mapping[str, str]) -> bytes:
    """The command's own environment, as tbctl reads it. tbctl itself keeps the caller's."""
    entries = []
    for name, value in env.items():
        raw = to_c("a name in env", name)
        if b"=" in raw:
            raise PolicyError(f"the name {name!r} in env holds an equals sign: remove it")
        entries.append(raw + b"=" + to_c(f"the value of {name!r} in env", value) + b"\0")
    return b"".join(entries)


@contextmanager
def _memory_file(content: bytes) -> Iterator[int]:
    """A descriptor to share with tbctl. It holds `content`, which may not fit in an argument."""
    with memory_file() as file:
        file.write(content)
        file.seek(0)
        # If a standard stream is closed, its number may be taken for the command's stream.
        fd = fcntl.fcntl(file, fcntl.F_DUPFD_CLOEXEC, 3)
    try:
        yield fd
    finally:
        os.close(fd)


def _content(fd: int) -> bytes:
    with open(fd, "rb", closefd=False) as file:
        file.seek(0)
        return file.read()


def _record_flag(name: str, fd: int, *, quiet: bool) -> bytes:
    """Unless it is quiet tbctl prints too, so that a user at a terminal sees warnings in time."""
    return _flag(f"internal-{name}-fd", f"{fd},quiet" if quiet else fd)


def _flag(name: str, value: object) -> bytes:
    text = value if isinstance(value, str | bytes) else str(value)
    return f"--{name}=".encode() + to_c(name, text)


def _seconds(value: float | str | None) -> str | None:
    return f"{value:.3f}s" if isinstance(value, int | float) else value


def _absolute(what: str, path: Entry) -> bytes:
    raw = to_c(what, path)
    # An empty path must stay an error, not become the working directory.
    return raw and os.path.join(os.getcwdb(), raw)


def _failure_to_start(
    program: Entry, done: subprocess.CompletedProcess[Any], notes: list[str]
) -> Exception:
    if code := START_ERRORS.get(done.returncode):
        return OSError(code, os.strerror(code), program)
    said = "\n".join(f"tbctl: {note}" for note in notes) or os.fsdecode(done.stderr or "").strip()
    return ThreadboxError(said or f"tbctl ended with status {done.returncode}: see standard error")
