# SPDX-License-Identifier: MIT
import sys

from support import ROOT, run


def test_the_sandbox_stops_the_traversal_and_nothing_else():
    result = run([sys.executable, "-u", "-m", "examples.c-server.demo"], cwd=ROOT)

    assert result.status == 0, result
    off, on = result.stdout.split("== Sandbox on ==")
    assert off.count("GET /index.txt -> 200 welcome") == 2
    assert on.count("GET /index.txt -> 200 welcome") == 2
    assert "GET /../secret.txt -> 200 swordfish" in off
    assert "GET /../secret.txt -> 403 Forbidden" in on
    (denial,) = result.log
    assert denial.startswith("threadbox: rpath promise: denied for Thread: Request handler ")
    assert denial.endswith("/secret.txt")
