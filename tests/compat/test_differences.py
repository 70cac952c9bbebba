# SPDX-License-Identifier: MIT
"""The rows of docs/compat.md that the table of cases does not reach, and the never list."""

import ctypes
import fcntl
import multiprocessing
import os
import socket
import stat
import subprocess
import tempfile
import termios
import threading
from pathlib import Path

import pytest

import threadbox

ALL = "rpath wpath net unix proc threading id"
LIBC = ctypes.CDLL(None, use_errno=True)
CLONE_NEWUSER = 0x10000000
RENAME_WHITEOUT = 4
TIOCSIG = 0x40045436


def confined(promises, function, *arguments, **options):
    return threadbox.sandbox_function(promises, **options)(function)(*arguments)


def denying(promises, function, *arguments, **options):
    return confined(promises, function, *arguments, on_violation="deny", **options)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "file"
    path.write_text("data")
    return path


def test_file_violations_and_unix_sockets_are_errors_in_kill_mode(file):
    for operation in (file.read_text, file.unlink, lambda: socket.socket(socket.AF_UNIX)):
        with pytest.raises(PermissionError):
            confined("", operation)
    assert file.read_text() == "data"


def test_a_file_cannot_be_opened_for_ioctls_alone(file):
    os.close(os.open(file, os.O_ACCMODE))
    with pytest.raises(PermissionError):
        confined("", os.open, file, os.O_ACCMODE)


def test_an_open_socket_still_sends():
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_connection(server.getsockname()) as client,
    ):
        assert confined("", client.send, b"x") == 1


def test_times_need_wpath_where_there_is_no_supervisor(file):
    def nested():
        threadbox.permissions("", write=[file.parent])
        os.utime(file)

    with pytest.raises(PermissionError):
        confined("rpath wpath", nested)
    confined("", os.utime, file, (1, 1), write=[file.parent])
    assert file.stat().st_mtime == 1


def test_with_proc_creating_for_both_needs_read_access(tmp_path):
    def create():
        os.close(tempfile.mkstemp(dir=tmp_path)[0])

    with pytest.raises(PermissionError):
        confined("wpath proc", create)
    confined("wpath", create)
    confined("", create, write=[tmp_path])


def test_a_program_must_be_readable(file):
    file.write_text("#!/bin/sh\n")
    file.chmod(0o755)
    assert confined("proc", subprocess.call, ["/bin/true"]) == 0
    with pytest.raises(PermissionError):
        confined("proc", subprocess.call, [file])
    assert confined("proc", subprocess.call, [file], read=[file]) == 0


@pytest.mark.parametrize(
    ("promise", "operation"),
    [
        ("unix", lambda: [end.close() for end in socket.socketpair(type=socket.SOCK_DGRAM)]),
        ("id", lambda: checked(LIBC.setfsuid(1))),
        ("proc", lambda: os.sched_setaffinity(1, os.sched_getaffinity(1))),
        ("wpath", lambda: os.close(os.open("/proc/self/mem", os.O_WRONLY))),
    ],
)
def test_it_takes_a_promise(promise, operation):
    denying(promise, operation)
    with pytest.raises(PermissionError):
        denying("", operation)


def test_a_threads_own_settings_need_no_promise():
    confined("", lambda: os.sched_setaffinity(threading.get_native_id(), os.sched_getaffinity(0)))


def test_port_rules_alone_allow_udp_only_beside_the_port_of_dns():
    with pytest.raises(PermissionError):
        confined("", socket.socket, socket.AF_INET, socket.SOCK_DGRAM, connect=["*:123"])
    confined("", socket.socket, socket.AF_INET, socket.SOCK_DGRAM, connect=["*:53,123"]).close()


def test_sixteen_layers_but_any_number_of_repeats(tmp_path):
    def declare(number):
        threadbox.permissions("rpath", write=[tmp_path / str(number)])

    def stack():
        for number in [0] * 20 + list(range(15)):
            declare(number)
        with pytest.raises(threadbox.ThreadboxError, match="at most 16"):
            declare(15)

    for number in range(16):
        (tmp_path / str(number)).mkdir()
    confined("rpath wpath", stack)


def test_what_needs_a_scope_is_an_error():
    def generator():
        yield

    with pytest.raises(threadbox.ThreadboxError, match="cannot enforce scopes"):
        next(confined("", generator))


def test_a_move_cannot_make_a_file_readable(file):
    readable = file.parent / "readable"
    readable.mkdir()
    with pytest.raises(OSError, match="cross-device"):
        confined("wpath", file.rename, readable / "file", read=[readable])


def test_the_baseline_is_wider():
    assert confined("wpath", os.listdir, "/tmp")
    with pytest.raises(PermissionError):
        confined("", os.listdir, "/tmp")


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "refused")


def type_into_own_terminal(_):
    master, slave = os.openpty()
    with open(master, "rb"), open(slave, "rb"):
        fcntl.ioctl(slave, termios.TIOCSTI, b"x")


def leave_whiteout(_):
    # /tmp is an overlay, which lets nobody do this.
    old = Path("/dev/shm/old")
    old.touch()
    checked(LIBC.renameat2(-1, bytes(old), -1, bytes(old.with_name("new")), RENAME_WHITEOUT))


@pytest.mark.parametrize("command", [TIOCSIG, termios.TIOCSPGRP])
def test_steering_a_terminals_processes_takes_proc(command):
    with open("/dev/null", "rb") as not_a_terminal:
        with pytest.raises(OSError, match="Inappropriate ioctl"):
            denying("proc", fcntl.ioctl, not_a_terminal, command)
        with pytest.raises(PermissionError):
            denying("", fcntl.ioctl, not_a_terminal, command)


NEVER = {
    "memory": lambda _: checked(LIBC.process_vm_readv(os.getpid(), None, 0, None, 0, 0)),
    "mount": lambda path: checked(LIBC.mount(b"none", bytes(path), b"tmpfs", 0, None)),
    "chroot": lambda _: os.chroot("/"),
    "namespace": lambda _: checked(LIBC.unshare(CLONE_NEWUSER)),
    "family": lambda _: socket.socket(socket.AF_PACKET, socket.SOCK_RAW),
    "device": lambda path: os.mknod(path / "null", stat.S_IFCHR, os.makedev(1, 3)),
    "whiteout": leave_whiteout,
    "terminal": type_into_own_terminal,
    "capability": lambda _: socket.sethostname(socket.gethostname()),
}


@pytest.mark.parametrize("name", NEVER)
def test_never_allowed(name, tmp_path):
    with pytest.raises(PermissionError):
        denying(ALL, NEVER[name], tmp_path)
    # Unconfined, root may. A child, so that this process keeps its namespace.
    control = multiprocessing.get_context("fork").Process(target=NEVER[name], args=[tmp_path])
    control.start()
    control.join()
    assert control.exitcode == 0
