# SPDX-License-Identifier: MIT
"""tbctl run: signals and job control."""

import fcntl
import os
import select
import signal
import subprocess
import sys
import termios
from contextlib import contextmanager

import pytest

from support import run
from support.process import HANG_SECONDS

# Prints its pid, then each signal and its sender. The lowest number is taken first.
REPORTER = """
import os, _signal as s
wanted = {s.SIGHUP, s.SIGINT, s.SIGTERM, s.SIGUSR1, s.SIGRTMIN}
s.pthread_sigmask(s.SIG_BLOCK, wanted)
print(os.getpid())
while True:
    info = s.sigwaitinfo(wanted)
    print(info.si_signo, info.si_pid)
"""


@contextmanager
def reporter(**options):
    argv = ["tbctl", "run", "-p", "rpath", sys.executable, "-BSuc", REPORTER]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True, **options) as tbctl:
        try:
            yield tbctl, int(tbctl.stdout.readline())
        finally:
            tbctl.kill()


def next_signal(tbctl):
    return tuple(map(int, tbctl.stdout.readline().split()))


def take_terminal():
    os.setsid()
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


def state(pid):
    with open(f"/proc/{pid}/stat") as stat:
        return stat.read().rpartition(")")[2].split()[0]


def test_signals_are_forwarded_once():
    with reporter() as (tbctl, _):
        for number in signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGRTMIN:
            tbctl.send_signal(number)
            assert next_signal(tbctl) == (number, tbctl.pid)


def test_a_terminals_signals_arrive_once():
    master, terminal = os.openpty()
    with reporter(stdin=terminal, preexec_fn=take_terminal) as (tbctl, _):
        # Stopped, so that a second SIGINT could not merge with the first.
        tbctl.send_signal(signal.SIGSTOP)
        os.waitpid(tbctl.pid, os.WUNTRACED)
        os.write(master, b"\x03")
        assert next_signal(tbctl) == (signal.SIGINT, 0)
        tbctl.send_signal(signal.SIGCONT)
        tbctl.send_signal(signal.SIGUSR1)
        assert next_signal(tbctl) == (signal.SIGUSR1, tbctl.pid)
        os.close(master)
        assert next_signal(tbctl) == (signal.SIGHUP, tbctl.pid)
    os.close(terminal)


def test_a_shell_may_open_its_terminal():
    master, terminal = os.openpty()
    argv = ["tbctl", "run", "bash", "-c", "echo hello >/dev/tty"]
    done = run(argv, stdin=terminal, preexec_fn=take_terminal)
    assert (done.status, done.stderr) == (0, "")
    assert os.read(master, 5) == b"hello"
    os.close(master)
    os.close(terminal)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_job_control(send):
    with reporter(process_group=0) as (tbctl, child):
        for _ in range(2):
            send(tbctl.pid, signal.SIGTSTP)
            assert os.WSTOPSIG(os.waitpid(tbctl.pid, os.WUNTRACED)[1]) == signal.SIGTSTP
            assert state(child) == "T"
            send(tbctl.pid, signal.SIGCONT)
            tbctl.send_signal(signal.SIGUSR1)
            assert next_signal(tbctl) == (signal.SIGUSR1, tbctl.pid)


def test_the_command_dies_with_tbctl():
    with reporter() as (tbctl, child):
        pidfd = os.pidfd_open(child)
        tbctl.kill()
        assert select.select([pidfd], [], [], HANG_SECONDS)[0]
        os.close(pidfd)


def test_the_mask_and_dispositions_pass_through():
    def unusual():
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR2})
        for number in signal.SIGCHLD, signal.SIGHUP:
            signal.signal(number, signal.SIG_IGN)

    command = ["grep", "^Sig[BI]", "/proc/self/status"]
    confined = run(["tbctl", "run", "-p", "rpath", *command], preexec_fn=unusual)
    assert confined.status == 0
    assert confined.stdout == run(command, preexec_fn=unusual).stdout != run(command).stdout
