# SPDX-License-Identifier: MIT
"""Web servers on loopback, known by name, for an application under test to fetch from."""

import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

from support.kernel_log import HAS_MODULE
from support.process import run

HOSTS = {"permitted.test": "127.0.0.2", "private.test": "127.0.0.3"}


def host(name):
    """Only the guest's /etc/hosts may be edited, so elsewhere a server goes by its address."""
    return name if HAS_MODULE else HOSTS[name]


class Handler(BaseHTTPRequestHandler):
    """Answers with the server's name, or redirects to the URL that follows /to/."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.clients.append(self.client_address)
        is_redirect = self.path.startswith("/to/")
        self.send_response(302 if is_redirect else 200)
        if is_redirect:
            self.send_header("Location", unquote(self.path.removeprefix("/to/")))
        self.send_header("Content-Length", str(len(self.server.name)))
        self.end_headers()
        self.wfile.write(self.server.name.encode())


class Upstream(ThreadingHTTPServer):
    def __init__(self, name, certificate):
        super().__init__((HOSTS[name], 0), Handler)
        self.name = name
        # This holds the client's address for each request that has arrived.
        self.clients = []
        self.url = f"{'https' if certificate else 'http'}://{host(name)}:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)


@contextmanager
def upstream(name, certificate=None):
    with Upstream(name, certificate) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def names_in_hosts_file():
    if not HAS_MODULE:
        yield
        return
    hosts = Path("/etc/hosts")
    before = hosts.read_text()
    hosts.write_text(before + "".join(f"\n{address} {name}\n" for name, address in HOSTS.items()))
    try:
        yield
    finally:
        hosts.write_text(before)


def make_certificate(path):
    """Writes a key, and a certificate for both names that it has signed itself, to one file."""
    names = ",".join(f"DNS:{name},IP:{address}" for name, address in HOSTS.items())
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    files = ["-keyout", path, "-out", path]
    made = run([*request.split(), "-addext", f"subjectAltName={names}", *files])
    assert made.status == 0, made
