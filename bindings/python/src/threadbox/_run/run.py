# SPDX-License-Identifier: MIT
"""run(): a command under `tbctl run`, which is the one implementation."""

from __future__ import annotations

import errno
import fcntl
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from .._native import TBCTL
from .._native.errors import ArgumentError, PolicyError, ThreadboxError, to_c
from .._policy import Entry, Name, Options, Policy, as_policy

if TYPE_CHECKING:
    from typing_extensions import Unpack

START_ERRORS = {126: errno.EACCES, 127: errno.ENOENT}

Stream = int | IO[Any] | None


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


class CompletedRun(subprocess.CompletedProcess[Any]):
    """A CompletedProcess that has `stats` too."""

    __module__ = "threadbox"

    stats: Stats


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
        report = files.enter_context(tempfile.NamedTemporaryFile(prefix="threadbox-stats-"))
        fds = {name: files.enter_context(_memory_file(data)) for name, data in inputs.items()}
        flags += [_flag(f"internal-{name}-fd", fd) for name, fd in fds.items()]
        done = subprocess.run(
            [TBCTL, "run", *flags, _flag("stats", report.name), "--", *argv],
            input=input,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            capture_output=capture_output,
            text=text,
            encoding=encoding,
            errors=errors,
            cwd=cwd,
            pass_fds=list(fds.values()),
            check=False,
        )
        figures = report.read()
    if not figures:
        raise _failure_to_start(argv[0], done)

    result = CompletedRun(argv, done.returncode, done.stdout, done.stderr)
    fields = json.loads(figures)
    result.stats = Stats(*(fields[name] for name in Stats._fields))
    if result.stats.outcome == "timeout":
        seconds = timeout if isinstance(timeout, int | float) else result.stats.wall_time
        raise subprocess.TimeoutExpired(argv, seconds, done.stdout, done.stderr)
    if check:
        result.check_returncode()
    return result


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
    """A descriptor from which tbctl can read `content`, which may be too large for an argument."""
    with open(os.memfd_create("threadbox"), "w+b") as file:
        file.write(content)
        file.seek(0)
        # If a standard stream is closed, its number may be taken for the command's stream.
        fd = fcntl.fcntl(file, fcntl.F_DUPFD_CLOEXEC, 3)
    try:
        yield fd
    finally:
        os.close(fd)


def _flag(name: str, value: object) -> bytes:
    text = value if isinstance(value, str | bytes) else str(value)
    return f"--{name}=".encode() + to_c(name, text)


def _seconds(value: float | str | None) -> str | None:
    return f"{value:.3f}s" if isinstance(value, int | float) else value


def _absolute(what: str, path: Entry) -> bytes:
    raw = to_c(what, path)
    # An empty path must stay an error, not become the working directory.
    return raw and os.path.join(os.getcwdb(), raw)


def _failure_to_start(program: Entry, done: subprocess.CompletedProcess[Any]) -> Exception:
    if code := START_ERRORS.get(done.returncode):
        return OSError(code, os.strerror(code), program)
    said = os.fsdecode(done.stderr or "").strip()
    return ThreadboxError(said or f"tbctl ended with status {done.returncode}: see standard error")
