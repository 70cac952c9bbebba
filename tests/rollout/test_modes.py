# SPDX-License-Identifier: MIT
"""THREADBOX_MODE, and complain mode's lines in the log."""

import contextlib
import ctypes
import errno
import json
import os
import signal
import socket
import struct
import sys

import pytest

import threadbox
from support import run, run_python
from support.kernel_log import HAS_MODULE
from support.probe import can_read
from threadbox import PolicyError, confine

REPORTED = """
    import json, logging, os, socket, subprocess, sys, threadbox

    records = []
    logging.getLogger("threadbox").addFilter(records.append)

    @threadbox.confine("", read=["public"])
    def view(number):
        open("public/page").close()
        if number % 2500 == 1:
            open("secret").close()
            socket.socket().close()
            subprocess.run(["true"], check=True)

    for number in range(10_003):
        view(number)
    print(json.dumps([[r.levelname, r.filename, r.lineno, r.violation.cure, r.violation.refused]
                      for r in records]))
"""


def log_lines(done):
    return done.log if HAS_MODULE else done.stderr.splitlines()


def test_report_mode_gives_one_record_for_each_violation_among_healthy_calls(project):
    project.write({"app.py": REPORTED, "public/page": "", "secret": ""})
    done = project.python("app.py", THREADBOX_MODE="report")
    assert json.loads(done.stdout) == [
        ["WARNING", "app.py", 10, f"read={[str(project.path / 'secret')]!r}", False],
        ["WARNING", "app.py", 11, "'net'", False],
        ["WARNING", "app.py", 12, "'proc'", False],
    ], done
    assert not [line for line in log_lines(done) if "granted=yes" in line]


@pytest.mark.parametrize(("mode", "reads"), [("report", True), ("off", True), ("DENY", False)])
def test_the_mode_reaches_confine_and_the_middleware_and_no_released_call(mode, reads, monkeypatch):
    monkeypatch.setenv("THREADBOX_MODE", mode)
    policy = threadbox.Policy("", on_violation="kill")
    assert confine(policy)(can_read)() == reads
    assert threadbox.wsgi(lambda *_: [can_read()], policy)({}, None) == [reads]
    assert not threadbox.sandbox_function("", on_violation="deny")(can_read)()
    assert threadbox.run(["cat", "/etc/passwd"], capture_output=True).stdout == b""


def test_kill_mode_kills():
    source = "import os, threadbox; threadbox.confine('', complain=True)(os.system)('true')"
    done = run_python(source, env=os.environ | {"THREADBOX_MODE": "kill"})
    assert done.status == -(signal.SIGKILL if HAS_MODULE else signal.SIGSYS)


def test_off_warns_once():
    source = """
        import threadbox
        threadbox.confine("", read=["/absent"])(print)("ran")
        threadbox.asgi(print, "")
        threadbox.install("/absent")
    """
    done = run_python(source, env=os.environ | {"THREADBOX_MODE": "off"})
    assert (done.stdout, done.stderr.count("THREADBOX_MODE is off")) == ("ran\n", 1), done


def test_a_mistyped_mode_is_an_error(monkeypatch):
    monkeypatch.setenv("THREADBOX_MODE", "reprot")
    with pytest.raises(PolicyError, match='THREADBOX_MODE is "reprot": use kill, deny, report or'):
        confine("")


@pytest.mark.module_only("it needs root")
def test_a_privileged_program_ignores_the_mode():
    source = "import threadbox; threadbox.confine('')(open)('/etc/passwd')"
    privileged = ["setpriv", "--rgid", "65534", "--keep-groups", sys.executable, "-c", source]
    done = run(privileged, env=os.environ | {"THREADBOX_MODE": "off"})
    assert "PermissionError" in done.stderr, done


def test_complain_logs_each_violation_and_not_what_a_rule_grants(project):
    source = """
        import threadbox
        @threadbox.sandbox_function("", complain=True, read=["public"])
        def view():
            for name in ["public/page", "a", "b", "a", "c"]:
                open(name).close()
        view()
    """
    project.write({"app.py": source, "public/page": "", "a": "", "b": "", "c": ""})
    lines = log_lines(project.python("app.py"))
    assert [line.rpartition("/")[2] for line in lines] == ["a", "b", "c"]


def test_reporting_a_call_that_waits_does_not_interrupt_it():
    libc = ctypes.CDLL(None, use_errno=True)
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=0))
        stack.enter_context(socket.create_connection(server.getsockname()))
        client = stack.enter_context(socket.socket())
        client.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", 0, 200_000))
        port = struct.pack(">H", server.getsockname()[1])
        address = struct.pack("H2s4s8x", socket.AF_INET, port, socket.inet_aton("127.0.0.1"))

        @confine("", complain=True)
        def connect():
            return libc.connect(client.fileno(), address, len(address)), ctypes.get_errno()

        assert connect() == (-1, errno.EINPROGRESS)
    assert threadbox.last_violation().operation == "connect"
