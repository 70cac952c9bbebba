# SPDX-License-Identifier: MIT
"""Whole programs, and tbctl, on a kernel without the module."""

import os
import re
import signal

import pytest

from support import ROOT, run, run_python


def test_doctor_prints_the_table_of_the_docs():
    page = (ROOT / "docs/compat.md").read_text().replace("`", "")
    documented = re.findall(
        r"^\| (.+) \| (.+) \|$", page.split("Under compat |")[1].split("\n\n")[0], re.M
    )
    result = run(["tbctl", "doctor"])
    table = result.stdout.split("\n\n")[1]
    assert documented
    assert re.findall(r"^  (.+?)  +(.+)$", table, re.M) == documented
    assert "CONFIG_SECURITY_THREADBOX=y" in result.stdout
    assert result.status == 0


@pytest.mark.parametrize("backend", ["lsm", "misspelt"])
def test_the_environment_can_rule_compat_out(backend):
    environment = {**os.environ, "THREADBOX_BACKEND": backend}
    result = run(["tbctl", "run", "-p", "rpath", "echo", "ran"], env=environment)
    assert (result.status, result.stdout) == (125, "")
    assert "THREADBOX_BACKEND" in result.stderr
    assert run(["tbctl", "doctor"], env=environment).status == 1


@pytest.mark.parametrize("arguments", [["ps"], ["log"]])
def test_subcommands_that_need_the_module(arguments):
    result = run(["tbctl", *arguments])
    assert (result.status, result.stdout) == (125, "")
    assert f"{arguments[0]} needs the Threadbox module" in result.stderr


def test_run_with_rules_alone(tmp_path):
    for name in ("given", "other"):
        (tmp_path / name).write_text(name)
    result = run(["tbctl", "run", "--read", "given", "cat", "given", "other"], cwd=tmp_path)
    assert (result.status, result.stdout) == (1, "given")


def test_run_explains_a_kill():
    result = run(["tbctl", "run", "-p", "rpath", "env", "echo", "ran"])
    assert (result.status, result.stdout) == (-signal.SIGSYS, "")
    assert "env was refused: execute /usr/bin/echo (no proc promise)" in result.stderr
    nested = run(["tbctl", "run", "-p", "rpath proc", "tbctl", "run", "env", "echo", "ran"])
    assert nested.status == -signal.SIGSYS
    assert "no supervisor to tell which call it was" in nested.stderr
    assert run(["tbctl", "run", "-p", "rpath proc", "env", "echo", "ran"]).stdout == "ran\n"


def test_a_late_import_leaves_the_secret_beside_it_closed(tmp_path):
    (tmp_path / "late.py").write_text("print('imported')")
    (tmp_path / ".env").write_text("secret")
    (tmp_path / "app.py").write_text(
        "import threadbox\nthreadbox.permissions('')\nimport late, decimal\nopen('.env')\n"
    )
    result = run(["python3", "app.py"], cwd=tmp_path)
    assert result.stdout == "imported\n"
    assert "PermissionError: [Errno 13] Permission denied: '.env'" in result.stderr


def test_a_ceiling_needs_a_single_thread():
    result = run_python("""
        import os, threadbox, threading
        threadbox.restrict_process("rpath threading", on_violation="deny")
        print(threadbox.backend(), flush=True)
        try:
            os.execv("/bin/true", ["true"])
        except PermissionError:
            threading.Thread(target=threading.Event().wait, daemon=True).start()
            threadbox.restrict_process("rpath")
    """)
    assert result.stdout == "compat\n"
    assert "cannot enforce a ceiling over threads that are running" in result.stderr


def test_java_call(tmp_path):
    (tmp_path / "file").write_text("data")
    classes = f"{ROOT}/build/java/*:{ROOT}/build/tests/compat-java"
    result = run(["java", "-XX:TieredStopAtLevel=1", "-cp", classes, "Call", tmp_path / "file"])
    assert result.stdout.split() == ["data", "denied", "data"], result.stderr


def test_java_confine(tmp_path):
    (tmp_path / "file").write_text("data")
    classes = f"{ROOT}/build/java/*:{ROOT}/build/tests/compat-java"
    result = run(["java", "-XX:TieredStopAtLevel=1", "-cp", classes, "Confine", tmp_path / "file"])
    assert dict(line.split() for line in result.stdout.splitlines()) == {
        **dict.fromkeys(["rpath", "pool", "trusted"], "data"),
        **dict.fromkeys(["confine", "following", "proxy", "rights"], "denied"),
    }, result.stderr


def test_run_takes_a_loaded_policy_of_sixty_thousand_rules(tmp_path):
    for name in "shown", "secret", "out":
        (tmp_path / name).write_text(name)
    (tmp_path / "policy").write_text("version = 1\nwrite = out\n" + "read = shown\n" * 59_999)
    source = """
        import os, threadbox
        policy = threadbox.Policy.load("policy")
        os.remove("policy")
        threadbox.run(["cat", "shown", "secret"], policy)
    """
    assert run_python(source, cwd=tmp_path).stdout == "shown"
