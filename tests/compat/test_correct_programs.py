# SPDX-License-Identifier: MIT
"""What correct programs do, and compat must not stop or blame."""

import ctypes
import errno
import json
import os
import signal
import subprocess
import threading

import pytest

import threadbox
from support import ROOT, run, run_python

LIBC = ctypes.CDLL(None, use_errno=True)


def denying(promises, function, *arguments, **options):
    confine = threadbox.sandbox_function(promises, on_violation="deny", **options)
    return confine(function)(*arguments)


def test_a_ceiling_waits_for_a_thread_that_is_ending():
    result = run_python("""
        import ctypes, threadbox
        threadbox.sandbox_function("")(int)()
        # The destructor runs after join() has returned, as the end of any thread does.
        libc, key = ctypes.CDLL(None), ctypes.c_uint()
        libc.pthread_key_create(ctypes.byref(key), libc.usleep)
        threadbox.sandbox_function("")(libc.pthread_setspecific)(key, ctypes.c_void_p(300_000))
        threadbox.restrict_process("rpath")
        print(threadbox.current().promises == {"rpath"})
    """)
    assert result.stdout == "True\n", result.stderr


def test_a_message_queue_needs_unix_alone():
    def use_queue():
        queue = LIBC.mq_open(b"/threadbox-test", os.O_RDWR | os.O_CREAT, 0o600, None)
        if queue < 0:
            return ctypes.get_errno()
        sent = LIBC.mq_send(queue, b"x", 1, 0)
        os.close(queue)
        return sent or LIBC.mq_unlink(b"/threadbox-test")

    assert denying("unix", use_queue) == 0
    assert denying("rpath wpath", use_queue) == errno.EPERM


def test_musl_signals_its_own_threads_and_no_others():
    program = ROOT / "build/tests/compat/raise"
    result = run(["tbctl", "run", "-p", "threading", program, str(os.getpid())])
    assert result.stdout.splitlines() == ["main caught", "second caught", "other refused"]


def test_a_small_file_size_limit():
    result = run(["tbctl", "run", "--file-size", "1K", "echo", "ran"])
    assert (result.status, result.stdout) == (0, "ran\n")
    result = run_python("""
        import resource, threadbox
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        print(threadbox.sandbox_function("")(str)("ran"))
    """)
    assert result.stdout == "ran\n", result.stderr


def run_script(script, **streams):
    command = ["tbctl", "run", "bash", "-c", script]
    return subprocess.run(command, check=False, **streams).returncode


def test_streams_that_are_files_reopen_with_the_access_that_they_have(tmp_path):
    given, output, errors = (tmp_path / name for name in ("given", "output", "errors"))
    given.write_text("line\n")
    with given.open() as stdin, output.open("w") as stdout, errors.open("w") as stderr:
        streams = {"stdin": stdin, "stdout": stdout, "stderr": stderr}
        script = "read x </dev/stdin && echo $x >/dev/stdout && echo $x >>/dev/stderr"
        assert run_script(script, **streams) == 0
        assert (output.read_text(), errors.read_text()) == ("line\n", "line\n")
        for script in ": >>/dev/stdin", ": >/dev/stdin", ": </dev/stdout", ": <>/dev/stderr":
            assert run_script(script, **streams) == 1
    assert given.read_text() == "line\n"


def test_a_terminal_reopens_but_not_its_master_or_a_directory(tmp_path):
    (tmp_path / "secret").touch()
    master, slave = os.openpty()
    directory = os.open(tmp_path, os.O_RDONLY)
    try:
        assert run_script("echo -n hi >/dev/stderr", stderr=slave) == 0
        assert os.read(master, 2) == b"hi"
        assert run_script(": </dev/stdin", stdin=master) == 1
        assert run_script(": </dev/stdin/secret", stdin=directory) == 1
    finally:
        for fd in master, slave, directory:
            os.close(fd)


def test_a_file_that_took_a_closed_streams_number_is_not_granted(tmp_path):
    (tmp_path / "secret").touch()
    source = """
        import os, threadbox
        os.close(0)
        print(os.open("secret", os.O_RDONLY))
        threadbox.permissions("")
        open("secret")
    """
    result = run_python(source, cwd=tmp_path)
    assert result.stdout == "0\n"
    assert "PermissionError" in result.stderr


def test_naming_another_thread_fails_quietly_without_rpath_and_wpath():
    def name(thread):
        return LIBC.pthread_setname_np(ctypes.c_ulong(thread or threading.get_ident()), b"named")

    done = threading.Event()
    sibling = threading.Thread(target=done.wait)
    sibling.start()
    try:
        assert threadbox.sandbox_function("")(name)(None) == 0
        assert threadbox.sandbox_function("")(name)(sibling.ident) == errno.EACCES
        assert threadbox.sandbox_function("rpath wpath")(name)(sibling.ident) == 0
    finally:
        done.set()
        sibling.join()


def test_overwriting_for_both_works_without_proc_and_otherwise_loses_nothing(tmp_path):
    def save():
        with image.open("w+b") as file:
            file.write(b"new")

    image = tmp_path / "image"
    image.write_bytes(b"old")
    with pytest.raises(PermissionError):
        denying("wpath proc", save)
    assert image.read_bytes() == b"old"
    denying("wpath", save)
    assert image.read_bytes() == b"new"


@pytest.mark.parametrize(
    ("script", "outcome", "violations"), [("exit 159", "exit", 0), ("(:); :", "violation", 1)]
)
def test_only_the_signal_is_a_violation(tmp_path, script, outcome, violations):
    result = run(["tbctl", "run", "--stats", "stats", "sh", "-c", script], cwd=tmp_path)
    stats = json.loads((tmp_path / "stats").read_text())
    assert (stats["outcome"], stats["violations"]) == (outcome, violations)
    assert ("was refused: start a process" in result.stderr) == bool(violations)


def test_a_kill_offers_deny_mode_first():
    probe = ["bash", "-c", ": >/dev/udp/127.0.0.1/9; echo coped"]
    result = run(["tbctl", "run", *probe])
    assert result.status == -signal.SIGSYS
    assert "the safe cure is --on-violation deny" in result.stderr.splitlines()[1]
    assert run(["tbctl", "run", "--on-violation", "deny", *probe]).stdout == "coped\n"
