# SPDX-License-Identifier: MIT
"""The library knows which block rule the kernel refuses by, and whether a rule can cure that."""

import socket

import pytest

from support import ROOT, run
from support.network import NAME_SERVER, OWN_IPV4, OWN_IPV6, may_connect, own_network
from threadbox import Policy, scope

POLICY = """version = 1
on_violation = deny
promises = net unix
block = private
block = 11.0.0.9:20-25
connect = 10.1.0.0/16:80,443
block = unix:run
block = unix:one
block = unix:@bus
connect = unix:run/excepted
"""


@pytest.fixture(scope="module", autouse=True)
def network(tmp_path_factory):
    with own_network(tmp_path_factory.mktemp("network")):
        yield


def ask(file, promise, operation, target):
    return run([ROOT / "build/tests/ask", file, promise, operation, target]).stdout.splitlines()


def kernel_allows(file, target):
    with scope(Policy.load(file)):
        return may_connect(target)


@pytest.mark.parametrize(
    ("target", "block", "curable"),
    [
        ("11.0.0.2:80", None, False),
        ("10.1.2.3:443", None, False),
        (f"{NAME_SERVER}:53", None, False),
        ("11.0.0.9:26", None, False),
        ("[64:ff9b::b00:2]:80", None, False),
        ("10.1.2.3:81", "private", True),
        ("[::1]:80", "private", True),
        ("0.0.0.0:80", "private", True),
        (f"{OWN_IPV4}:80", "private", True),
        (f"[{OWN_IPV6}]:80", "private", True),
        ("[2002:b00:1::1]:80", "private", True),
        ("[64:ff9b::a01:203]:80", "private", True),
        ("11.0.0.9:25", "11.0.0.9:20-25", False),
        ("unix:@bus", "unix:@bus", False),
        ("{}/run/excepted", None, False),
        ("{}/run/other", "unix:{}/run", True),
        ("{}/one", "unix:{}/one", False),
    ],
)
def test_the_answer_is_the_kernels(tmp_path, target, block, curable):
    (tmp_path / "run").mkdir()
    file, target = tmp_path / "policy", target.format(tmp_path)
    file.write_text(POLICY)
    is_path = target.startswith("/")
    if is_path:
        with socket.socket(socket.AF_UNIX) as sock:
            sock.bind(target)
    cure = f"connect = {'unix:' if is_path else ''}{target}"
    expected = [f"blocked by {block.format(tmp_path)}"] if block else ["allowed"]
    promise = "unix" if is_path or "@" in target else "net"
    assert ask(file, promise, "connect", target) == expected + [cure] * curable
    assert kernel_allows(file, target) == (not block)
    file.write_text(f"{POLICY}{cure}\n")
    assert kernel_allows(file, target) == (curable or not block)


@pytest.mark.parametrize(
    "operation", ["send", "receive", "shutdown", "setsockopt", "getsockopt", "mmap"]
)
def test_a_connect_rule_cures_the_use_of_an_earlier_connection(tmp_path, operation):
    file = tmp_path / "policy"
    file.write_text("version = 1\ncheck_peers = true\nconnect = *:80-90\n")
    assert ask(file, "net", operation, "127.0.0.1:85") == ["allowed"]
    assert ask(file, "net", operation, "127.0.0.1:91") == ["connect = 127.0.0.1:91"]


def test_tmp_is_the_first_cure_in_the_temporary_directory_only(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    file = tmp_path / "policy"
    file.write_text("version = 1\n")
    assert ask(file, "wpath", "create", f"{tmp_path}/a") == ["tmp = true", f"write = {tmp_path}"]
    assert ask(file, "wpath", "create", f"{tmp_path}/a/b") == [f"write = {tmp_path}/a"]
    assert ask(file, "rpath", "read", f"{tmp_path}/a") == [f"read = {tmp_path}/a"]
    file.write_text("version = 1\npromises = wpath\n")
    assert ask(file, "rpath", "read", f"{tmp_path}/a")[0] == "tmp = true"
    file.write_text("version = 1\ntmp = true\n")
    assert ask(file, "wpath", "create", f"{tmp_path}/a") == ["allowed"]
    assert ask(file, "wpath", "write", f"{tmp_path}/a") == [f"write = {tmp_path}/a"]
