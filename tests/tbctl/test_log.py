# SPDX-License-Identifier: MIT
import json
import subprocess
from pathlib import Path

import pytest

from support import run, run_python

VIOLATE = """
    import os, sys, threadbox
    print(os.getpid())
    threadbox.permissions("net", sys.argv[1])
    os.utime(sys.argv[2])
"""


def violate(name, path):
    path.touch()
    result = run_python(VIOLATE, name, path)
    assert result.killed
    return int(result.stdout)


def test_a_violation_in_words_and_in_json(tmp_path):
    name, path = "odd: pid=1 \\x41", tmp_path / "a b\n\x1b[31m"
    pid = violate(name, path)
    events = map(json.loads, run(["tbctl", "log", "--json"]).stdout.splitlines())
    denied, killed = (event for event in events if event.get("pid") == pid)
    assert (denied["name"], denied["path"]) == (name, str(path))
    assert (denied["promise"], denied["declared"], killed["event"]) == ("wpath", ["net"], "killed")
    text = run(["tbctl", "log"]).stdout
    [line] = [line for line in text.splitlines() if f"(pid {pid}," in line]
    assert f"change the times of {tmp_path}/a b" in line
    assert "needs wpath or a rule" in line
    assert "\x1b" not in text


def test_no_rule_is_offered_for_a_fork():
    assert run_python("import os, threadbox; threadbox.permissions('', 'forker'); os.fork()").killed
    lines = run(["tbctl", "log"]).stdout.splitlines()
    assert [line for line in lines if '"forker"' in line][-1].endswith("needs proc")


@pytest.mark.parametrize(
    ("code", "ending"),
    [
        ("open('/etc/passwd')", "needs rpath or a rule, such as read=/etc/passwd"),
        ("open('/etc/new', 'x')", "needs wpath or a rule, such as write=/etc"),
        ("open('/var/tmp/new', 'x')", "needs tmp, wpath or a rule"),
        ("open('/etc/hosts')", "to reach a host by name, add net or a connect rule instead"),
        ("socket.socket()", "needs net or a rule, such as connect=ADDRESS"),
    ],
)
def test_the_narrowest_cure_is_named(code, ending):
    assert run_python(f"import socket, threadbox; threadbox.permissions('', 'cure'); {code}").killed
    lines = run(["tbctl", "log"]).stdout.splitlines()
    assert [line for line in lines if '"cure"' in line][-1].endswith(ending)


def test_follow_shows_what_comes_later(tmp_path):
    violate("earlier", tmp_path / "file")
    with subprocess.Popen(["tbctl", "log", "-f"], stdout=subprocess.PIPE, text=True) as log:
        try:
            assert any('"earlier"' in line for line in log.stdout)
            violate("later", tmp_path / "file")
            assert any('"later"' in line for line in log.stdout)
        finally:
            log.kill()


def test_a_line_written_by_a_program_does_not_count():
    Path("/dev/kmsg").write_text("threadbox: killing a process pid 7654321 tid 7654321\n")
    result = run(["tbctl", "log"])
    assert result.status == 0
    assert "7654321" not in result.stdout


def test_without_access_it_says_how_to_get_it():
    setting = Path("/proc/sys/kernel/dmesg_restrict")
    before = setting.read_text()
    setting.write_text("1")
    try:
        result = run(["tbctl", "log"], user=65534)
    finally:
        setting.write_text(before)
    assert result.status == 125
    assert "kernel.dmesg_restrict=0" in result.stderr
