# SPDX-License-Identifier: MIT
import json
import os
import subprocess
import sys

import pytest

from support import run

NAME = "a pid=1 \\ \u009b31m"
WAIT = "import sys, threadbox; threadbox.permissions('net rpath', sys.argv[1]); print(); input()"


@pytest.fixture(scope="module")
def pid():
    argv = [sys.executable, "-uc", WAIT, NAME]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdout.readline() == b"\n"
        yield child.pid
        child.communicate(b"\n")


def test_json_describes_the_thread(pid):
    [thread] = json.loads(run(["tbctl", "ps", str(pid), "--json"]).stdout)
    assert (thread["pid"], thread["tid"], thread["name"]) == (pid, pid, NAME)
    assert (thread["mode"], thread["promises"], thread["layers"]) == ("kill", ["rpath", "net"], 1)


def test_the_table_keeps_a_name_as_text(pid):
    output = run(["tbctl", "ps"]).stdout
    assert f"{pid} {pid} 0 kill 1 0 rpath,net" in " ".join(output.split())
    assert "a pid=1" in output
    assert "\u009b" not in output


def test_other_users_do_not_see_it(pid):
    result = run(["tbctl", "ps", "--json", str(pid)], user=65534)
    assert (result.status, json.loads(result.stdout)) == (1, [])
    assert "root" in result.stderr


@pytest.mark.usefixtures("pid")
def test_an_unconfined_process_has_no_rows():
    assert json.loads(run(["tbctl", "ps", "--json", str(os.getpid())]).stdout) == []


@pytest.mark.parametrize("word", ["12x", "0", "99999999999", "--wide"])
def test_a_bad_argument_is_named(word):
    result = run(["tbctl", "ps", word])
    assert result.status == 125
    assert word in result.stderr
