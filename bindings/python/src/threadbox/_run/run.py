# SPDX-License-Identifier: MIT
"""run(): a command in a sandbox, from its start to its end."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING

from .._policy import Entry, Name, Policy
from .command import CommandOptions
from .events import Event
from .popen import Popen, Stream
from .result import CompletedRun, with_details

if TYPE_CHECKING:
    from typing_extensions import Unpack


def run(
    argv: Sequence[Entry],
    promises: str | Policy = "",
    debug: Name = None,
    complain: bool = False,
    *,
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
    close_fds: bool = True,
    pass_fds: Collection[int] = (),
    check: bool = False,
    on_event: Callable[[Event], object] | None = None,
    **options: Unpack[CommandOptions],
) -> CompletedRun:
    """Run a command, and all that it starts, in a sandbox. Shaped like subprocess.run."""
    if input is not None and stdin is not None:
        raise ValueError("input takes the place of stdin: give one of the two")
    if capture_output and (stdout is not None or stderr is not None):
        raise ValueError("capture_output takes the place of stdout and stderr: drop it, or them")
    with Popen(
        argv,
        promises,
        debug,
        complain,
        stdin=stdin if input is None else subprocess.PIPE,
        stdout=subprocess.PIPE if capture_output else stdout,
        stderr=subprocess.PIPE if capture_output else stderr,
        text=text,
        encoding=encoding,
        errors=errors,
        cwd=cwd,
        env=env,
        close_fds=close_fds,
        pass_fds=pass_fds,
        on_event=on_event,
        **options,
    ) as process:
        try:
            output, error_output = process.communicate(input)
        except BaseException:
            process.kill()
            raise
    if process.stats is None:
        raise process._failure(error_output)

    result = CompletedRun(argv, process.returncode, output, error_output)
    result.stats, result.notes, result.changes = process.stats, process.notes, process.changes
    if (directory := options.get("transaction")) is not None:
        result._directory = os.path.abspath(directory)
    if result.stats.outcome == "timeout":
        timeout = options.get("timeout")
        seconds = timeout if isinstance(timeout, int | float) else result.stats.wall_time
        raise with_details(subprocess.TimeoutExpired(argv, seconds, output, error_output), result)
    if check:
        result.check_returncode()
    return result
