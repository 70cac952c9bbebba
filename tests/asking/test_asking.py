# SPDX-License-Identifier: MIT
"""The library's answer to "would this be allowed?" is the kernel's, and its cure works."""

import os
import socket
import subprocess

import pytest

from support import ROOT, run
from threadbox import Policy, sandbox_function

POLICY = """version = 1
on_violation = deny
promises = proc
write = rw
read = rw/island
hide = rw/hidden
read = ro
read = /usr
execute = /usr/bin/true
execute = /usr/lib
bind = unix:rw/socket
connect = 127.0.0.0/30:4000
bind = [::1]:*
connect = unix:@bus
"""


def on_socket(method, target):
    if target.startswith(("/", "unix:@")):
        family, address = socket.AF_UNIX, target.replace("unix:@", "\0")
    else:
        host, _, port = target.rpartition(":")
        family = socket.AF_INET6 if "[" in host else socket.AF_INET
        address = host.strip("[]"), int(port)
    with socket.socket(family, socket.SOCK_DGRAM) as sock:
        getattr(sock, method)(address)


ACTIONS = {
    "read": lambda path: os.close(os.open(path, os.O_RDONLY)),
    "write": lambda path: os.close(os.open(path, os.O_WRONLY)),
    "mkdir": os.mkdir,
    "exec": lambda path: subprocess.run([path], check=False),
    "connect": lambda target: on_socket("connect", target),
    "bind": lambda target: on_socket("bind", target),
}


def kernel_allows(file, operation, target):
    try:
        sandbox_function(Policy.load(file))(ACTIONS[operation])(target)
    except ConnectionRefusedError:
        pass
    except PermissionError:
        return False
    return True


@pytest.mark.parametrize(
    ("promise", "operation", "target", "expected"),
    [
        ("rpath", "read", "{}/rw/file", "allowed"),
        ("rpath", "read", "{}/rw/island/file", "allowed"),
        ("rpath", "read", "{}/rw/hidden/file", "hidden"),
        ("rpath", "read", "{}/rwx/file", "read = {}/rwx/file"),
        ("wpath", "write", "{}/rw/file", "allowed"),
        ("wpath", "write", "{}/rw/island/file", "write = {}/rw/island/file"),
        ("wpath", "mkdir", "{}/rw/new", "allowed"),
        ("wpath", "mkdir", "{}/ro/new", "write = {}/ro"),
        ("proc", "exec", "/usr/bin/true", "allowed"),
        ("proc", "exec", "/usr/bin/false", "execute = /usr/bin/false"),
        ("unix", "bind", "{}/rw/socket", "allowed"),
        ("unix", "bind", "{}/rw/other", "bind = unix:{}/rw/other"),
        ("unix", "connect", "unix:@bus", "allowed"),
        ("unix", "connect", "unix:@buses", "connect = unix:@buses"),
        ("net", "connect", "127.0.0.3:4000", "allowed"),
        ("net", "connect", "127.0.0.4:4000", "connect = 127.0.0.4:4000"),
        ("net", "connect", "127.0.0.3:4001", "connect = 127.0.0.3:4001"),
        ("net", "bind", "[::1]:0", "allowed"),
        ("net", "bind", "127.0.0.1:0", "bind = 127.0.0.1:*"),
    ],
)
def test_the_answer_is_the_kernels(tmp_path, promise, operation, target, expected):
    for name in "rw", "rw/island", "rw/hidden", "ro", "rwx":
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").touch()
    file, target = tmp_path / "policy", target.format(tmp_path)
    file.write_text(POLICY)
    answer = run([ROOT / "build/tests/ask", file, promise, operation, target]).stdout.strip()
    assert answer == expected.format(tmp_path)
    assert kernel_allows(file, operation, target) == (answer == "allowed")
    if "=" in answer:
        file.write_text(f"{POLICY}{answer}\n")
        assert kernel_allows(file, operation, target)
