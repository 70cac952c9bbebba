# SPDX-License-Identifier: MIT
"""`net` alone resolves names and verifies TLS, against servers of the test's own."""

import http.server
import shutil
import socket
import socketserver
import ssl
import struct
import subprocess
import threading
from contextlib import contextmanager

import pytest

RESOLVER = "127.0.0.53"
TYPE_A = 1


class Resolver(socketserver.BaseRequestHandler):
    """Says that every name is 127.0.0.1."""

    def handle(self):
        query, sock = self.request
        question = query[12 : query.index(0, 12) + 5]
        answer = b""
        if struct.unpack("!HH", question[-4:])[0] == TYPE_A:
            answer = struct.pack("!HHHIH", 0xC00C, TYPE_A, 1, 0, 4) + socket.inet_aton("127.0.0.1")
        header = query[:2] + struct.pack("!5H", 0x8180, 1, bool(answer), 0, 0)
        sock.sendto(header + question + answer, self.client_address)


class Greeter(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", "5")
        self.end_headers()
        self.wfile.write(b"hello")


@contextmanager
def running(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture(autouse=True)
def etc(app, tmp_path):
    """Gives the application an /etc of its own, where resolv.conf is a symlink."""
    etc = tmp_path / "etc"
    (etc / "ssl/certs").mkdir(parents=True)
    shutil.copy("/etc/ld.so.cache", etc)
    (etc / "nsswitch.conf").write_text("hosts: files dns\n")
    (etc / "host.conf").write_text("multi on\n")
    (etc / "hosts").write_text("127.0.0.9 listed.test\n")
    (tmp_path / "stub.conf").write_text(f"nameserver {RESOLVER}\n")
    (etc / "resolv.conf").symlink_to(tmp_path / "stub.conf")
    app.launcher = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc && exec "$@"', etc]
    with running(socketserver.UDPServer((RESOLVER, 53), Resolver)):
        yield etc


@pytest.fixture
def port(etc, tmp_path):
    """That of an HTTPS server for service.test, which the application's /etc trusts."""
    certificate, key = etc / "ssl/certs/ca-certificates.crt", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=service.test"
    extension = ["-addext", "subjectAltName=DNS:service.test"]
    subprocess.run([*command.split(), *extension, "-out", certificate, "-keyout", key], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    # HTTPServer would look its own name up.
    server = socketserver.TCPServer(("127.0.0.1", 0), Greeter)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    with running(server):
        yield server.server_address[1]


def test_resolving_names(app):
    setup = "import socket, encodings.idna"
    body = """
        socket.getaddrinfo("service.test", 80, flags=socket.AI_ADDRCONFIG)
        return [socket.getaddrinfo(name, 80)[0][4][0] for name in ("service.test", "listed.test")]
    """
    result = app.call("net", setup, body)
    assert (result.stdout, result.log) == ("['127.0.0.1', '127.0.0.9']\n", []), result
    assert app.call("net", setup, body, baseline=False).killed


def test_tls_trusts_the_systems_certificates(app, port):
    body = f"return urlopen('https://service.test:{port}').read()"
    result = app.call("net", "from urllib.request import urlopen", body)
    assert (result.stdout, result.log) == ("b'hello'\n", []), result


def test_a_host_name_rule_resolves_and_verifies(app, port):
    body = f"return urlopen('https://service.test:{port}').read()"
    setup = "from urllib.request import urlopen"
    result = app.call("", setup, body, connect=f"service.test:{port}")
    assert (result.stdout, result.log) == ("b'hello'\n", []), result


def test_a_tls_context_is_killed_without_the_baseline(app, port):
    result = app.call("net", "import ssl", "ssl.create_default_context()", baseline=False)
    assert result.killed, result
    assert "ssl" in result.log[0]


def test_requests_imported_late(app, port):
    body = f"""
        import requests
        bundle = "/etc/ssl/certs/ca-certificates.crt"
        return requests.get("https://service.test:{port}", verify=bundle).text
    """
    result = app.call("net", "", body)
    assert (result.stdout, result.log) == ("hello\n", []), result
