# SPDX-License-Identifier: MIT
import sys

from support import ROOT, run


def test_the_sandbox_stops_the_external_entity_and_nothing_else():
    result = run([sys.executable, "-u", "-m", "examples.pdf-viewer.demo"], cwd=ROOT)

    assert result.status == 0, result
    off, on = result.stdout.split("== Sandbox on ==")
    for output in (off, on):
        assert "Showing normal.pdf: {Customer=Ada, Note=Leave it at the door}" in output
    assert "The server received GET /entity" in off
    assert "Showing hostile.pdf: {Customer=Ada, Note=sent by the server}" in off
    assert "Showing hostile.pdf" not in on
    assert "GET /entity" not in on
    denial, kill = result.log
    assert denial.startswith("threadbox: net promise: denied for Thread: PDF parser thread")
    assert kill.startswith("threadbox: killing a process pid ")
    assert denial in on
    assert kill in on
