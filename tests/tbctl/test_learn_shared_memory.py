# SPDX-License-Identifier: MIT
"""tbctl learn chooses between the unix promise and access to /dev/shm."""

import json
import sys
import tempfile

import pytest

from support import run

SEMAPHORE = "import _multiprocessing as m; m.SemLock(1, 1, 1, '/learn', True)"
IN_A_DIRECTORY = "mkdir /dev/shm/learn; : >/dev/shm/learn/file; rm -r /dev/shm/learn"


def learn(*words):
    return json.loads(run(["tbctl", "learn", "--json", *words]).stdout)["command"]


@pytest.mark.parametrize("flags", [[], ["--rules"]])
def test_a_semaphore_gives_unix(tmp_path, flags):
    command = [sys.executable, "-BISc", SEMAPHORE]
    learned = learn(*flags, "--output", tmp_path / "policy", *command)
    assert set(learned["promises"]) - {"rpath"} == {"unix"}
    assert learned["rules"]["write"] == []
    assert run(["tbctl", "run", "--policy", tmp_path / "policy", *command]).status == 0


def test_ordinary_files_there_give_rules():
    learned = learn("--rules", "sh", "-c", IN_A_DIRECTORY)
    assert (learned["promises"], learned["rules"]["write"]) == (["proc"], ["/dev/shm"])
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as file:
        learned = learn("--rules", "truncate", "-c", "-s0", file.name)
    assert (learned["promises"], learned["rules"]["write"]) == ([], [file.name])
