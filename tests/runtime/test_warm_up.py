# SPDX-License-Identifier: MIT
"""When a library's early setup is done. Stand-ins keep this fast; tests/libraries has the rest."""

import pytest


@pytest.fixture(autouse=True)
def stand_ins(app):
    app.write("httpx.py", "")
    app.write("httpcore.py", "open('/etc/passwd').close(); print('set up')")


def test_it_is_done_before_the_sandbox(app):
    result = app.call("", "import httpx", "import httpcore; return 'done'")
    assert (result.stdout, result.log) == ("set up\ndone\n", []), result


def test_it_is_not_done_for_a_library_that_is_only_installed(app):
    assert app.call("", "", "return 'done'").stdout == "done\n"


def test_it_is_not_done_under_a_ceiling(app):
    result = app.call("", "threadbox.restrict_process('threading'); import httpx", "return 'done'")
    assert (result.stdout, result.log) == ("done\n", []), result


def test_its_failure_does_not_reach_the_program(app):
    app.write("httpcore.py", "raise RuntimeError")
    result = app.call("", "import httpx", "return 'done'")
    assert (result.stdout, result.stderr) == ("done\n", ""), result
