# SPDX-License-Identifier: MIT
import sys

from support import ROOT, run


def test_the_sandbox_stops_the_payload_and_nothing_else():
    result = run([sys.executable, "-u", "-m", "examples.flask-login.demo"], cwd=ROOT)

    assert result.status == 0, result
    off, on = result.stdout.split("== Sandbox on ==")
    for reply in ("200 registered ada", "200 welcome ada", "200 goodbye ada"):
        assert reply in off
        assert reply in on
    assert "The command ran." in off
    assert "The command did not run." in on
    assert on.index("403 stopped by the sandbox") < on.rindex("200 welcome ada")
    assert result.log
    for line in result.log:
        assert line.startswith("threadbox: proc promise: denied for Thread: Login service ")
        assert line in on
