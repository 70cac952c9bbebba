# SPDX-License-Identifier: MIT
import sys

from support import ROOT, run


def test_the_sandbox_stops_the_backdoor_and_nothing_else():
    result = run([sys.executable, "-u", "-m", "examples.wormhole.demo"], cwd=ROOT)

    assert result.status == 0, result
    off, on = result.stdout.split("== Sandbox on ==")
    assert "The text, the file and the directory arrived." in off
    assert "The text, the file and the directory arrived." in on
    assert "The command ran." in off
    assert "The command did not run." in on
    denial, kill = result.log
    assert denial.startswith("threadbox: proc promise: denied for Thread: _handle_file ")
    assert kill.startswith("threadbox: killing a process pid ")
