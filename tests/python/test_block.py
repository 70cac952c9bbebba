# SPDX-License-Identifier: MIT
"""What block, check_peers and port lists let a thread reach."""

import ipaddress
import socket
import sys

import pytest

import threadbox
from support.network import NAME_SERVER, OWN_IPV4, OWN_IPV6, may_connect, own_network
from threadbox import Policy, scope

PRIVATE = """0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12
    192.0.0.0/24 192.0.2.0/24 192.88.99.2/32 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24
    203.0.113.0/24 224.0.0.0/4 240.0.0.0/4 ::/104 64:ff9b:1::/48 100::/63 2001::/23 2001::/32
    2001:db8::/32 3fff::/20 5f00::/16 fc00::/7 fe80::/10 fec0::/10 ff00::/8"""
HOLES = """192.0.0.9/32 192.0.0.10/32 2001:1::1/128 2001:1::2/128 2001:1::3/128 2001:3::/32
    2001:4:112::/48 2001:20::/28 2001:30::/28"""
DNS = f"{NAME_SERVER}:53"


@pytest.fixture(scope="module", autouse=True)
def network(tmp_path_factory):
    with own_network(tmp_path_factory.mktemp("network")):
        yield


def denying(promises="", **options):
    return Policy(promises, on_violation="deny", **options)


def reached(policy, *targets):
    with scope(policy):
        return [target for target in targets if may_connect(target)]


def assert_reaches(policy, allowed, refused):
    assert reached(policy, *allowed, *refused) == allowed


def at_port_80(address):
    return f"[{address}]:80" if ":" in str(address) else f"{address}:80"


def test_private_ends_at_the_edges_of_each_range():
    private, holes = ([*map(ipaddress.ip_network, text.split())] for text in (PRIVATE, HOLES))
    edges = [
        type(network[0])(number)
        for network in private + holes
        for number in (int(network[end]) + step for end in (0, -1) for step in (-1, 0, 1))
        if 0 <= number < 2**network.max_prefixlen
    ]
    public = [
        at_port_80(edge)
        for edge in edges
        if any(edge in hole for hole in holes) or not any(edge in each for each in private)
    ]
    assert 50 < len(public) < len(edges) - 50
    assert reached(denying("net", block="private"), *map(at_port_80, edges)) == public


def embedding(ipv4):
    packed = socket.inet_aton(ipv4).hex(":", 2)
    prefixes = "::ffff:", "::", "::ffff:0:", "64:ff9b::"
    return [*(f"[{prefix}{packed}]:80" for prefix in prefixes), f"[2002:{packed}::1]:80"]


def test_private_covers_the_ipv6_forms_of_a_private_address_only():
    refused = [*embedding("10.1.2.3"), *embedding("127.0.0.1"), *embedding(OWN_IPV4)]
    assert_reaches(denying("net", block="private"), embedding("11.0.0.2"), refused)


@pytest.mark.parametrize(
    "host",
    ["localhost", "127.1", "0x7f000001", "2130706433", "0177.0.0.1", "0", "::", OWN_IPV4, OWN_IPV6],
)
def test_no_spelling_reaches_a_server_on_this_machine(host):
    with socket.create_server(("::", 0), family=socket.AF_INET6, dualstack_ipv6=True) as server:
        address = host, server.getsockname()[1]
        socket.create_connection(address).close()
        with scope(denying("net", block="private")), pytest.raises(PermissionError):
            socket.create_connection(address)


def test_a_connect_rule_makes_an_exception_to_private():
    allowed = ["127.0.0.1:80", "[::1]:80", f"{OWN_IPV4}:80", f"[{OWN_IPV6}]:80", "10.1.2.3:80"]
    policy = denying("net", block="private", connect=[*allowed[:-1], "10.1.0.0/16:80"])
    assert_reaches(policy, allowed, ["127.0.0.1:81", "127.0.0.2:80", "10.2.0.1:80"])
    assert_reaches(denying(block="private", connect="localhost:80"), allowed[:1], allowed[2:])


def test_the_longest_prefix_decides_and_block_wins_a_tie():
    rules = {
        "connect": ["10.0.0.0/8:*", "10.1.1.0/24:*", "10.2.0.0/16:80", "*:25"],
        "block": ["10.1.0.0/16", "10.1.1.1", "10.2.0.0/16", "*:25"],
    }
    allowed = ["10.0.0.1:80", "10.1.1.2:80", "10.0.0.1:25"]
    refused = ["10.1.0.1:80", "10.1.1.1:80", "10.2.0.1:80", "11.0.0.2:25", "11.0.0.2:80"]
    for order in rules, dict(reversed(rules.items())):
        assert_reaches(denying(**order), allowed, refused)


def test_ports_in_lists_and_ranges():
    policy = denying(connect=["*:80,443", "127.0.0.1:9000-9005"], block="private")
    allowed = ["11.0.0.2:80", "[2a00::2]:443", "127.0.0.1:9000", "127.0.0.1:9005"]
    refused = ["11.0.0.2:81", "127.0.0.1:80", "127.0.0.1:8999", "127.0.0.1:9006"]
    assert_reaches(policy, allowed, refused)
    policy = denying("net", block="*:20-25,110")
    assert_reaches(policy, ["[::1]:19", "[::1]:26"], ["[::1]:20", "127.0.0.1:25", "[::1]:110"])


def test_a_range_to_bind():
    with scope(denying(bind="127.0.0.1:9000-9005")):
        socket.create_server(("127.0.0.1", 9003)).close()
        with pytest.raises(PermissionError):
            socket.create_server(("127.0.0.1", 9006))


@pytest.mark.parametrize(
    "lines",
    [
        ["promises = net", "block = private"],
        ["promises = net", f"block = {DNS}"],
        ["connect = *:80", "block = private"],
        ["connect = localhost:80", f"block = {NAME_SERVER}"],
    ],
    ids=" ".join,
)
def test_the_name_servers_stay_reachable(tmp_path, lines):
    for order in lines, lines[::-1]:
        (tmp_path / "policy").write_text("\n".join(["version = 1", "on_violation = deny", *order]))
        assert reached(Policy.load(tmp_path / "policy"), DNS) == [DNS]


def test_only_port_53_of_the_name_servers_is_spared():
    policy = denying("net", block="private")
    assert_reaches(policy, [DNS], [f"{NAME_SERVER}:54", "127.0.0.54:53"])
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind((NAME_SERVER, 53))
        with scope(policy), socket.socket(type=socket.SOCK_DGRAM) as client:
            client.sendto(b"query", (NAME_SERVER, 53))
        assert server.recv(9) == b"query"


@pytest.mark.parametrize("options", [{}, {"bind": "*:80"}, {"connect": "unix:@a"}], ids=str)
def test_block_gives_no_network_to_a_policy_without_one(options):
    assert reached(denying(block=["private", "localhost"], **options), DNS, "11.0.0.2:80") == []


@pytest.mark.parametrize(
    ("promises", "options", "expected"),
    [
        ("", {"connect": "*:80"}, []),
        ("", {"connect": "*:53"}, [DNS]),
        ("", {"connect": "localhost:80"}, [DNS]),
        ("", {"connect": "*:80", "block": "*:25"}, [DNS]),
        ("net", {}, [DNS]),
    ],
    ids=str,
)
def test_narrowing_neither_adds_nor_takes_the_name_servers(tmp_path, promises, options, expected):
    base = denying(promises, **options)
    narrower = Policy(base, block="private")
    (tmp_path / "policy").write_bytes(narrower._text())
    for policy in base, narrower, Policy.load(tmp_path / "policy"):
        assert reached(policy, DNS) == expected


def test_unix_sockets(tmp_path):
    (tmp_path / "run").mkdir()
    names = [f"{tmp_path}/{name}" for name in ("open", "run/excepted", "one", "run/other")]
    for name in names:
        with socket.socket(socket.AF_UNIX) as sock:
            sock.bind(name)
    blocks = [f"unix:{tmp_path}/run", f"unix:{names[2]}", "unix:@bus"]
    policy = denying("unix", block=blocks, connect=f"unix:{names[1]}")
    assert_reaches(policy, [*names[:2], "unix:@buses"], [*names[2:], "unix:@bus"])
    assert reached(denying(block=blocks), *names, "unix:@buses") == []


def test_a_datagram_connect_is_refused_quietly_and_a_send_is_a_violation(kernel_log):
    with socket.socket(type=socket.SOCK_DGRAM) as sock, scope(denying("net", block="private")):
        with pytest.raises(OSError, match="Errno"):
            sock.connect(("127.0.0.1", 9))
        assert kernel_log.lines() == []
        with pytest.raises(PermissionError):
            sock.sendto(b"x", ("127.0.0.1", 9))


def test_an_ip_block_takes_other_protocols_from_net():
    with scope(denying("net", block="unix:@bus")):
        socket.socket(socket.AF_INET, socket.SOCK_DGRAM, socket.IPPROTO_UDPLITE).close()
    with scope(denying("net", block="*:25")), pytest.raises(PermissionError):
        socket.socket(socket.AF_INET, socket.SOCK_DGRAM, socket.IPPROTO_UDPLITE)


@pytest.mark.parametrize(
    ("promises", "options", "expected"),
    [
        ("", {"connect": "*:80"}, ["opened", "accepted"]),
        ("", {"connect": "*:80", "check_peers": True}, ["accepted"]),
        ("", {"connect": "*:9000-9005", "check_peers": True}, ["opened", "accepted"]),
        ("", {"check_peers": True}, ["accepted"]),
        ("net", {"block": "private"}, ["accepted"]),
    ],
    ids=str,
)
def test_earlier_connections(promises, options, expected):
    with (
        socket.create_server(("127.0.0.1", 9001)) as server,
        socket.create_connection(server.getsockname()) as opened,
        server.accept()[0] as accepted,
        scope(denying(promises, **options)),
    ):
        usable = []
        for name, sock in {"opened": opened, "accepted": accepted}.items():
            try:
                sock.send(b"x")
            except PermissionError:
                continue
            usable.append(name)
    assert usable == expected


def test_run_takes_block():
    source = "import socket; print(socket.socket().connect_ex(('127.0.0.1', 9)))"
    options = {"on_violation": "deny", "block": "private", "capture_output": True, "text": True}
    done = threadbox.run([sys.executable, "-SIc", source], "rpath net", **options)
    assert done.stdout == "1\n"
    assert any("a block rule refuses" in note for note in done.notes)
