# SPDX-License-Identifier: MIT
"""Limits and stats hold against a stalled reader, a slow check, and the command itself."""

import fcntl
import json
import os
import select
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from support import run
from support.limited import NOBODY, caller_with
from support.process import HANG_SECONDS

SHELL = ["-p", "rpath proc", "sh", "-c"]
FORGE = """echo '{"outcome": "forged"}' >forged"""


def test_a_stalled_reader_delays_no_limit_and_loses_no_message():
    reader, writer = os.pipe()
    filler = b"x" * fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)
    os.write(writer, filler)
    # The command would end by itself, so that a keeper that blocks fails and does not hang.
    script = "true 2>&- </etc/passwd; echo refused; sleep 60; echo survived"
    argv = ["tbctl", "run", "--on-violation=deny", "--timeout=8s", "-p", "proc", "sh", "-c", script]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=writer) as tbctl:
        os.close(writer)
        started = tbctl.stdout.readline()
        keeper = children_of(tbctl.pid)[0]
        for command in children_of(keeper):
            wait_for_end(command)
        with open(reader, "rb") as errors:
            said = errors.read()[len(filler) :]
        assert (started + tbctl.stdout.read(), tbctl.wait()) == (b"refused\n", 124)
    assert said.index(b"/etc/passwd") < said.index(b"reached its limit")


def children_of(pid):
    found = []
    for entry in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            if f"PPid:\t{pid}\n" in Path("/proc", entry, "status").read_text():
                found.append(int(entry))
    return found


def wait_for_end(pid):
    with suppress(ProcessLookupError), open(os.pidfd_open(pid)) as process:
        assert select.select([process], [], [], HANG_SECONDS)[0]


@pytest.mark.parametrize(
    ("outcome", "value", "check"),
    [
        ("timeout", "8s", "sleep 60"),
        ("cpu-time", "4s", "timeout 90 sh -c 'while :; do :; done' || :"),
        ("memory", "20M", "dd if=/dev/zero bs=30M count=1 status=none | sleep 30"),
        ("processes", "4", "for i in 1 2 3 4 5; do sleep 30 & done; wait"),
    ],
)
def test_the_check_has_the_limits_too(outcome, value, check):
    with caller_with("cgroup", NOBODY) as caller:
        top = caller.directory / "top"
        top.mkdir()
        os.chown(top, NOBODY, NOBODY)
        flags = [f"--{outcome}={value}", "--transaction=top", f"--check={check}"]
        result, stats = caller.run(*flags, "sh", "-c", "echo >top/new")
        assert (result.status, stats["outcome"], stats["transaction"]) == (124, outcome, "vetoed")
        assert f"the check reached its limit of --{outcome} {value}" in result.stderr
        assert os.listdir(top) == []


def test_a_signal_ends_the_check_and_tbctl(tmp_path):
    argv = ["tbctl", "run", "--transaction", tmp_path, "--check", "echo; sleep 600", "touch", "new"]
    with subprocess.Popen(argv, cwd=tmp_path, stdout=subprocess.PIPE) as tbctl:
        tbctl.stdout.readline()
        tbctl.terminate()
        assert (tbctl.wait(), os.listdir(tmp_path)) == (-signal.SIGTERM, [])


@pytest.mark.parametrize("grant", ["--write", "--transaction"])
@pytest.mark.parametrize(
    "script",
    [
        "mv forged out/stats",
        "ln -sf ../forged out/stats",
        "rm out/stats; mkdir out/stats",
        "rm -r out; mkdir out; mv forged out/stats",
    ],
)
def test_the_command_cannot_replace_its_stats(tmp_path, grant, script):
    (tmp_path / "out").mkdir()
    words = [grant, ".", "--stats", "out/stats", *SHELL, f"{FORGE}; {script}"]
    result = run(["tbctl", "run", *words], cwd=tmp_path)
    assert result.status == 0, result.stderr
    assert json.loads((tmp_path / "out/stats").read_text())["outcome"] == "exit"
    assert not (tmp_path / "out/stats").is_symlink()


def test_stats_follow_no_link_that_the_command_made(tmp_path):
    for name in "box/out", "private":
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "private/stats").write_text("precious")
    script = "rm -r box/out; ln -s ../private box/out"
    words = ["--write", "box", "--stats", "box/out/stats", *SHELL, script]
    result = run(["tbctl", "run", *words], cwd=tmp_path)
    assert (result.status, "no longer leads to" in result.stderr) == (125, True)
    assert (tmp_path / "private/stats").read_text() == "precious"


@pytest.mark.parametrize(("setting", "value"), [("pids.max", "50"), ("memory.oom.group", "1")])
def test_the_command_stays_in_a_cgroup_that_restricts_the_caller(setting, value):
    with caller_with("cgroup", 0) as caller:
        (caller.cgroup / setting).write_text(value)
        caller.enforced_by = "rlimits"
        result, _ = caller.run("--memory=1G", "-p", "rpath", "cat", "/proc/self/cgroup")
        assert result.stdout.endswith("/caller\n")
        assert "Delegate=yes" in result.stderr


def test_a_user_who_cannot_see_bpf_programs_stays_too():
    with caller_with("cgroup", NOBODY) as caller:
        os.removexattr(caller.cgroup, "user.delegate")
        caller.enforced_by = "rlimits"
        assert caller.run("-p", "rpath", "cat", "/proc/self/cgroup")[0].stdout.endswith("/caller\n")


@pytest.mark.parametrize("user", [0, NOBODY])
def test_a_cgroup_beneath_a_delegated_one_keeps_its_limits(user):
    with caller_with("cgroup", user) as caller:
        caller.delegate()
        (caller.cgroup / "pids.max").write_text("8")
        script = "cat /proc/self/cgroup; for i in 1 2 3 4 5 6; do sleep 999 & done"
        result, _ = caller.run("--memory=1G", *SHELL, script)
        assert "/caller/tbctl-run-" in result.stdout
        assert "fork" in result.stderr
        assert (caller.cgroup / "cgroup.subtree_control").read_text() == ""
