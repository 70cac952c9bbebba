# SPDX-License-Identifier: MIT
"""tbctl run: what it says after a violation."""

import os
import re
import shlex
import socket
import subprocess
import sys

import pytest

from support import run

PYTHON = [sys.executable, "-B", "-c"]


def tbctl_run(*arguments, **options):
    return run(["tbctl", "run", *map(str, arguments)], **options)


def assert_each_cure_works(flags, command, expected, **options):
    done = tbctl_run(*flags, *command, **options)
    assert done.killed
    assert re.findall("to allow it, add (.*)", done.stderr) == [expected]
    for cure in expected.split(" or "):
        line = f"tbctl run {cure} {shlex.join([*flags, *command])}"
        cured = run(["bash", "-c", line], **options)
        assert (cured.status, cured.stderr) == (0, "")


@pytest.mark.parametrize(
    ("name", "quoted"),
    [
        ("plain", "{}/plain"),
        ("it's $(x)", "'{}/it'\\''s $(x)'"),
        ("a\n\x1b'\udcff", "$'{}/a\\x0a\\x1b\\x27\\xff'"),
    ],
    ids=["plain", "quotes", "controls"],
)
def test_reading(tmp_path, name, quoted):
    (tmp_path / name).touch()
    expected = f"--read {quoted.format(tmp_path)} or -p rpath"
    assert_each_cure_works([], ["cat", name], expected, cwd=tmp_path)


def test_creating_needs_the_directory(tmp_path):
    command = ["mkdir", "-p", "new"]
    assert_each_cure_works([], command, f"--write {tmp_path} or -p wpath", cwd=tmp_path)


def test_executing():
    command = ["env", "/usr/bin/true"]
    assert_each_cure_works([], command, "-p proc --execute /usr/bin/true or -p proc")
    assert_each_cure_works(["-p", "proc", "--execute", "/etc"], command, "--execute /usr/bin/true")
    assert_each_cure_works([], ["sh", "-c", "(:); :"], "-p proc")


def test_connecting():
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        command = ["bash", "-c", f": >/dev/tcp/127.0.0.1/{port}"]
        assert "--connect or --bind with the address or -p net" in tbctl_run(*command).stderr
        done = tbctl_run("--connect", "127.0.0.1:1", *command)
        assert f"add --connect 127.0.0.1:{port} or -p net in place of its rules" in done.stderr
        assert tbctl_run("--connect", f"127.0.0.1:{port}", *command).status == 0


def test_binding_any_port():
    command = [*PYTHON, "import _socket; _socket.socket().bind(('127.0.0.1', 0))"]
    flags = ["-p", "rpath", "--connect", "127.0.0.1:1"]
    assert "add --bind '127.0.0.1:*'" in tbctl_run(*flags, *command).stderr
    assert tbctl_run(*flags, "--bind", "127.0.0.1:*", *command).status == 0


def test_connecting_to_a_unix_socket(tmp_path):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(tmp_path / "s"))
        server.listen()
        command = [*PYTHON, "import _socket as s; s.socket(s.AF_UNIX).connect('s')"]
        expected = f"--connect unix:{tmp_path}/s or -p unix"
        assert_each_cure_works(["-p", "rpath"], command, expected, cwd=tmp_path)


def test_denials_are_told_once():
    done = tbctl_run("--on-violation", "deny", "cat", "/etc/passwd", "/etc/passwd", "/etc/group")
    assert (done.status, done.stdout) == (1, "")
    for path in "/etc/passwd", "/etc/group":
        assert done.stderr.count(f"cat was refused: read {path} (no rpath promise)") == 1


def test_complaints_stop_nothing_and_are_bounded(tmp_path):
    names = [str(number) for number in range(100)]
    for name in names:
        (tmp_path / name).write_text("x")
    done = tbctl_run("--complain", "--read", "0", "cat", *names, cwd=tmp_path)
    assert (done.status, done.stdout) == (0, "x" * 100)
    assert f"{tmp_path}/0 " not in done.stderr
    assert done.stderr.count("would be refused") == 40
    assert "59 more violations" in done.stderr


def test_hide_is_named():
    done = tbctl_run("-p", "rpath", "--hide", "/etc/passwd", "cat", "/etc/passwd")
    assert done.killed
    assert "drop --hide /etc/passwd" in done.stderr


def test_hide_is_named_beyond_a_nearer_after_read(tmp_path):
    secret = tmp_path / "secret"
    secret.touch()
    done = tbctl_run("-p", "rpath", "--hide", tmp_path, f"--after-read={secret}:net", "cat", secret)
    assert f"drop --hide {tmp_path}\n" in done.stderr


def test_nothing_allows_a_forbidden_operation():
    done = tbctl_run("-p", "rpath proc", "chroot", "/", "true")
    assert done.killed
    assert "no promise or flag can help" in done.stderr


def test_a_sandbox_inside_the_command():
    source = "import threadbox; threadbox.permissions('', 'Inner'); open('/etc/passwd')"
    done = tbctl_run("-p", "rpath wpath", *PYTHON, source)
    assert done.killed
    assert 'the sandbox "Inner", inside the command' in done.stderr


def test_a_sandbox_outside_tbctl():
    command = [*PYTHON, "import _socket; _socket.socket()"]
    done = tbctl_run("-p", "rpath wpath proc", "tbctl", "run", "-p", "rpath net", *command)
    assert done.killed
    assert 'the sandbox "tbctl", outside tbctl' in done.stderr


def test_deny_mode_is_offered_first_and_only_after_a_kill():
    probe = ["bash", "-c", ": >/dev/udp/127.0.0.1/9; echo coped"]
    problem, first, second = tbctl_run(*probe).stderr.splitlines()
    assert "create a socket" in problem
    assert "the safe cure is --on-violation deny" in first
    assert "-p net" in second
    denied = tbctl_run("--on-violation", "deny", *probe)
    assert denied.stdout == "coped\n"
    assert "--on-violation" not in denied.stderr


def test_a_semaphore_needs_unix_and_not_all_of_its_directory():
    source = "import _multiprocessing as m; m.SemLock(1, 1, 1, '/advice', True)"
    assert_each_cure_works(["-p", "rpath"], [*PYTHON, source], "-p unix")
    done = tbctl_run("-p", "rpath", "--no-baseline", *PYTHON, source)
    assert "add --write /dev/shm or -p wpath" in done.stderr


def test_a_number_that_changes_is_left_out():
    assert_each_cure_works([], ["cat", "/proc/self/status"], "--read /proc or -p rpath")
    master, slave = os.openpty()
    with open(master, "rb"), open(slave, "rb"):
        command = ["sh", "-c", f": >{os.ttyname(slave)}"]
        assert_each_cure_works([], command, "--write /dev/pts or -p wpath")


@pytest.fixture
def repository(tmp_path):
    (tmp_path / "top/r/.git").mkdir(parents=True)
    return tmp_path


ISLAND = ["--write", "top", "--read", "top/r/.git"]


@pytest.mark.parametrize(
    ("rule", "command"),
    [
        ("--read", "mv top/r/.git top/g"),
        ("--read", "mv top/r top/g"),
        ("--read", "rmdir top/r/.git"),
        ("--hide", "mv top/r top/g"),
    ],
)
def test_what_pins_a_directory_is_named(repository, rule, command):
    flags = ["--read", "/", "--write", "top"]
    done = tbctl_run(*flags, rule, "top/r/.git", *command.split(), cwd=repository)
    assert done.killed
    assert re.findall("to allow it, (.*)", done.stderr) == [f"drop {rule} {repository}/top/r/.git"]
    assert tbctl_run(*flags, *command.split(), cwd=repository).status == 0


def test_writing_in_an_island_offers_deny_mode_and_no_second_rule(repository):
    done = tbctl_run(*ISLAND, "mkdir", "top/r/.git/lock", cwd=repository)
    assert "--on-violation deny" in done.stderr
    assert f"put --write in place of --read {repository}/top/r/.git\n" in done.stderr


def test_reading_beside_an_island_keeps_the_island(repository):
    expected = "--read /etc/passwd or --read /"
    assert_each_cure_works(ISLAND, ["cat", "/etc/passwd"], expected, cwd=repository)


def test_rpath_beside_an_island_names_the_rule_to_use(repository):
    done = tbctl_run("-p", "rpath", *ISLAND, "true", cwd=repository)
    assert done.status == 125
    assert '--read / in tbctl, read=["/"] in Python' in done.stderr


def test_a_rule_whose_file_was_replaced_is_not_suggested_again(tmp_path):
    (tmp_path / "file").touch()
    command = ["tbctl", "run", "--write", "file", "sh", "-c", "echo; read x; : >file"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as process:
        process.stdout.readline()
        (tmp_path / "new").touch()
        (tmp_path / "new").replace(tmp_path / "file")
        _, said = process.communicate("\n")
    assert "name the directory above it" in said
    assert "add --write" not in said


def test_read_and_write_on_one_path_is_warned_of(tmp_path):
    (tmp_path / "link").symlink_to(".")
    done = tbctl_run("--read", ".", "--write", "link", "mkdir", "new", cwd=tmp_path)
    assert done.status == 0
    assert f"warning: {tmp_path} has both a read and a write rule" in done.stderr
