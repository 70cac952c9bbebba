# SPDX-License-Identifier: MIT
"""What a commit must leave alone, and when it must not happen."""

import os
import signal
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import run

USER, TEAM, GUEST = 1234, 2222, 3333


@pytest.fixture
def directory():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as top:
        os.chown(top, USER, USER)
        path = Path(top, "directory")
        path.mkdir()
        (path / "file").write_text("old\n")
        yield path


def transact(directory, script, *flags):
    return [
        "tbctl",
        "run",
        "-p",
        "rpath,proc",
        "--transaction",
        directory,
        *flags,
        "sh",
        "-c",
        script,
    ]


def start(directory, script):
    """Returns once the script has printed a line."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen(transact(directory, script), cwd=directory, text=True, **pipes)
    assert process.stdout.readline() == "ready\n"
    return process


def test_the_directory_keeps_a_group_and_acl_that_the_user_cannot_map(directory):
    entries = [(0x01, 7, -1), (0x02, 7, GUEST), (0x04, 0, -1), (0x10, 7, -1), (0x20, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    os.chown(directory, USER, TEAM)
    os.setxattr(directory, "system.posix_acl_access", acl)
    before = directory.stat()

    result = run(
        transact(directory, "echo new >new"),
        cwd=directory,
        user=USER,
        group=USER,
        extra_groups=[TEAM],
    )

    assert (result.status, (directory / "new").read_text()) == (0, "new\n"), result.stderr
    assert (directory.stat().st_gid, directory.stat().st_mode) == (TEAM, before.st_mode)
    assert os.getxattr(directory, "system.posix_acl_access") == acl


def test_a_cancelled_command_that_exits_cleanly_is_not_committed(directory):
    with start(
        directory, "trap 'exit 0' TERM; echo half >file; echo ready; sleep 600 & wait"
    ) as job:
        job.send_signal(signal.SIGTERM)
        assert job.wait() == 1
    assert (directory / "file").read_text() == "old\n"


def test_a_directory_that_was_moved_meanwhile_is_left_alone(directory):
    with start(directory, "echo new >file; echo ready; read go") as job:
        backup = directory.rename(directory.with_name("backup"))
        directory.mkdir()
        _, errors = job.communicate("\n")
    assert (job.returncode, (backup / "file").read_text()) == (125, "old\n")
    assert "was moved or replaced" in errors
    assert "the changes are held" in errors


def test_the_check_sees_its_own_processes(directory):
    result = run(transact(directory, ":", "--check", "read name </proc/$$/comm; echo $name"))
    assert result.status == 0
    assert "sh" in (result.stdout + result.stderr).splitlines()
