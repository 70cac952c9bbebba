# SPDX-License-Identifier: MIT
"""permissions(), current(), backend() and sandbox_ps()."""

import errno
import os
import re
import resource
import threading
from pathlib import Path

import pytest

import threadbox
from support import KernelLog, run_python
from threadbox import PolicyError, ThreadboxError, current, permissions


def test_a_violation_kills_the_process_and_names_the_sandbox(tmp_path):
    result = run_python(
        """
        import sys, threading, threadbox
        def handler():
            threadbox.permissions("net rpath", "Login module")
            open(sys.argv[1], "w")
        thread = threading.Thread(target=handler)
        thread.start()
        thread.join()
        """,
        tmp_path / "file",
    )
    assert result.killed
    assert not (tmp_path / "file").exists()
    assert result.log[0].startswith("threadbox: wpath promise: denied for Thread: Login module ")
    assert result.log[0].endswith(f" path={tmp_path}/file")
    assert re.fullmatch(r"threadbox: killing a process pid \d+ tid \d+", result.log[1])


def test_deny_mode_raises_and_spares_other_threads(in_thread, tmp_path):
    def handler():
        permissions("rpath", on_violation="deny")
        (tmp_path / "file").touch()

    with pytest.raises(PermissionError):
        in_thread(handler)
    assert current() is None
    (tmp_path / "file").touch(exist_ok=False)


def compiled_policies():
    """A descriptor or a mapping holds each one."""
    files = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
    mappings = Path("/proc/self/maps").read_text().splitlines()
    return sum(holder.endswith("[threadbox-policy]") for holder in files + mappings)


def test_a_repeated_declaration_stays_compiled(in_thread):
    in_thread(lambda: permissions("rpath", "Repeated"))
    # Compiling needs a free descriptor.
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
    try:
        sandbox = in_thread(lambda: permissions("rpath", "Repeated") or current())
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert (sandbox.name, sandbox.promises) == ("Repeated", {"rpath"})


def test_few_declarations_stay_compiled(in_thread):
    before = compiled_policies()
    in_thread(lambda: [permissions("rpath", f"request {number}") for number in range(200)])
    assert 0 < compiled_policies() <= before + 65


def test_a_repeated_declaration_follows_the_standard_streams():
    result = run_python(
        """
        import os, socket, threading, threadbox
        sockets = [socket.socket(type=socket.SOCK_DGRAM) for _ in range(2)]
        def handler():
            threadbox.permissions("", on_violation="deny")
            for each in sockets:
                try:
                    each.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                    print("allowed")
                except PermissionError:
                    print("refused")
        for each in sockets:
            os.dup2(each.fileno(), 0)
            thread = threading.Thread(target=handler)
            thread.start()
            thread.join()
        """
    )
    assert result.stdout.split() == ["allowed", "refused", "refused", "allowed"]


def test_complain_mode_logs_each_promise_once(in_thread, tmp_path):
    def handler():
        permissions("rpath", "Report", True)
        for _ in range(3):
            (tmp_path / "file").write_text("text")
            (tmp_path / "file").read_text()

    with KernelLog() as log:
        in_thread(handler)
        assert [line.partition(" pid=")[0] for line in log.lines()] == [
            "threadbox: wpath promise: allowed for Thread: Report",
            "threadbox: rpath promise: allowed for Thread: Report",
        ]


@pytest.mark.parametrize(
    ("text", "meant"),
    [("", ""), (" ,\t", ""), ("NET,Rpath", "net rpath"), ("gui ipc", "unix"), ("id\nid", "id")],
)
def test_promise_strings(in_thread, text, meant):
    sandbox = in_thread(lambda: permissions(text) or current())
    assert sandbox.promises == set(meant.split())
    assert (sandbox.mode, sandbox.name, sandbox.layers) == ("kill", None, 1)


def test_a_later_declaration_only_narrows(in_thread):
    def handler():
        permissions("net rpath", "first")
        for number in range(200):
            permissions("rpath", f"request {number}")
        with pytest.raises(ThreadboxError, match=r'cannot add "net".*scope') as refusal:
            permissions("net rpath")
        assert refusal.value.errno == errno.EPERM
        return current()

    sandbox = in_thread(handler)
    assert (sandbox.promises, sandbox.layers, sandbox.name) == ({"rpath"}, 2, "request 199")


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["net rpth"], {}, r'unknown promise "rpth".*rpath, wpath, net'),
        (["x" * 100_000], {}, "unknown promise"),
        (["net\0proc"], {}, "NUL"),
        (["net", "two\nlines"], {}, r'"two\\x0alines" holds a newline'),
        (["net", "n" * 256], {}, "at most 255 bytes"),
        (["net"], {"on_violation": "warn"}, "use kill or deny"),
        (["net"], {"on_violaton": "deny"}, 'unknown option "on_violaton"'),
    ],
)
def test_bad_input_is_named_and_changes_nothing(arguments, options, message):
    with pytest.raises(PolicyError, match=message):
        permissions(*arguments, **options)
    assert current() is None


@pytest.mark.parametrize("arguments", [[None], [["net"]], ["net", 7]])
def test_arguments_of_the_wrong_type(arguments):
    with pytest.raises(ThreadboxError, match="must be"):
        permissions(*arguments)
    assert current() is None


def test_backend_and_announcement():
    assert threadbox.backend() == "lsm"
    with KernelLog() as log:
        threadbox.sandbox_ps()
        assert log.lines() == [f"threadbox: sandboxing a process pid {threading.get_native_id()}"]


def test_without_securityfs_the_sandbox_holds():
    result = run_python("""
        import ctypes, threadbox
        libc = ctypes.CDLL(None)
        CLONE_NEWNS, MNT_DETACH = 0x20000, 2
        assert libc.unshare(CLONE_NEWNS) == libc.umount2(b"/sys/kernel/security", MNT_DETACH) == 0
        threadbox.sandbox_function("")(print)(threadbox.backend())
        threadbox.sandbox_ps()
        threadbox.sandbox_function("", on_violation="deny")(open)("/etc/passwd")
    """)
    assert result.stdout == "lsm\n"
    assert "PermissionError" in result.stderr
