# SPDX-License-Identifier: MIT
"""tbctl run: flags, starting the command, and its exit status."""

import os
import shutil
import signal
import subprocess

import pytest

from support import run


def tbctl_run(*arguments, **options):
    return run(["tbctl", "run", *map(str, arguments)], **options)


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("user", [0, 65534])
@pytest.mark.parametrize(
    "command", [["true"], ["ls", "-d", "/"], ["sh", "-c", ":"], ["bash", "-c", ":"]], ids=" ".join
)
def test_starting_needs_no_promise(command, user):
    done = tbctl_run(*command, user=user)
    assert (done.status, done.stderr) == (0, "")


@pytest.mark.parametrize(
    "first_line", ["#!/bin/bash", "#!/usr/bin/env sh", "#! /usr/bin/env -S sh -eu ", ""]
)
def test_a_script_needs_no_promise(tmp_path, first_line):
    script(tmp_path / "a [b]*", f'{first_line}\necho "$0|$1"\n')
    done = tbctl_run("./a [b]*", "x y", cwd=tmp_path)
    assert (done.status, done.stdout, done.stderr) == (0, "./a [b]*|x y\n", "")


def test_a_script_cannot_read_its_neighbour(tmp_path):
    (tmp_path / "data").write_text("secret\n")
    assert tbctl_run(script(tmp_path / "s", "#!/bin/sh\nread x <data\n"), cwd=tmp_path).killed


def test_libraries_load_from_anywhere(tmp_path):
    libraries = subprocess.check_output(["ldd", "/bin/true"], text=True).split()
    shutil.copy(next(word for word in libraries if word.endswith("/libc.so.6")), tmp_path)
    done = tbctl_run("-p", "proc", "env", f"LD_LIBRARY_PATH={tmp_path}", "true")
    assert (done.status, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("flags", "allowed"),
    [([], False), (["-p", "unix"], False), (["-p", "net"], True), (["--connect", "*:80"], True)],
)
def test_the_resolvers_files_come_with_the_network(flags, allowed):
    assert tbctl_run(*flags, "cat", "/etc/hosts").status == (0 if allowed else -signal.SIGKILL)


@pytest.mark.parametrize("target", ["{}/bundle", "bundle", "{}/absolute", "{}/relative"])
def test_the_baseline_follows_links_to_one_file(tmp_path, target):
    (tmp_path / "bundle").write_text("certificates")
    (tmp_path / "neighbour").touch()
    (tmp_path / "absolute").symlink_to(tmp_path / "bundle")
    (tmp_path / "relative").symlink_to("bundle")
    (tmp_path / "link").symlink_to(target.format(tmp_path))
    environment = {**os.environ, "SSL_CERT_FILE": str(tmp_path / "link")}
    assert tbctl_run("cat", tmp_path / "link", env=environment).stdout == "certificates"
    assert tbctl_run("cat", tmp_path / "neighbour", env=environment).killed


@pytest.mark.parametrize("name", ["", "to-directory", "to-root"])
def test_a_directory_in_place_of_a_file_grants_nothing(tmp_path, name):
    (tmp_path / "to-directory").symlink_to(f"{tmp_path}/")
    (tmp_path / "to-root").symlink_to("/")
    environment = {**os.environ, "SSL_CERT_FILE": f"{tmp_path}/{name}"}
    (tmp_path / "file").touch()
    assert tbctl_run("cat", tmp_path / "file", env=environment).killed


def test_descendants_are_confined():
    command = ["sh", "-c", "cat /etc/passwd >/dev/null; echo $?"]
    assert tbctl_run("-p", "proc", *command).stdout == "137\n"
    assert tbctl_run("-p", "proc", "-p", "rpath", *command).stdout == "0\n"


def test_flags_add_to_a_policy_file(tmp_path):
    (tmp_path / "policy").write_text("version = 1\npromises = proc\nread = /etc/passwd\n")
    command = ["sh", "-c", "cat /etc/passwd /etc/group >/dev/null && echo >out"]
    flags = ["--read", "/etc/group", "--policy", "policy"]
    assert tbctl_run(*flags, *command, cwd=tmp_path).killed
    assert not (tmp_path / "out").exists()
    assert tbctl_run("-p", "wpath", *flags, *command, cwd=tmp_path).status == 0


def test_flags_stop_at_the_command():
    assert tbctl_run("echo", "-p", "--complain", "--").stdout == "-p --complain --\n"


def test_the_sandbox_is_named_after_the_command():
    done = tbctl_run("--", "/bin/cat", "/etc/passwd")
    assert any("rpath promise: denied for Thread: cat pid=" in line for line in done.log)


def test_streams_and_status_pass_through():
    done = tbctl_run("sh", "-c", "read x; echo $x; echo err >&2; exit 7", input="in\n")
    assert (done.status, done.stdout, done.stderr) == (7, "in\n", "err\n")
    assert tbctl_run("sh", "-c", "kill -USR1 $$").status == -signal.SIGUSR1
    assert run(["sh", "-c", "tbctl run cat /etc/passwd; echo $?"]).stdout == "137\n"


@pytest.mark.parametrize("redirections", ["", "7</dev/null", "<&- 2>&-"])
def test_the_command_gets_the_same_descriptors(redirections):
    listing = f"ls /proc/self/fd {redirections}"
    confined = run(["sh", "-c", f"tbctl run -p rpath {listing}"])
    assert (confined.status, confined.stdout) == (0, run(["sh", "-c", listing]).stdout)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([], 125, "no command"),
        (["--bogus", "true"], 125, "--bogus"),
        (["--complain", "-xy", "true"], 125, "flag -x:"),
        (["--complain=1", "true"], 125, "--complain=1"),
        (["--co", "true"], 125, "--co"),
        (["--read"], 125, "--read needs a value"),
        (["-p", "rpth", "true"], 125, "rpth"),
        (["--read", "/absent", "true"], 125, "/absent"),
        (["--connect", "127.0.0.1", "true"], 125, "127.0.0.1"),
        (["--on-violation", "warn", "true"], 125, "kill or deny"),
        (["--policy", "/absent", "true"], 125, "/absent"),
        (["--policy", "a", "--policy", "b", "true"], 125, "twice"),
        (["-p", "rpath", "--read", "/etc", "true"], 125, "drop the promise"),
        (["/etc/passwd"], 126, "Permission denied"),
        (["/etc"], 126, "Is a directory"),
        (["absent\x1b[2J"], 127, "absent\\x1b[2J: command not found"),
        (["./absent"], 127, "No such file"),
    ],
)
def test_bad_input_names_its_cause(arguments, status, cause):
    done = tbctl_run(*arguments)
    assert (done.status, done.stdout) == (status, "")
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("first_line", "status", "cause"),
    [
        ("#!/absent", 127, "its interpreter"),
        ("#!/usr/bin/env absent", 127, "absent: command not found"),
        ("#!/usr/bin/env ./s", 126, "Too many levels"),
    ],
)
def test_a_bad_interpreter(tmp_path, first_line, status, cause):
    done = tbctl_run(script(tmp_path / "s", first_line + "\n"), cwd=tmp_path)
    assert done.status == status
    assert cause in done.stderr


def test_help_version_and_subcommands():
    assert "--on-violation" in tbctl_run("--help").stdout
    assert "doctor" in run(["tbctl", "--help"]).stdout
    assert run(["tbctl", "--version"]).stdout.startswith("tbctl ")
    done = run(["tbctl", "walk"])
    assert done.status == 125
    assert 'unknown subcommand "walk"' in done.stderr


def test_starting_bash_does_not_open_the_list_of_users():
    result = run(["env", "-u", "SHELL", "tbctl", "run", "bash", "-c", "echo up; read </etc/passwd"])
    assert (result.stdout, result.killed) == ("up\n", True)
