# SPDX-License-Identifier: MIT
"""Tbctl and Python open what the released tbctl writes. `make test-released` runs this file."""

import subprocess

import pytest

import threadbox
from support import ROOT, run

RELEASED = ROOT / "build/released/programs/build/bin/tbctl"


def test_a_policy_file(tmp_path):
    shown, secret, policy = tmp_path / 'in "é" #1', tmp_path / "secret", tmp_path / "policy"
    shown.write_text("shown")
    secret.write_text("secret")
    assert run([RELEASED, "learn", "--rules", "--output", policy, "cat", shown]).status == 0
    by_tbctl = run(["tbctl", "run", "--policy", policy, "cat", shown, secret])
    assert (by_tbctl.killed, by_tbctl.stdout) == (True, "shown")
    loaded = threadbox.Policy.load(policy)
    by_python = threadbox.run(["cat", shown, secret], loaded, capture_output=True)
    assert (loaded.name, by_python.stats.outcome, by_python.stdout) == (
        "cat",
        "violation",
        b"shown",
    )


@pytest.fixture
def held(tmp_path):
    """A directory whose transaction the release could not commit, as a file changed outside."""
    top = tmp_path / "top"
    (top / "old").mkdir(parents=True)
    for name in "disputed", "gone", "old/file":
        (top / name).write_text("before")
    script = """rm -r gone old; mkdir -m 750 new; echo ours | tee disputed >new/file
        ln new/file link; ln -s disputed symlink; echo ready; read _"""
    argv = [RELEASED, "run", "-p", "rpath proc", "--transaction", top, "sh", "-ec", script]
    with subprocess.Popen(argv, cwd=top, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as tbctl:
        assert tbctl.stdout.readline() == b"ready\n"
        (top / "disputed").write_text("theirs")
        tbctl.communicate(b"\n")
    assert tbctl.returncode == 125
    return top


def test_a_held_transaction(held):
    released, today = (run([tbctl, "commit", "--dry-run", held]) for tbctl in (RELEASED, "tbctl"))
    assert sorted(today.stdout.splitlines()) == sorted(released.stdout.splitlines())
    assert len(today.stdout.splitlines()) == 8
    refused = run(["tbctl", "commit", held])
    assert (refused.status, (held / "disputed").read_text()) == (1, "theirs")
    assert run(["tbctl", "commit", "--force", held]).status == 0
    names = sorted(str(path.relative_to(held)) for path in held.rglob("*"))
    assert names == ["disputed", "link", "new", "new/file", "symlink"]
    assert (held / "symlink").read_text() == "ours\n"
    assert (held / "link").samefile(held / "new/file")
    assert (held / "new").stat().st_mode & 0o777 == 0o750
    assert [path.name for path in held.parent.iterdir()] == ["top"]


def test_a_commit_that_is_stuck_on_a_nearly_full_volume(tmp_path):
    script = """mount -t tmpfs -o size=256k small "$0"; cd "$0"; head -c 200000 /dev/zero >v2
        "$1" run -p rpath,proc --transaction . mv v2 v10 || echo $?
        tbctl commit .; ls -A; wc -c <v10"""
    done = run(["unshare", "-m", "sh", "-ec", script, tmp_path, RELEASED])
    assert done.stdout.split() == ["125", "v10", "200000"], done.stderr
