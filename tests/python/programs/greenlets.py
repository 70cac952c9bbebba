# SPDX-License-Identifier: MIT
"""Makes sandboxed calls under gevent or eventlet, as the argument says. Any backend."""

import sys

if sys.argv[1] == "gevent":
    import gevent.monkey
    from gevent import Timeout, spawn

    gevent.monkey.patch_all()
    result_of = gevent.Greenlet.get
else:
    import warnings

    warnings.filterwarnings("ignore", message=r"(?s).*Eventlet is deprecated")
    import eventlet
    from eventlet import Timeout, spawn

    eventlet.monkey_patch()
    result_of = eventlet.greenthread.GreenThread.wait

import contextvars
import gc
import os
import posix
import signal
import socket
import subprocess
import time
from functools import partial

import threadbox
from threadbox import ThreadboxError, current, sandbox_function

FOREVER = 100_000


def raised_by(function):
    try:
        function()
    except BaseException as error:
        return error
    return None


def the_sandbox_ends_with_the_call():
    user = contextvars.ContextVar("user")
    user.set("root")

    @sandbox_function("", on_violation="deny")
    def work():
        return user.get(), type(raised_by(lambda: os.listdir("/var")))

    assert work() == ("root", PermissionError)
    assert current() is None
    assert os.listdir("/var")


def the_hub_runs_meanwhile():
    reader, writer = os.pipe()
    calls = [spawn(sandbox_function("")(posix.read), reader, 1) for _ in range(3)]
    time.sleep(0.05)
    assert current() is None
    os.write(writer, b"xxx")
    assert [result_of(call) for call in calls] == [b"x"] * 3


def the_function_can_use_the_network():
    server = socket.create_server(("127.0.0.1", 0))

    @sandbox_function("net")
    def fetch(port):
        with socket.create_connection(("localhost", port)) as connection:
            return connection.recv(5), result_of(spawn(current)).promises

    call = spawn(fetch, server.getsockname()[1])
    with server, server.accept()[0] as connection:
        connection.sendall(b"hello")
    assert result_of(call) == (b"hello", {"net"})


def sockets_pass_in_and_out():
    receive = sandbox_function("unix")(lambda connection: connection.recv(1))
    for make in (socket.socketpair, sandbox_function("unix")(socket.socketpair)):
        ours, theirs = make()
        with ours, theirs:
            for read in (receive, lambda connection: connection.recv(1)):
                ours.settimeout(None)
                call = spawn(read, ours)
                time.sleep(0.1)
                theirs.send(b"x")
                assert result_of(call) == b"x"
                ours.settimeout(0.01)
                assert isinstance(result_of(spawn(raised_by, partial(read, ours))), TimeoutError)


def a_program_runs_or_is_refused_before_it_starts():
    error = raised_by(sandbox_function("proc rpath")(partial(subprocess.check_call, ["true"])))
    if sys.argv[1] == "gevent":
        assert isinstance(error, ThreadboxError) and "threadbox.run()" in str(error)
    else:
        assert error is None


def greenlets_that_are_left_end_with_the_call():
    ran = []

    @sandbox_function("")
    def work():
        spawn(lambda: time.sleep(FOREVER) or ran.append(True))
        time.sleep(0.01)

    work()
    assert ran == []


def busy():
    while True:
        pass


def a_timeout_unwinds_the_function():
    for wait in (lambda: time.sleep(FOREVER), busy, lambda: posix.read(os.pipe()[0], 1)):
        seen, timeout = [], Timeout(None)

        @sandbox_function("")
        def work(wait=wait, seen=seen):
            try:
                seen.append("started")
                wait()
            except Timeout as error:
                time.sleep(0.01)
                seen.append(error)
                raise

        call = spawn(raised_by, work)
        while not seen:
            time.sleep(0.01)
        time.sleep(0.05)
        call.kill(timeout)
        assert result_of(call) is timeout
        assert seen == ["started", timeout]


def a_signal_handler_can_call():
    seen = []
    signal.signal(signal.SIGALRM, lambda *_: seen.append(sandbox_function("net")(current)()))
    signal.setitimer(signal.ITIMER_REAL, 0.01)
    while not seen:
        time.sleep(0.05)
    assert seen[0].promises == {"net"}


def no_descriptors_are_left():
    nap = sandbox_function("")(time.sleep)
    nap(0.001)
    gc.collect()
    gc.disable()
    before = len(os.listdir("/proc/self/fd"))
    for _ in range(20):
        nap(0.001)
    while len(os.listdir("/proc/self/task")) > 1:
        time.sleep(0.01)
    assert len(os.listdir("/proc/self/fd")) <= before
    gc.enable()


def a_call_in_place_cannot_confine_other_greenlets():
    nap = sandbox_function("")(lambda: time.sleep(0.001) or "slept")
    assert sandbox_function("rpath")(nap)() == "slept"
    threadbox.restrict_process("rpath")
    for call in [spawn(raised_by, nap), spawn(raised_by, nap)]:
        error = result_of(call)
        assert isinstance(error, ThreadboxError) and "promise threading" in str(error)
    assert current().scopes == 0
    if sys.argv[1] == "gevent":
        assert sandbox_function("")(current)().scopes == 1


CHECKS = [
    the_sandbox_ends_with_the_call,
    the_hub_runs_meanwhile,
    the_function_can_use_the_network,
    sockets_pass_in_and_out,
    a_program_runs_or_is_refused_before_it_starts,
    greenlets_that_are_left_end_with_the_call,
    a_timeout_unwinds_the_function,
    a_signal_handler_can_call,
    no_descriptors_are_left,
]
if threadbox.backend() == "lsm":
    CHECKS.append(a_call_in_place_cannot_confine_other_greenlets)
for check in CHECKS:
    check()
    print(check.__name__)
print("done")
