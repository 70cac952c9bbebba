# SPDX-License-Identifier: MIT
"""tbctl run --stats, and what passes through a contained run."""

import os
import signal
import subprocess

import pytest

from support.limited import NOBODY, caller_with

# It runs for a second, as /usr/bin/time cuts its figures to hundredths.
PROGRAM = """
#include <time.h>
int main() {
    const long size = 64 << 20;
    volatile char *bytes = new char[size];
    do
        for (long i = 0; i < size; i += 16) bytes[i] = 1;
    while (clock() < CLOCKS_PER_SEC);
    return bytes[0] - 1;
}
"""


@pytest.fixture(params=["cgroup", "rlimits"])
def caller(request):
    with caller_with(request.param, NOBODY) as made:
        yield made


def test_stats_agree_with_time(caller):
    (caller.directory / "entry.cc").write_text(PROGRAM)
    limits = ["--timeout=5m", "--cpu-time=5m", "--memory=512M", "--processes=16"]
    # Both measure the same run, so the machine's load cannot part them.
    timed = ["/usr/bin/time", "-f", "%U %S %M", "sh", "-c", "g++ entry.cc -o entry && ./entry"]
    result, stats = caller.run(*limits, "-p", "rpath proc", "--write", ".", *timed)
    assert result.status == 0, result.stderr
    user, system, kibibytes = map(float, result.stderr.splitlines()[-1].split())
    assert stats["user_time"] + stats["system_time"] == pytest.approx(user + system, rel=0.1)
    assert stats["peak_memory"] == pytest.approx(kibibytes * 1024, rel=0.1)


def test_a_violation_in_a_child_is_the_outcome(caller):
    result, stats = caller.run("-p", "rpath proc", "sh", "-c", "touch made; exit 0")
    assert (result.status, stats["outcome"], stats["violations"]) == (0, "violation", 1)
    assert not (caller.directory / "made").exists()


def test_a_signal_is_the_outcome(caller):
    result, stats = caller.run("sh", "-c", "kill -USR1 $$")
    assert (result.status, stats["outcome"]) == (-signal.SIGUSR1, "signal")
    assert (stats["exit_code"], stats["signal"]) == (None, signal.SIGUSR1)


def test_streams_stops_and_signals_pass_through():
    argv = ["tbctl", "run", "--timeout", "5m", "cat"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(argv, process_group=0, **pipes) as tbctl:
        tbctl.stdin.write(b"before\n")
        assert tbctl.stdout.readline() == b"before\n"
        tbctl.send_signal(signal.SIGTSTP)
        assert os.WSTOPSIG(os.waitpid(tbctl.pid, os.WUNTRACED)[1]) == signal.SIGTSTP
        tbctl.send_signal(signal.SIGCONT)
        tbctl.stdin.write(b"after\n")
        assert tbctl.stdout.readline() == b"after\n"
        tbctl.terminate()
        assert tbctl.wait() == -signal.SIGTERM


def test_the_terminal_reaches_the_command():
    master, terminal = os.openpty()
    argv = ["setsid", "--ctty", "tbctl", "run", "--timeout", "5m", "cat"]
    with subprocess.Popen(argv, stdin=terminal, stdout=subprocess.PIPE) as tbctl:
        os.write(master, b"typed\n")
        assert tbctl.stdout.readline() == b"typed\n"
        os.write(master, b"\x03")
        assert tbctl.wait() == -signal.SIGINT
    os.close(master)
    os.close(terminal)
