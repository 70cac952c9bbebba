# SPDX-License-Identifier: MIT
"""The pytest plugin."""

import re

TESTS = """
    import contextlib, socket, pytest, threadbox

    @threadbox.confine("")
    def swallow():
        with contextlib.suppress(OSError):
            open("/etc/passwd")

    @threadbox.sandbox_function("")
    def phone():
        socket.socket()

    def test_swallowed():
        swallow()
    def test_swallowed_again():
        swallow()
    def test_healthy():
        pass
    def test_kill():
        phone()
    def test_expected(expect_violation):
        with expect_violation(promise="rpath") as seen:
            swallow()
        assert seen[0].target == "/etc/passwd"
    def test_expected_another(expect_violation):
        with expect_violation(promise="net"):
            swallow()
"""


def outcomes(project, *flags):
    done = project.python("-m", "pytest", "-v", "-p", "no:cacheprovider", *flags)
    return dict(re.findall(r"::test_(\w+) ([A-Z]+)", done.stdout)), done.stdout + done.stderr


def test_a_violation_fails_its_test_and_shows_the_cure(project):
    project.write({"test_app.py": TESTS})
    results, output = outcomes(project, "--threadbox")
    assert results == {
        "swallowed": "FAILED",
        "swallowed_again": "FAILED",
        "healthy": "PASSED",
        "kill": "FAILED",
        "expected": "PASSED",
        "expected_another": "FAILED",
    }, output
    assert "test_app.py:6: to allow it, add read=['/etc/passwd']" in output
    assert "the sandbox 'phone' refused to create a socket (net promise)" in output


def test_without_the_flag_only_the_fixture_does_anything(project):
    inert = "import sys\nassert 'threadbox' not in sys.modules\n"
    project.write({"test_app.py": TESTS, "conftest.py": inert})
    results, output = outcomes(project, "-k", "not kill")
    assert [name for name in results if results[name] != "PASSED"] == ["expected_another"], output
    assert len(results) == 5


def test_the_flag_is_refused_where_it_would_see_nothing(project):
    done = project.python("-m", "pytest", "--threadbox", THREADBOX_MODE="off")
    assert done.status == 4
    assert "--threadbox would see no violation: THREADBOX_MODE is off" in done.stderr


def test_an_installed_section_does_not_kill_pytest(project):
    tests = "import lib\ndef test_phone():\n    lib.phone()\n"
    library = "import socket\ndef phone():\n    socket.socket()\n"
    project.write({"test_app.py": tests, "lib.py": library, "p": "version = 2\n[lib]\n"})
    command = ["-m", "threadbox", "--policy", "p", "-m", "pytest", "--threadbox"]
    done = project.python(*command, "-p", "no:cacheprovider", THREADBOX_MODE="kill")
    assert done.status == 1, done
    assert "add 'net' to the promises of [lib] in p" in done.stdout
