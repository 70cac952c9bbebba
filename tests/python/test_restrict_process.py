# SPDX-License-Identifier: MIT
"""The process ceiling."""

import pytest

from support import run_python

ATTEMPTS = """
    import os, subprocess, sys, threadbox
    from concurrent.futures import ThreadPoolExecutor

    WRITE = f"open({sys.argv[1]!r}, 'w')"
    sibling = ThreadPoolExecutor(1)
    sibling.submit(int).result()
    if sys.argv[3] == "ceiling":
        threadbox.restrict_process("rpath proc threading", on_violation="deny")
    if sys.argv[2] == "sibling":
        sibling.submit(exec, WRITE, {}).result()
    elif sys.argv[2] == "thread":
        ThreadPoolExecutor(1).submit(exec, WRITE, {}).result()
    elif sys.argv[2] == "decorator":
        threadbox.sandbox_function("wpath")(exec)(WRITE, {})
    elif sys.argv[2] == "exec":
        os.execv(sys.executable, [sys.executable, "-c", WRITE])
    elif os.fork():
        os.wait()
    else:
        exec(WRITE)
"""


@pytest.mark.parametrize("way", ["sibling", "thread", "decorator", "fork", "exec"])
def test_it_cannot_be_shed(way, tmp_path):
    file = tmp_path / "file"
    assert "PermissionError" in run_python(ATTEMPTS, file, way, "ceiling").stderr
    assert not file.exists()
    run_python(ATTEMPTS, file, way, "control")
    assert file.exists()


def test_only_a_thread_without_a_sandbox_of_its_own_may_add_one():
    result = run_python("""
        from threadbox import ThreadboxError, current, restrict_process, scope
        restrict_process("rpath net")
        try:
            with scope("rpath"):
                restrict_process("")
        except ThreadboxError as error:
            print(error.errno, current().ceilings)
        restrict_process("rpath wpath")
        print(current().ceilings, *current().promises)
    """)
    assert result.stdout == "1 1\n2 rpath\n"
