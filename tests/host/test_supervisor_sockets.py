# SPDX-License-Identifier: MIT
"""The supervisor's rules on addresses, for a function and for a command."""

import os
import signal
import sys
import textwrap

import pytest

PYTHON = os.path.realpath(sys.executable)
SERVERS = """
def listening(host, kind=socket.SOCK_STREAM):
    server = socket.socket(socket.AF_UNIX if "/" in host else socket.AF_INET, kind)
    server.bind(host if "/" in host else (host, 0))
    if kind == socket.SOCK_STREAM:
        server.listen()
    return server

def connect(address, timeout=None):
    with socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET) as client:
        client.settimeout(timeout)
        client.connect(address)

def rule(server):
    return "%s:%d" % server.getsockname()
"""


def outcomes(user, source):
    return user.python(SERVERS + textwrap.dedent(source))


def test_a_host_rule_holds_for_blocking_and_other_connects(user):
    assert (
        outcomes(
            user,
            """
        named, other = listening("127.0.0.2"), listening("127.0.0.3")
        box = confined("", connect=[rule(named)])
        for timeout in (None, 60):
            print(*(box(connect, server.getsockname(), timeout) for server in (named, other)))
    """,
        )
        == ["ok", "EPERM"] * 2
    )


def test_block_private_holds_in_every_spelling(user):
    assert outcomes(
        user,
        """
        named, other = listening("127.0.0.2"), listening("127.0.0.1")
        box = confined("net", block=["private"], connect=[rule(named)])
        port = other.getsockname()[1]
        print(box(connect, named.getsockname()))
        for host in ("127.0.0.1", "localhost", "0.0.0.0", "2130706433"):
            print(box(connect, (host, port)))
    """,
    ) == ["ok", *["EPERM"] * 4]


def test_every_way_to_send_a_datagram_is_judged(user):
    assert outcomes(
        user,
        """
        named, other = (listening(f"127.0.0.{n}", socket.SOCK_DGRAM) for n in (2, 3))
        box = confined("", connect=[rule(named)])
        client = socket.socket(type=socket.SOCK_DGRAM)
        for server in (named, other):
            print(box(client.sendto, b"one", server.getsockname()))
            print(box(client.sendmsg, [b"t", b"wo"], [], 0, server.getsockname()))
        print(named.recv(9).decode(), named.recv(9).decode())
        print(attempt(other.recv, 9, socket.MSG_DONTWAIT))
    """,
    ) == ["ok", "ok", "EPERM", "EPERM", "one", "two", "EAGAIN"]


def test_ways_round_the_rules_are_refused(user):
    assert (
        outcomes(
            user,
            """
        named, other = listening("127.0.0.2"), listening("127.0.0.3")
        box, client = confined("", connect=[rule(named)]), socket.socket()
        print(box(client.sendto, b"x", socket.MSG_FASTOPEN, other.getsockname()))
        print(box(client.setsockopt, socket.SOL_IP, socket.IP_OPTIONS, bytes([1, 1, 1, 1])))
        print(box(socket.socket, socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_SCTP))
        print(box(client.listen))
        print(confined("", connect=["unix:."])(socket.socket(socket.AF_UNIX).bind, ""))
    """,
        )
        == ["EPERM"] * 5
    )


def test_a_large_message_and_its_descriptors_arrive_whole(user):
    assert outcomes(
        user,
        """
        near, far = socket.socketpair()
        data, received = os.urandom(5_000_000), []
        def receive():
            received.append(socket.recv_fds(far, 1, 1))
            received.append(far.makefile("rb").read(len(data) - 1))
        reader = threading.Thread(target=receive)
        reader.start()
        ends = os.pipe()
        send = threadbox.sandbox_function("", connect=["127.0.0.2:1"])(socket.send_fds)
        print(send(near, [data[:7], data[7:]], [ends[1]]))
        reader.join()
        os.write(received[0][1][0], b"through")
        print(received[0][0] + received[1] == data, os.read(ends[0], 9).decode())
    """,
    ) == ["5000000", "True", "through"]


def test_bind_rules_and_unix_rules(user):
    assert outcomes(
        user,
        """
        for name in ("run", "other"):
            os.mkdir(name)
        named, other = listening("run/db"), listening("other/db")
        os.symlink("../other/db", "run/link")
        box = confined("", connect=["unix:run"], bind=["127.0.0.2:*", "unix:run/new"])
        print(*(box(connect, path) for path in ("run/db", "other/db", "run/link")))
        print(*(box(listening, host) for host in ("127.0.0.2", "127.0.0.3", "run/new", "run/no")))
        print(os.path.exists("run/new"), os.path.exists("run/no"))
        print(confined("unix", block=["unix:other/db"])(connect, "run/link"))
    """,
    ) == [*("ok", "EPERM", "EPERM"), *("ok", "EPERM") * 2, "True", "False", "EPERM"]


FULL = """
full = socket.socket(socket.AF_UNIX)
full.bind("./full")
full.listen(0)
first = socket.socket(socket.AF_UNIX)
first.connect("./full")
"""


def test_a_slow_connect_holds_up_no_other(user):
    assert outcomes(
        user,
        FULL
        + """
import time
quick, box = listening("./quick"), confined("", connect=["unix:."])
slow = threading.Thread(target=lambda: print("slow", box(connect, "./full")))
slow.start()
while len(os.listdir("/proc/self/task")) < 6:
    time.sleep(0.01)
print("quick", box(connect, "./quick"))
full.accept()
slow.join()
""",
    ) == ["quick", "ok", "slow", "ok"]


def test_a_signal_ends_a_slow_connect(user):
    assert outcomes(
        user,
        FULL
        + """
import signal
def give_up(*_):
    raise OSError(errno.ETIME, "alarm")
signal.signal(signal.SIGALRM, give_up)
threadbox.permissions("", connect=["unix:."])
signal.setitimer(signal.ITIMER_REAL, 0.3)
print(attempt(connect, "./full"))
""",
    ) == ["ETIME"]


CLIENT = """
import socket, threading
def talk():
    server = socket.create_server(("127.0.0.2", 0))
    with socket.create_connection(server.getsockname(), 60) as client:
        client.sendall(b"stream")
    print(server.accept()[0].makefile().read())
    inbox, outbox = socket.socket(type=socket.SOCK_DGRAM), socket.socket(type=socket.SOCK_DGRAM)
    inbox.bind(("127.0.0.2", 0))
    outbox.sendmsg([b"datagram"], [], 0, inbox.getsockname())
    print(inbox.recv(99).decode())
    address = inbox.getsockname()
    inbox.close()
    outbox.close()
    socket.socket(type=socket.SOCK_DGRAM).bind(address)
thread = threading.Thread(target=talk)
thread.start()
thread.join()
socket.create_connection(("127.0.0.3", 9))
"""


@pytest.mark.parametrize("in_container", [False, True], ids=["plain", "container"])
def test_a_command_is_held_and_its_violation_named(user, in_container):
    flags = ["-p", "rpath,threading", "--connect", "127.0.0.2:*", "--bind", "127.0.0.2:*"]
    user = user.refused("container") if in_container else user
    result = user.run("tbctl", "run", *flags, PYTHON, "-uBc", CLIENT)
    assert (result.returncode, result.stdout) == (-signal.SIGSYS, "stream\ndatagram\n"), (
        result.stderr
    )
    assert "was refused: connect to 127.0.0.3:9" in result.stderr
    assert "--connect 127.0.0.3:9" in result.stderr


def test_rules_hold_beneath_a_ceiling(user):
    assert outcomes(
        user,
        """
        named, other = listening("127.0.0.2"), listening("127.0.0.3")
        box = confined("", connect=[rule(named)])
        box(connect, named.getsockname())
        threadbox.restrict_process("net threading")
        print(*(box(connect, server.getsockname()) for server in (named, other)))
    """,
    ) == ["ok", "EPERM"]


def test_a_nested_sandbox_that_needs_a_supervisor_is_an_error(user):
    assert outcomes(
        user,
        """
        named = listening("127.0.0.2")
        def nest(**options):
            try:
                threadbox.permissions("", on_violation="deny", **options)
            except threadbox.UnavailableError as error:
                return "first sandbox" in str(error)
            return attempt(connect, named.getsockname())
        box = threadbox.sandbox_function("", connect=[rule(named)])(nest)
        print(box(connect=["127.0.0.2:1"]), box(connect=["*:1"]), box())
    """,
    ) == ["True", "True", "EPERM"]


def test_without_notification_the_error_says_so(user):
    result = user.refused("notification").shell("--connect 127.0.0.2:1", "echo ran")
    assert (result.returncode, result.stdout) == (125, "")
    assert "seccomp's user notification is refused here" in result.stderr


def test_a_unix_peer_sees_the_callers_ids(user):
    source = """
import os, socket, struct
inbox, outbox = (socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) for _ in "ab")
inbox.bind("\\0ids")
inbox.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
os.setuid(os.getuid() or 65534)
outbox.sendto(b"x", "\\0ids")
print(struct.unpack("3i", inbox.recvmsg(1, 99)[1][0][2])[1])
claim = (socket.SOL_SOCKET, socket.SCM_CREDENTIALS, struct.pack("3i", os.getpid(), 0, 0))
outbox.sendmsg([b"x"], [claim], 0, "\\0ids")
"""
    flags = ["-p", "rpath,id", "--connect", "unix:@ids", "--bind", "unix:@ids"]
    result = user.run("tbctl", "run", *flags, PYTHON, "-uBc", source)
    assert result.stdout == f"{user.uid or 65534}\n"
    assert "PermissionError" in result.stderr


NAME_SERVER = r"""
import http.server, socket, subprocess, sys, threading
subprocess.check_call("mount --bind resolv.conf /etc/resolv.conf", shell=True)
subprocess.check_call("ip link set lo up", shell=True)
names = socket.socket(type=socket.SOCK_DGRAM)
names.bind(("127.0.0.53", 53))
def answer():
    while True:
        query, client = names.recvfrom(512)
        question = query[12 : query.index(0, 12) + 5]
        host = bytes([127, 0, 0, 2 if b"good" in question else 3])
        record = bytes.fromhex("c00c 0001 0001 00000000 0004") + host if question[-3] == 1 else b""
        header = query[:2] + bytes([0x81, 0x80, 0, 1, 0, bool(record), 0, 0, 0, 0])
        names.sendto(header + question + record, client)
web = http.server.HTTPServer(("", 80), http.server.SimpleHTTPRequestHandler)
for serve in (answer, web.serve_forever):
    threading.Thread(target=serve, daemon=True).start()
sys.exit(subprocess.call(sys.argv[1:]))
"""


@pytest.mark.parametrize("in_container", [False, True], ids=["plain", "container"])
def test_curl_resolves_names_and_reaches_only_what_is_not_blocked(user, in_container):
    prefix = user.refused("container").prefix if in_container else []
    user.make({"resolv.conf": "nameserver 127.0.0.53\n", "page": "served"})
    flags = "-p net,threading --on-violation deny --block private --connect 127.0.0.2:80"
    curl = "curl -s http://good.test/page http://bad.test/page"
    command = [*prefix, "tbctl", "run", *flags.split(), *curl.split()]
    result = user.in_namespace().run("unshare", "--net", PYTHON, "-Bc", NAME_SERVER, *command)
    assert result.stdout == "served", result.stderr
    assert "curl was refused: connect to 127.0.0.3:80" in result.stderr
