# SPDX-License-Identifier: MIT
"""Web sites with names and certificates, in namespaces from which no packet can leave."""

import contextlib
import ctypes
import datetime
import fcntl
import os
import socket
import ssl
import struct
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

LIBC = ctypes.CDLL(None, use_errno=True)
CLONE_NEWNS, CLONE_NEWUSER, CLONE_NEWNET = 0x20000, 0x10000000, 0x40000000
MS_BIND, MS_REC, MS_PRIVATE = 0x1000, 0x4000, 0x40000
SIOCSIFFLAGS, IFF_UP = 0x8914, 1

ADDRESS, SECOND_ADDRESS = "127.0.0.2", "127.0.0.3"
NAMES = ["index.test", "other.test", "files.index.test", "a.b.index.test", "notindex.test"]
HOSTS = f"""127.0.0.1 localhost
{ADDRESS} {" ".join(NAMES)} uncertified.test twice.test
{SECOND_ADDRESS} twice.test
"""
MEGABYTE = bytes(1 << 20)


def check(result):
    assert result == 0, os.strerror(ctypes.get_errno())


def mount(source, target, kind=None, flags=MS_BIND):
    check(LIBC.mount(os.fsencode(source), os.fsencode(target), kind, ctypes.c_ulong(flags), None))


def enter_namespaces():
    """Gives this process, which must have one thread, mounts and a loopback of its own."""
    uid, gid = os.geteuid(), os.getegid()
    check(LIBC.unshare(CLONE_NEWNS | CLONE_NEWNET | (CLONE_NEWUSER if uid else 0)))
    if uid:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{uid} {uid} 1")
        Path("/proc/self/gid_map").write_text(f"{gid} {gid} 1")
    mount("none", "/", flags=MS_REC | MS_PRIVATE)
    with socket.socket() as sock:
        fcntl.ioctl(sock, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def make_certificates(directory):
    """Writes ca.pem, and site.pem with its key."""
    keys = {name: ec.generate_private_key(ec.SECP256R1()) for name in ("ca", "site")}
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    names = x509.SubjectAlternativeName([x509.DNSName(name) for name in [*NAMES, "twice.test"]])
    for name, extension in ("ca", x509.BasicConstraints(True, None)), ("site", names):
        issuer, subject = (x509.Name.from_rfc4514_string(f"CN={each}") for each in ("ca", name))
        serial, key = x509.random_serial_number(), keys[name].public_key()
        builder = x509.CertificateBuilder(issuer, subject, key, serial, now - day, now + day)
        certificate = builder.add_extension(extension, False).sign(keys["ca"], hashes.SHA256())
        (directory / f"{name}.pem").write_bytes(
            certificate.public_bytes(serialization.Encoding.PEM)
        )
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    with open(directory / "site.pem", "ab") as file:
        file.write(keys["site"].private_bytes(*form, serialization.NoEncryption()))


class Handler(BaseHTTPRequestHandler):
    """Serves the site's pages, /zeros/MEGABYTES and /echo. Any other path gets "hello"."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        sites = self.server.sites
        sites.seen.append(f"{self.command} {self.headers['Host']}{self.path}")
        sites.addresses.append(self.server.server_address[0])
        left = int(self.headers.get("Content-Length", 0))
        while left and (part := self.rfile.read(min(left, len(MEGABYTE)))):
            left -= len(part)
        if self.headers["Upgrade"] or self.path == "/echo":
            self.wfile.write(b"HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\n\r\n")
            self.wfile.write(self.rfile.readline())
            self.close_connection = True
            return
        kind, page = sites.pages.get(self.path, ("text/plain", b"hello"))
        parts = [MEGABYTE] * int(self.path[7:]) if self.path.startswith("/zeros/") else [page]
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(sum(map(len, parts))))
        self.end_headers()
        self.wfile.writelines(parts)

    do_GET = do_POST = do_PUT = answer

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def finish_request(self, request, address):
        with contextlib.suppress(OSError):
            if self.tls:
                with self.tls.wrap_socket(request, server_side=True) as wrapped:
                    super().finish_request(wrapped, address)
            else:
                super().finish_request(request, address)


class Sites:
    """Every name is served on ports 80 and 8080, and with TLS on 443."""

    def __init__(self, directory):
        self.pages, self.seen, self.addresses = {}, [], []
        self.ca = directory / "ca.pem"
        for name, text in {"hosts": HOSTS, "host.conf": "multi on\n"}.items():
            (directory / name).write_text(text)
            mount(directory / name, f"/etc/{name}")
        make_certificates(directory)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(directory / "site.pem")
        for address in (ADDRESS, 80), (ADDRESS, 8080), (ADDRESS, 443), (SECOND_ADDRESS, 80):
            server = Server(address, Handler)
            server.sites, server.tls = self, tls if address[1] == 443 else None
            threading.Thread(target=server.serve_forever, daemon=True).start()
