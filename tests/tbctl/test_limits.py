# SPDX-License-Identifier: MIT
"""tbctl run: each limit ends the whole tree, with the right outcome."""

import signal
import subprocess

import pytest

from support.limited import SETTINGS, caller_with
from support.process import HANG_SECONDS

SHELL = ["-p", "rpath proc", "sh", "-c"]


@pytest.fixture(params=SETTINGS, ids=str)
def caller(request):
    with caller_with(*request.param) as made:
        yield made


def assert_ends_as(outcome, caller, value, script, *flags):
    result, stats = caller.run(f"--{outcome}", value, *flags, *SHELL, script)
    assert (result.status, stats["outcome"]) == (124, outcome), result.stderr
    assert f"--{outcome} {value}" in result.stderr
    weakened = caller.enforced_by == "rlimits" and outcome not in ("timeout", "file-size")
    assert result.stderr.count("no delegated cgroup") == weakened
    return stats


def test_fork_loop(caller):
    assert_ends_as("processes", caller, "8", "while :; do sleep 999 & done")


def test_memory_hogs_count_together(caller):
    hog = "dd if=/dev/zero bs=12M count=1 status=none | sleep 999"
    assert_ends_as("memory", caller, "20M", f"{hog} & {hog}")


def test_spinning_child(caller):
    stats = assert_ends_as("cpu-time", caller, "300ms", "( (while :; do :; done) & ); sleep 999")
    assert stats["user_time"] + stats["system_time"] >= 0.29


def test_detached_sleeper_times_out(caller):
    stats = assert_ends_as("timeout", caller, "0.4s", "setsid sleep 999 & sleep 999")
    assert stats["wall_time"] >= 0.4
    assert stats["signal"] == signal.SIGKILL


def test_file_size(caller):
    assert_ends_as("file-size", caller, "1.5K", "cat /dev/zero >big", "--write", ".")
    assert (caller.directory / "big").stat().st_size == 1536


def test_within_its_limits_a_command_keeps_its_status_and_leaves_nothing(caller):
    limits = ["--timeout=2m", "--cpu-time=1h", "--memory=1GiB", "--processes=2", "--file-size=1M"]
    result, stats = caller.run(*limits, *SHELL, "setsid sleep 999 & echo $$; exit 7")
    assert (result.status, result.stdout) == (7, "2\n")
    assert (stats["outcome"], stats["exit_code"], stats["signal"]) == ("exit", 7, None)


def test_nothing_outlives_a_killed_tbctl(caller):
    script = "setsid sh -c 'echo up; exec sleep 999' & sleep 999"
    argv = ["tbctl", "run", "--memory", "1G", *SHELL, script]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, **caller.options()) as tbctl:
        assert tbctl.stdout.readline() == b"up\n"
        tbctl.kill()
        # The pipe ends only when the last process that holds it has gone.
        assert tbctl.communicate(timeout=HANG_SECONDS)[0] == b""
    caller.wait_until_empty()
    assert caller.run("true")[0].status == 0


def test_the_command_gets_no_way_to_its_cgroup_or_stats(caller):
    script = "ls /sys/fs/cgroup | wc -l; ls /proc/self/fd | wc -l; grep CapPrm /proc/self/status"
    entries, descriptors, _, capabilities = caller.run(*SHELL, script)[0].stdout.split()
    assert (entries == "0") == (caller.enforced_by == "cgroup")
    assert descriptors == "4"
    assert caller.user == 0 or int(capabilities, 16) == 0
