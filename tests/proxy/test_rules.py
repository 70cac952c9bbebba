# SPDX-License-Identifier: MIT
"""What the proxy lets through. Each run tries many requests, because the proxy is slow to start."""

import json

import pytest

from support.sites import ADDRESS, SECOND_ADDRESS

HELLO = "200 hello"
WEBSOCKET = "Connection: upgrade\r\nUpgrade: websocket\r\n"


def request(line, host, headers=""):
    return f"{line} HTTP/1.1\r\nHost: {host}\r\n{headers}\r\n"


def plain(host, path="/", method="GET", named=None, headers=""):
    return {"send": request(f"{method} http://{host}{path}", named or host, headers)}


def secure(host, path="/", method="GET", named=None, headers="", **changes):
    send = request(f"{method} {path}", named or host, headers)
    return {"tunnel": f"{host}:443", "tls": True, "sni": host, "send": send, **changes}


@pytest.fixture
def check(user, shelf):
    """Makes each request of (request, start of its outcome), and returns the run's result."""

    def check(flags, *cases, user=user):
        requests = json.dumps([case for case, _ in cases])
        client = "python3", "-IS", shelf / "client.py", requests
        result = user.run("tbctl", "run", "-p", "rpath", "--on-violation", "deny", *flags, *client)
        assert result.returncode == 0, result.stderr
        outcomes = zip(cases, json.loads(result.stdout), strict=True)
        wrong = [(case, got) for (case, wanted), got in outcomes if not got.startswith(wanted)]
        assert not wrong, result.stderr
        return result

    return check


def refusal(text):
    return f"403 tbctl: the proxy refused {text}"


def test_a_domain_opens_only_its_own_names_and_ports(check, sites):
    result = check(
        ["--domain", "Index.Test.", "--domain", "*.index.test:443,8000-8080"],
        (secure("index.test"), HELLO),
        (plain("index.test"), HELLO),
        (plain("INDEX.test."), HELLO),
        (secure("a.b.index.test"), HELLO),
        (plain("files.index.test:8080"), HELLO),
        (secure("other.test"), refusal("a connection to other.test: add --domain other.test")),
        (plain("other.test"), refusal("a connection to other.test")),
        (plain("index.test:8080"), refusal("a connection to index.test:8080: add --domain index")),
        (plain("files.index.test"), "403"),
        (secure("notindex.test"), "403"),
        (plain(ADDRESS, named="index.test"), "403"),
        (plain("index.test@other.test", named="index.test"), "40"),
        (plain("mitm.it"), "403"),
    )
    assert sites.seen == [
        "GET index.test/",
        "GET index.test/",
        "GET INDEX.test/",
        "GET a.b.index.test/",
        "GET files.index.test:8080/",
    ]
    assert result.stderr.count("add --domain other.test") == 1


def test_a_second_name_on_the_same_address_is_refused(check, sites):
    inside = {"tunnel": "index.test:80"}
    result = check(
        ["--domain", "index.test", "--domain", ADDRESS],
        (secure("index.test", sni="other.test"), "closed"),
        (secure("index.test", sni=None), "closed"),
        (secure(ADDRESS, sni="other.test"), "closed"),
        (plain("index.test", named="other.test"), "403"),
        (plain("index.test", named="index.test:8080"), "403"),
        (plain("index.test", headers="Host: other.test\r\n"), "40"),
        ({"send": "GET http://index.test/ HTTP/1.0\r\n\r\n"}, "403"),
        ({**inside, "send": request("GET /", "other.test")}, "403"),
        ({**inside, "send": request("GET http://other.test/", "index.test")}, "403"),
        ({**inside, "send": "\r\n" + request("GET /", "other.test")}, "closed"),
        ({**inside, "send": "SSH-2.0-client\r\n"}, "closed"),
        ({**inside, "send": request("GET /inside", "index.test")}, HELLO),
        (secure(ADDRESS, sni=None), HELLO),
        (plain("index.test", "/h2c", headers="Upgrade: h2c\r\n"), HELLO),
        (plain("index.test", "/echo"), "closed"),
        ({**plain("index.test", "/ws", headers=WEBSOCKET), "then": "ping\n"}, "101 ping"),
    )
    paths = ["index.test/inside", f"{ADDRESS}/", "index.test/h2c", "index.test/echo"]
    assert sites.seen == [f"GET {path}" for path in [*paths, "index.test/ws"]]
    assert "TLS to index.test whose server name is other.test" in result.stderr
    assert "neither TLS nor HTTP: use --connect" in result.stderr


ALLOWED_PATHS = ["/simple/", "/simple/a?b=/../c", "/%73imple/a", "/simple/@a%2fb", "/simple/a..b"]
REFUSED_PATHS = [
    *["/", "/simple", "/Simple/a", "//simple/a", "/simple%2fa", "/x?/simple/", "/one/more"],
    *[f"/simple/{up}/x" for up in ("..", "%2e%2e", ".%2E", "%252e%252e", "..;a", "..%20")],
    *[f"/simple/{up}/x" for up in ("%c0%ae%c0%ae", "%u002e%u002e", "%ef%bc%8e%ef%bc%8e")],
    *["/simple/..", "/simple/..%2fx", "/simple/..\\x", "/simple/a%5c..%5c..%5cx", "/simple/..#"],
    *["/simple/..%00", "/x/../simple/a", "/simple/\xff"],
]


@pytest.mark.parametrize("client", [secure, plain])
def test_an_http_rule_judges_the_method_and_the_path(check, sites, client):
    cure = "POST index.test/simple/a: add --http 'POST index.test/simple/a'"
    check(
        ["--http", "GET index.test/simple/*", "--http", "PUT,POST index.test/one"],
        *[(client("index.test", path), HELLO) for path in ALLOWED_PATHS],
        (client("index.test", "/one", "POST"), HELLO),
        (client("index.test", "/simple/a?token=secret", "POST"), refusal(cure)),
        (client("index.test", "/simple/a", "get"), "403"),
        (client("index.test", "/one/more", "POST"), "403"),
        *[(client("index.test", path), "40") for path in REFUSED_PATHS],
        (client("index.test", "/simple/", named="other.test"), "403"),
        (client("index.test", "/simple/", headers=WEBSOCKET), refusal("a WebSocket")),
        (client("index.test", "/simple/", headers="X-HTTP-Method-Override: PUT\r\n"), "403"),
    )
    allowed = [f"GET index.test{path}" for path in ALLOWED_PATHS]
    assert sites.seen == [*allowed, "POST index.test/one"]


def test_an_http_rule_narrows_only_its_hosts_but_on_every_port(check, sites):
    check(
        ["--domain", "*.index.test:*", "--http", "GET files.index.test/simple/*"],
        (secure("a.b.index.test", "/x", "POST"), HELLO),
        (plain("files.index.test:8080", "/simple/"), HELLO),
        (plain("files.index.test:8080", "/x"), "403"),
        (secure("files.index.test", "/x"), "403"),
        (secure("files.index.test", "/simple/", sni="a.b.index.test"), "closed"),
        (secure("files.index.test", send="not HTTP\r\n\r\n"), "400"),
        (secure("files.index.test", send="PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"), "40"),
        (secure("files.index.test", "other.test:443", "CONNECT"), "400"),
        (secure("index.test"), "403"),
    )
    assert sites.seen == ["POST a.b.index.test/x", "GET files.index.test:8080/simple/"]


def test_the_real_servers_certificate_is_verified(check, sites, with_variables):
    flags = ["--http", "GET index.test/*", "--http", "GET uncertified.test/*"]
    check(flags, (secure("uncertified.test"), "502"))
    result = check(flags, (secure("index.test"), "502"), user=with_variables(SSL_CERT_FILE=""))
    assert "name it in tbctl's SSL_CERT_FILE" in result.stderr
    assert sites.seen == []


@pytest.mark.parametrize("network", [[], ["--private-network"]])
def test_block_private_holds_for_the_proxy(check, sites, network):
    cure = f"a connection to index.test, which is at {ADDRESS}: narrow or drop --block private"
    check(
        [*network, "--block", "private", "--domain", "index.test", "--domain", "[::ffff:7f00:2]"],
        (secure("index.test"), refusal(cure)),
        (plain("index.test"), refusal(cure)),
        (plain("[::ffff:7f00:2]"), "403"),
    )
    assert sites.seen == []


@pytest.mark.parametrize("blocked", [ADDRESS, SECOND_ADDRESS])
def test_block_is_judged_on_the_address_that_is_called(check, sites, blocked):
    check(["--block", blocked, "--domain", "twice.test"], (plain("twice.test"), HELLO))
    assert sites.addresses == [ADDRESS if blocked == SECOND_ADDRESS else SECOND_ADDRESS]


def test_the_commands_text_stays_text(check):
    hostile = plain("index.test", named="\x1b[2J\x9b<b>%s")
    result = check(
        ["--http", "GET index.test/a"],
        (hostile, refusal("a request to index.test whose Host is \\x1b[2J\\udc9b<b>%s")),
        (plain("index.test", "/'$(id)"), refusal("GET index.test/'$(id): add --http 'GET ind")),
        *[(plain(f"host{number}.test"), "403") for number in range(150)],
    )
    assert result.stderr.replace("\n", "").isprintable()
    assert "add --http 'GET index.test/'\"'\"'$(id)'" in result.stderr
    assert result.stderr.count("the proxy refused") == 100
    assert "further messages are left out" in result.stderr


def test_complain_mode_only_reports(check):
    result = check(["--complain", "--domain", "index.test"], (secure("other.test"), HELLO))
    assert "would refuse a connection to other.test: add --domain other.test" in result.stderr
