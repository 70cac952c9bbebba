# SPDX-License-Identifier: MIT
"""On a stock kernel a violation is named, and complain mode and tbctl learn work."""

import json
import os
import signal
import subprocess
import sys

import pytest

from support import ROOT

PYTHON = os.path.realpath(sys.executable)
IMPORTS = "import os, signal, socket, subprocess, threading, threadbox\n"


def python(user, source, *before):
    return user.run(*before, PYTHON, "-uBc", IMPORTS + source)


@pytest.mark.parametrize(
    ("violation", "promise", "operation"),
    [
        ("socket.socket()", "net", "socket"),
        ("os.fork()", "proc", "fork"),
        ("threading.Thread().start()", "threading", "thread"),
        ("os.setresgid(1, 1, 1)", "id", "setgid"),
        ("os.kill(os.getppid(), 0)", "proc", "signal"),
    ],
)
def test_a_kill_is_named_and_no_handler_stops_it(user, violation, promise, operation):
    source = f"""
signal.signal(signal.SIGSYS, print)
threadbox.permissions("rpath", "my job")
{violation}
"""
    result = python(user, source)
    assert result.returncode == -signal.SIGSYS
    first, second = result.stderr.splitlines()
    assert first.startswith(f"threadbox: {promise} promise: denied for Thread: my job pid=")
    assert first.endswith(f" mode=kill layer=thread declared=rpath operation={operation}")
    assert second.startswith("threadbox: killing a process pid ")


def test_a_refused_file_is_named_once_even_if_the_error_is_swallowed(user):
    user.make({"a b\n": ""})
    source = """
@threadbox.sandbox_function("")
def setting():
    try:
        open("a b\\n")
    except PermissionError:
        import colorsys
        return "default"
print(setting(), setting())
"""
    result = python(user, source)
    assert result.stdout == "default default\n"
    assert result.stderr.count("\n") == 1
    assert result.stderr.endswith(f"operation=read path={user.home}/a\\x20b\\x0a\n")


def test_a_call_that_keeps_an_id_needs_no_promise(user):
    user.make({"Makefile": "all:\n\t@echo made\n"})
    result = user.run("tbctl", "run", "-p", "rpath,proc", "make")
    assert (result.returncode, result.stdout, result.stderr) == (0, "made\n", "")


def test_a_confined_thread_follows_its_process_to_another_user(user):
    source = """
entered, changed = threading.Event(), threading.Event()
def wait():
    threadbox.permissions("")
    entered.set()
    changed.wait()
    print(os.getresuid(), os.getgroups())
thread = threading.Thread(target=wait)
thread.start()
entered.wait()
if not os.getuid():
    os.setgroups([7])
os.setuid(os.getuid() or 65534)
changed.set()
"""
    result = python(user, source)
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith(str((user.uid or 65534,) * 3))


def test_a_refused_setuid_is_an_error_in_a_program_with_one_thread(user):
    source = 'threadbox.permissions("", on_violation="deny"); print(attempt(os.setuid, 1))'
    assert user.python(source) == ["EPERM"]


def test_a_program_that_closes_every_descriptor_gets_a_new_supervisor(user):
    source = """
        box = confined("")
        print(box(socket.socket))
        os.closerange(3, 1000)
        print(box(socket.socket))
    """
    assert user.python(source) == ["EPERM"] * 2


def test_a_shells_forks_are_learned_and_never_interrupted(user):
    script = "i=0; while [ $i -lt 400 ]; do : & i=$((i + 1)); done; wait"
    result = user.run("tbctl", "learn", "sh", "-c", script)
    assert (result.returncode, result.stderr) == (0, "")
    assert "tbctl run -p proc " in result.stdout


def test_explain_names_a_commands_files(user):
    user.make({"secret": ""})
    assert "tbctl:" not in user.run("tbctl", "run", "cat", "secret").stderr
    result = user.run("tbctl", "run", "--explain", "cat", "secret")
    assert f"cat was refused: read {user.home}/secret (no rpath promise)" in result.stderr
    assert f"add --read {user.home}/secret" in result.stderr


def test_a_violation_undoes_a_transaction(user):
    user.make({"work/old": ""})
    result = user.shell("-p rpath,proc --transaction work", "touch work/new outside; true")
    assert result.returncode == 1, result.stderr
    assert not (user.home / "work/new").exists()
    assert user.shell("-p rpath,proc --transaction work", "touch work/new").returncode == 0
    assert (user.home / "work/new").exists()


def test_complain_refuses_nothing_and_says_what_it_would(user):
    user.make({"in": "text"})
    result = user.shell("--complain -p proc --read in", "cat in >out; chmod 600 out")
    assert result.returncode == 0
    assert (user.home / "out").read_text() == "text"
    assert f"would be refused: create {user.home}/out" in result.stderr
    assert f"{user.home}/in" not in result.stderr


def test_a_thread_can_complain(user):
    result = python(user, 'threadbox.permissions("", "try", complain=True)\nsocket.socket()')
    assert result.returncode == 0
    assert "net promise: allowed for Thread: try " in result.stderr
    assert "granted=no" in result.stderr


def test_learn_tells_sandboxes_apart(user):
    user.make({"in": ""})
    source = """
@threadbox.sandbox_function("", "reader")
def reader():
    import colorsys
    open("in").close()
@threadbox.sandbox_function("rpath", "caller")
def caller():
    socket.socket().connect_ex(("127.0.0.1", 9))
reader(), caller()
open("out", "w").close()
"""
    result = python(user, source, "tbctl", "learn", "--rules", "--json")
    assert result.returncode == 0, result.stderr
    learned = {each["name"]: each for each in json.loads(result.stdout)["sandboxes"]}
    assert list(learned) == ["reader", "caller"]
    assert learned["reader"]["rules"]["read"] == [f"{user.home}/in"]
    assert learned["caller"]["rules"]["connect"] == ["127.0.0.1:9"]
    assert not learned["caller"]["rules"].get("read")


JOBS = r"""
set -e
export HOME=/tmp/home; mkdir -p /tmp/home/job; cd /tmp/home/job
echo 'int main(void) { return 0; }' >main.c
git init -q up; cp main.c up; git -C up add .
git -C up -c user.name=t -c user.email=t@example.org commit -qm first
python3 -m http.server --bind 127.0.0.1 8000 >/dev/null 2>&1 &
until curl -s 127.0.0.1:8000 >/dev/null; do sleep 0.2; done
learn() { tbctl learn --rules -o /tmp/policy -- "$@" >/dev/null; grep -v '^#' /tmp/policy; }
learn git clone -q up down
learn curl -so page http://localhost:8000/main.c
learn gcc -o main main.c
kill $!
"""


def test_both_backends_learn_the_same_policies():
    def learn(*boot):
        command = [ROOT / "scripts/qemu-boot.sh", *boot, "--", "sh", "-c", JOBS]
        return subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True)

    with_module = learn()
    assert with_module.count("version = 1") == 3
    assert "connect = 127.0.0.1:8000" in with_module
    assert learn("--append", "lsm=landlock,yama") == with_module
