# SPDX-License-Identifier: MIT
"""What makes the comparison of the kernel's own selftests fail."""

import subprocess
import sys

import pytest

from support import ROOT


def program(name, passes):
    results = "".join(f"ok {number} t.t{number}\n" for number in range(3, passes + 3))
    return (
        f"==> program {name}\n1..{passes + 2}\n"
        f"not ok 1 t.broken\nok 2 t.absent # SKIP why\n{results}==> status 1\n"
    )


LSM = program("lsm_list_modules_test", 15)
PROGRAMS = program("fs_test", 400) + program("seccomp_bpf", 95) + LSM
ON = "==> modules landlock,threadbox\n" + PROGRAMS
OFF = "==> modules landlock\n" + PROGRAMS


def compare(tmp_path, on, off):
    (tmp_path / "on").write_text(on)
    (tmp_path / "off").write_text(off)
    command = [sys.executable, ROOT / "tests/upstream/compare.py", "on", "off"]
    return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)


def test_boots_that_agree_pass(tmp_path):
    done = compare(tmp_path, ON, OFF)
    assert done.returncode == 0, done
    assert "seccomp, Threadbox on: 95 pass, 1 fail, 1 skip" in done.stdout


def both(old, new):
    return ON.replace(old, new), OFF.replace(old, new)


FAULTS = {
    "t.t200: fail with Threadbox, pass without": (ON.replace("ok 200 ", "not ok 200 "), OFF),
    "t.broken: pass with Threadbox, fail without": (ON.replace("not ok", "ok"), OFF),
    "t.t200: skip with Threadbox": (ON.replace("t200", "t200 # SKIP"), OFF),
    "exit status 139 with Threadbox": (ON.replace("status 1", "status 139"), OFF),
    "did not run all its tests": both("ok 402 t.t402\n", ""),
    "only 0 passed, and 12 must": both(LSM, ""),
    "only 0 passed, and 300 must": both("\nok", "\nnot ok"),
    "Threadbox is missing": (OFF, OFF),
    "must differ in Threadbox alone": (ON, ON),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named(tmp_path, message):
    done = compare(tmp_path, *FAULTS[message])
    assert done.returncode == 1
    assert message in done.stdout
    assert "\nnot ok" in done.stdout
