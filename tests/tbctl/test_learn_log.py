# SPDX-License-Identifier: MIT
import json
import re

import pytest

from support import run, run_python

DETAILS = "for Thread: Login module pid=7 tid=8 comm=python3"
READ = (
    f"threadbox: rpath promise: allowed {DETAILS} mode=complain layer=thread declared=net"
    " granted=no unless=net operation=read path=/etc/hosts"
)
FORK = (
    f"threadbox: proc promise: denied {DETAILS} mode=kill layer=thread declared=net operation=fork"
)
FORMS = {
    "bare": "{}\n",
    "dmesg": "[   12.345678] {}\n",
    "dmesg -T": "[Fri Dec 25 10:19:54 2026] {}\n",
    "dmesg -x": "kern  :warn  : [   12.345678] {}\n",
    "colour": "\x1b[32m[   12.345678] \x1b[0m\x1b[1m{}\x1b[0m\n",
    "journalctl": "Dec 25 10:19:54 host kernel: {}\n",
    "syslog": "2026-12-25T10:19:54.123456+00:00 host kernel: [   12.345678] {}\n",
    "web page": "[\xa012.345678]\xa0{}\n",
    "after a power cut": "\0\0\0[   12.345678] {}\n",
    "windows": "\ufeff[   12.345678] {}\r\n",
}


def from_log(text, *options):
    return run(["tbctl", "learn", "--json", *options, "--from-log", "-"], input=text)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_log_gives_the_same_promises(form):
    result = from_log("".join(map(FORMS[form].format, [READ, "eth0: link up", FORK])))

    assert result.status == 0, result
    (sandbox,) = json.loads(result.stdout)["sandboxes"]
    assert sandbox["line"] == '@confine("rpath proc", "Login module")'
    assert sandbox["paste"] == 'permissions("rpath proc", "Login module")'
    assert sandbox["unused"] == ["net"]


def test_the_kernels_own_lines_are_understood():
    logged = run_python("""
        import socket, threadbox
        threadbox.permissions("", "Live", True)
        socket.socket()
    """)

    report = json.loads(from_log("".join(f"{line}\n" for line in logged.log)).stdout)

    assert [(box["name"], box["promises"]) for box in report["sandboxes"]] == [("Live", ["net"])]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("[ 1.0] eth0: link up\n", "no Threadbox lines"),
        (f"{FORK}\n{READ[:60]}\n", "cut short"),
        (f"{FORK}\n{READ[:-3]}", "cut short"),
        (f"{FORK}\n[ 1.0] threadb", "cut short"),
        (f"{FORK}\nthreadbox: 12 lines dropped\n", "dropped 12 lines"),
    ],
    ids=["empty", "foreign", "cut line", "cut path", "cut prefix", "dropped"],
)
def test_a_bad_log_is_named_and_writes_no_policy(tmp_path, text, cause):
    result = from_log(text, "--output", tmp_path / "policy")

    assert result.status == 125
    assert cause in result.stderr
    assert not result.stdout or not json.loads(result.stdout)["complete"]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([], 125, "no command"),
        (["no-such-program"], 127, "no-such-program"),
        (["--rulez", "true"], 125, "--rulez"),
        (["--from-log", "/no/log"], 125, "/no/log: No such file"),
        (["--rules", "--from-log", "-"], 125, "--rules needs a command"),
        (["--output", "/no/policy", "true"], 125, "/no/policy: No such file"),
    ],
)
def test_a_bad_command_line_is_named(arguments, status, cause):
    result = run(["tbctl", "learn", *arguments])

    assert (result.status, result.stdout) == (status, "")
    assert cause in result.stderr


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_each_bad_line_is_named_by_its_number(end):
    result = from_log(end.join([f"\0\0{FORK}", "", READ[:60], "eth0: link up", READ]))

    assert re.findall(r"standard input:(\d+): this line (\w+)", result.stderr) == [
        ("3", "is"),
        ("5", "has"),
    ]
