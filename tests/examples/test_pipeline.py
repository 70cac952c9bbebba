# SPDX-License-Identifier: MIT
import sys

from support import ROOT, run


def test_only_the_count_leaves_the_pipeline():
    result = run([sys.executable, "-u", "-m", "examples.pipeline.demo"], cwd=ROOT)

    assert result.status == 0, result
    off, on = result.stdout.split("== Sandbox on ==")
    assert "3,positive" in off
    assert "got ['2\\n']" in on
    assert "3,positive" not in on
    assert result.log[0].startswith("threadbox: rpath promise: denied for Thread: curl ")
    assert result.log[0].endswith("/patients.csv")
