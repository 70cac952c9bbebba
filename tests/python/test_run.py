# SPDX-License-Identifier: MIT
"""threadbox.run()."""

import pickle
import signal
import subprocess
import tempfile

import pytest

import threadbox
from support import run, run_python
from threadbox import Policy, PolicyError, ThreadboxError


def test_it_is_shaped_like_subprocess_run(tmp_path):
    argv = ["sh", "-c", 'read word; echo "$word $GREETING"; pwd -P >&2; exit 3']
    done = threadbox.run(
        argv, input="hi\n", capture_output=True, text=True, cwd=tmp_path, env={"GREETING": "there"}
    )
    assert isinstance(done, subprocess.CompletedProcess)
    assert (done.args, done.returncode, done.stdout) == (argv, 3, "hi there\n")
    assert str(tmp_path) in done.stderr
    assert (done.stats.outcome, done.stats.exit_code) == ("exit", 3)
    with pytest.raises(subprocess.CalledProcessError):
        threadbox.run(["false"], check=True)


def test_env_is_all_of_the_commands_environment():
    env = {"A": "1=2\n3", "EMPTY": ""}
    for given, shown in (env, b"A=1=2\n3\0EMPTY=\0"), ({}, b""):
        assert threadbox.run(["env", "-0"], env=given, capture_output=True).stdout == shown
    listing = threadbox.run(["ls", "/proc/self/fd"], "rpath", env=env, capture_output=True)
    assert listing.stdout.split() == [b"0", b"1", b"2", b"3"]
    with pytest.raises(ValueError, match="equals sign"):
        threadbox.run(["true"], env={"A=B": "C"})


def test_env_keeps_the_callers_environment_from_the_command(monkeypatch):
    monkeypatch.setenv("SECRET", "swordfish")
    argv = ["cat", "/proc/1/environ", "/proc/self/environ"]
    done = threadbox.run(argv, "rpath", on_violation="deny", env={"A": "1"}, capture_output=True)
    assert done.stdout.strip(b"\0") == b"A=1"


def test_a_library_that_env_preloads_runs_only_in_the_sandbox(tmp_path):
    source = """#include <stdio.h>
        __attribute__((constructor)) static void report(void)
        { puts(fopen("/etc/passwd", "r") ? "unconfined" : "confined"); fflush(stdout); }"""
    library = tmp_path / "report.so"
    assert run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=source).status == 0
    env = {"LD_PRELOAD": str(library)}
    done = threadbox.run(["true"], on_violation="deny", env=env, capture_output=True)
    assert done.stdout == b"confined\n"


def test_env_does_not_move_the_rules_of_a_policy_file(tmp_path, monkeypatch):
    for home in "ours", "theirs":
        (tmp_path / home).mkdir()
        (tmp_path / home / "key").write_text(home)
    (tmp_path / "policy").write_text("version = 1\npromises = rpath\nhide = ~/key\n")
    monkeypatch.setenv("HOME", str(tmp_path / "ours"))
    policy, env = Policy.load(tmp_path / "policy"), {"HOME": str(tmp_path / "theirs")}
    done = threadbox.run(["cat", tmp_path / "ours/key"], policy, env=env, capture_output=True)
    assert (done.stats.outcome, done.stdout) == ("violation", b"")


def test_a_violation_is_the_outcome():
    done = threadbox.run(["cat", "/etc/passwd"], capture_output=True)
    assert (done.returncode, done.stdout) == (-signal.SIGKILL, b"")
    assert (done.stats.outcome, done.stats.violations) == ("violation", 1)


def test_a_policy_keeps_its_meaning_in_another_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/shown").write_text("shown")
    (tmp_path / "data/hidden").write_text("hidden")
    (tmp_path / "policy").write_text("version = 1\nread = data\non_violation = deny\n")
    for policy in (Policy("", read="data", on_violation="deny"), Policy.load("policy")):
        done = threadbox.run(
            ["cat", "shown", "hidden"], policy, hide="data/hidden", cwd="data", capture_output=True
        )
        assert (done.returncode, done.stdout) == (1, b"shown")


def test_a_timeout_raises():
    with pytest.raises(subprocess.TimeoutExpired) as expired:
        threadbox.run(["sleep", "600"], timeout=0.2, capture_output=True)
    assert (expired.value.timeout, expired.value.output) == (0.2, b"")


@pytest.mark.parametrize(
    ("options", "end"),
    [({}, "committed"), ({"dry_run": True}, "dry-run"), ({"check_command": "false"}, "vetoed")],
)
def test_a_transaction(tmp_path, options, end):
    done = threadbox.run(["touch", tmp_path / "new"], transaction=tmp_path, **options)
    assert done.stats.transaction == end
    assert (tmp_path / "new").exists() == (end == "committed")


def test_notes_and_changes_are_apart_from_the_output(tmp_path):
    (tmp_path / "old").touch()
    script = "echo out; rm old; mkdir d; echo >'d/a b\n\udcff'; echo >../outside"
    options = {"transaction": tmp_path, "cwd": tmp_path, "on_violation": "deny", "dry_run": True}
    argv = ["sh", "-c", f"{{ {script}; }} 2>&-; echo err >&2"]
    done = threadbox.run(argv, "rpath proc", capture_output=True, **options)
    assert (done.stdout, done.stderr) == (b"out\n", b"err\n")
    assert done.changes == [
        ("added", "d", True),
        ("added", "d/a b\n\udcff", False),
        ("removed", "old", False),
    ]
    assert any("was refused" in note for note in done.notes)
    assert done.notes[-1] == f"this was a dry run: {tmp_path} is unchanged"


def test_a_stream_that_is_not_redirected_still_shows_notes_and_changes(tmp_path, capfd):
    done = threadbox.run(["touch", tmp_path / "new"], transaction=tmp_path, dry_run=True)
    assert "dry run" in done.notes[-1]
    assert capfd.readouterr() == ("added   new\n", "".join(f"tbctl: {n}\n" for n in done.notes))


def test_exceptions_have_stats_and_notes():
    with pytest.raises(subprocess.TimeoutExpired) as expired:
        threadbox.run(["sleep", "600"], timeout=0.2, capture_output=True)
    with pytest.raises(subprocess.CalledProcessError) as failed:
        threadbox.run(["cat", "/etc/passwd"], check=True, capture_output=True)
    for raised, outcome, note in (expired, "timeout", "limit"), (failed, "violation", "refused"):
        error = pickle.loads(pickle.dumps(raised.value))
        assert (error.stats.outcome, error.stderr, error.changes) == (outcome, b"", None)
        assert note in error.notes[0]


def test_the_command_cannot_reach_the_stats(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    script = 'ls -A "$0"; for fd in /proc/1/fd/[3-9] /proc/1/fd/??; do echo forged >$fd; done'
    argv = ["sh", "-c", script, tmp_path]
    done = threadbox.run(argv, "rpath wpath proc", on_violation="deny", capture_output=True)
    assert (done.stdout, done.stats.outcome, "forged" in done.notes) == (b"", "exit", False)


def test_after_read(tmp_path):
    (tmp_path / "secret").touch()
    argv = ["cp", tmp_path / "secret", tmp_path / "copy"]
    done = threadbox.run(argv, "rpath wpath", after_read={tmp_path / "secret": "wpath"})
    assert done.stats.outcome == "violation"
    assert not (tmp_path / "copy").exists()


def test_a_run_that_cannot_start_raises():
    with pytest.raises(FileNotFoundError):
        threadbox.run(["no-such-command"])
    with pytest.raises(PolicyError, match="unknown promise"):
        threadbox.run(["true"], "nett")
    with pytest.raises(ThreadboxError, match="lots"):
        threadbox.run(["true"], memory="lots", capture_output=True)
    with pytest.raises(ThreadboxError, match="must be a list") as raised:
        threadbox.run("echo hello")
    # As it must, to come back from a process pool.
    assert isinstance(pickle.loads(pickle.dumps(raised.value)), TypeError)


def test_other_programs_do_not_load_it():
    result = run_python("import sys, threadbox; print('threadbox._run' in sys.modules)")
    assert result.stdout == "False\n"
