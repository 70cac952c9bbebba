# SPDX-License-Identifier: MIT
"""Rules: what their text grants, and how bad ones are reported."""

import errno
import os
import re
import socket
import subprocess

import pytest

import threadbox
from support import run_python
from threadbox import Policy, PolicyError, permissions

RULES_MAX = 65536


@pytest.fixture
def allows(in_thread):
    """Whether a sandbox in deny mode lets an action through."""

    def attempt(action, promises, options):
        permissions(promises, on_violation="deny", **options)
        try:
            action()
        except OSError as error:
            if error.errno != errno.EPERM:
                raise
            return False
        return True

    return lambda action, promises="", **options: in_thread(
        lambda: attempt(action, promises, options)
    )


def datagram(method, address, family=None):
    def action():
        chosen = family or (socket.AF_INET6 if ":" in address[0] else socket.AF_INET)
        with socket.socket(chosen, socket.SOCK_DGRAM) as sock:
            getattr(sock, method)(address)

    return action


def bind_unix(path):
    return datagram("bind", str(path), socket.AF_UNIX)


def test_the_nearest_path_rule_decides(allows, tmp_path):
    files = [tmp_path / name / "a" for name in ("rw", "rw/ro", "rw/hidden", "outside")]
    for file in files:
        file.parent.mkdir()
        file.touch()
    rules = {"write": files[0].parent, "read": files[1].parent, "hide": files[2].parent}
    assert [allows(file.read_bytes, **rules) for file in files] == [True, True, False, False]
    written = [allows(lambda file=file: file.write_bytes(b"x"), **rules) for file in files]
    assert written == [True, False, False, False]


def test_execute_holds_in_a_child(allows):
    programs = ["/usr/bin/true", os.path.realpath("/lib64/ld-linux-x86-64.so.2")]
    rules = {"promises": "proc rpath", "execute": programs}
    assert allows(lambda: subprocess.run(["/usr/bin/true"], check=True), **rules)
    assert not allows(lambda: subprocess.run(["/usr/bin/false"], check=False), **rules)


@pytest.mark.parametrize("inherit", [True, False])
def test_inherit(inherit, in_thread):
    def child_is_confined():
        permissions("threading", inherit=inherit)
        return in_thread(threadbox.current) is not None

    assert in_thread(child_is_confined) == inherit


@pytest.mark.parametrize(
    ("rule", "inside", "outside"),
    [
        ("127.0.0.1:4000", ("127.0.0.1", 4000), ("127.0.0.1", 4001)),
        ("127.0.0.1:*", ("127.0.0.1", 4001), ("127.0.0.2", 4001)),
        ("127.0.0.0/30:4000", ("127.0.0.3", 4000), ("127.0.0.4", 4000)),
        ("*:4000", ("::1", 4000), ("127.0.0.1", 4001)),
        ("[::1]:4000", ("::1", 4000), ("127.0.0.1", 4000)),
        ("[::/127]:4000", ("::1", 4000), ("::1", 4001)),
        ("[::]/127:4000", ("::1", 4000), ("::1", 4001)),
        ("[::ffff:127.0.0.1]:4000", ("127.0.0.1", 4000), ("127.0.0.2", 4000)),
        ("[::ffff:127.0.0.0/126]:4000", ("127.0.0.3", 4000), ("127.0.0.4", 4000)),
        ("localhost:4000", ("127.0.0.1", 4000), ("127.0.0.2", 4000)),
    ],
)
def test_address_forms(rule, inside, outside, allows):
    for kind, other in [("connect", "bind"), ("bind", "connect")]:
        assert allows(datagram(kind, inside), **{kind: rule})
        assert not allows(datagram(kind, outside), **{kind: rule})
        assert not allows(datagram(other, inside), **{kind: rule})


def test_a_name_brings_its_resolvers(tmp_path):
    (tmp_path / "resolv.conf").write_text("# local\nnameserver 127.0.0.9\n")
    result = run_python(
        """
        import ctypes, socket, sys, threadbox
        libc = ctypes.CDLL(None)
        CLONE_NEWNS, MS_BIND, MS_REC_PRIVATE = 0x20000, 0x1000, 0x44000
        assert libc.unshare(CLONE_NEWNS) == 0
        assert libc.mount(None, b"/", None, MS_REC_PRIVATE, None) == 0
        assert libc.mount(sys.argv[1].encode(), b"/etc/resolv.conf", None, MS_BIND, None) == 0
        threadbox.permissions("", connect="localhost:4000", on_violation="deny")
        for host in "127.0.0.9", "127.0.0.8":
            print(socket.socket(type=socket.SOCK_DGRAM).connect_ex((host, 53)))
        """,
        tmp_path / "resolv.conf",
    )
    assert result.stdout.split() == ["0", str(errno.EPERM)], result.stderr


def test_a_socket_name_is_no_glob(allows, tmp_path):
    rule = f"unix:{tmp_path}/[a]*"
    assert not allows(bind_unix(tmp_path / "ab"), bind=rule)
    assert allows(bind_unix(tmp_path / "[a]*"), bind=rule)


def test_a_link_to_a_socket_that_comes_later(allows, tmp_path):
    (tmp_path / "link").symlink_to("real")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as server:
        policy = Policy("", connect=f"unix:{tmp_path}/link")
        server.bind(str(tmp_path / "real"))
        connect = datagram("connect", str(tmp_path / "link"), socket.AF_UNIX)
        assert threadbox.sandbox_function(policy)(connect)() is None
        assert not allows(connect, connect=f"unix:{tmp_path}/other")


def test_socket_directories_and_abstract_names(allows, tmp_path):
    (tmp_path / "run").mkdir()
    assert allows(bind_unix(tmp_path / "run/a"), bind=f"unix:{tmp_path}/run")
    assert not allows(bind_unix(tmp_path / "a"), bind=f"unix:{tmp_path}/run")
    assert allows(bind_unix("\0box"), bind="unix:@box")
    assert not allows(bind_unix("\0boxes"), bind="unix:@box")


@pytest.mark.parametrize(
    ("option", "entry", "message"),
    [
        ("read", "/missing", "does not exist"),
        ("hide", "", "empty"),
        ("write", "/dev/null/a", "Not a directory"),
        ("connect", "127.0.0.1", "port is missing"),
        ("connect", "[::1]", "port is missing"),
        ("connect", "http://localhost:80", "URL"),
        *[("bind", f"*:{port}", "bad port") for port in ("", 0, 65536, "+80", "http", "80 ")],
        *[
            ("connect", f"{host}:80", "bad IPv4")
            for host in ("127.1", "0177.0.0.1", "0x7f000001", "127.0.0.256", "localhost/8")
        ],
        ("connect", "127.0.0.0/33:80", "bad prefix"),
        ("connect", "[::ffff:127.0.0.0/95]:80", "bad prefix"),
        ("connect", "127.0.0.1/8:80", "bits set beyond /8"),
        ("connect", "::1:80", "brackets"),
        ("connect", "[127.0.0.1]:80", "brackets"),
        ("connect", "[::g]:80", "bad IPv6"),
        ("connect", "*.invalid:80", "bad host"),
        ("connect", ":80", "bad host"),
        ("connect", "no..invalid:80", "does not resolve"),
        ("connect", "unix:", "empty"),
        ("connect", "unix:/missing/a", "/missing does not exist"),
        ("bind", "unix:@" + "a" * 108, "abstract name"),
    ],
)
def test_a_bad_rule_is_named_and_nothing_is_applied(option, entry, message, in_thread):
    def declare():
        with pytest.raises(PolicyError, match=f'{option} "{re.escape(entry)}": .*{message}'):
            permissions("", **{option: [entry]})
        return threadbox.current()

    assert in_thread(declare) is None


@pytest.mark.parametrize(
    ("promises", "options", "message"),
    [
        ("rpath", {"read": "/tmp"}, 'read "/tmp": the rpath promise'),
        ("wpath", {"write": "/tmp"}, 'write "/tmp": the wpath promise'),
        ("net", {"bind": "*:80"}, "bind .*the net promise"),
        ("unix", {"connect": "unix:@a"}, "connect .*the unix promise"),
        ("unix", {"connect": "unix:/tmp/a"}, "connect .*the unix promise"),
        ("", {"execute": "/usr/bin"}, "execute .*the proc promise"),
        ("proc", {"execute": []}, "execute is empty"),
        ("proc", {"execute": iter(())}, "execute is empty"),
        ("", {"hide": "/tmp", "read": "/tmp/."}, "hide and another rule both name /tmp"),
        ("", {"reed": "/tmp"}, 'unknown option "reed"'),
    ],
)
def test_contradictions(promises, options, message):
    with pytest.raises(PolicyError, match=message):
        Policy(promises, **options)


def test_a_copy_refuses_a_replaced_path(tmp_path):
    (tmp_path / "data").mkdir()
    policy = Policy("", read=tmp_path / "data")
    assert Policy(policy, "copy").name == "copy"
    (tmp_path / "data").rename(tmp_path / "old")
    (tmp_path / "data").mkdir()
    with pytest.raises(PolicyError, match="data has been replaced"):
        Policy(policy, "copy")


def test_ten_thousand_rules(allows):
    rules = [f"127.0.0.1:{port}" for port in range(1, 10_001)]
    assert allows(datagram("connect", ("127.0.0.1", 10_000)), connect=rules)


@pytest.mark.parametrize(("option", "entry"), [("read", "/"), ("connect", "*:80")])
def test_too_many_rules(option, entry):
    with pytest.raises(PolicyError, match=f"at most {RULES_MAX}"):
        Policy("", **{option: [entry] * (RULES_MAX + 1)})


@pytest.mark.parametrize("rule", [{"read": "~/.ssh"}, {"write": "/etc/*.conf"}])
def test_a_shells_shorthand_is_named_as_the_cause(rule):
    with pytest.raises(PolicyError, match="are not expanded"):
        Policy("", **rule)
