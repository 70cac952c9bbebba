# SPDX-License-Identifier: MIT
"""Real servers on their usual ports, which the guest keeps to itself."""

import http.server
import os
import shutil
import socketserver
import ssl
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

import certifi
import pytest

from libraries.web import BODY, HOST
from support import ROOT, serve
from support.limited import NOBODY


@contextmanager
def replaced(path, text):
    """Changes a file of the guest's for a while."""
    before = Path(path).read_text()
    Path(path).write_text(text)
    try:
        yield
    finally:
        Path(path).write_text(before)


def extended(path, text):
    return replaced(path, f"{Path(path).read_text()}\n{text}\n")


@pytest.fixture(scope="module", autouse=True)
def system(tmp_path_factory):
    """Users and hosts come from files alone, whichever NSS modules the host has."""
    with (
        replaced("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n"),
        replaced("/etc/hosts", f"::1 localhost\n127.0.0.1 localhost {HOST}\n"),
        pytest.MonkeyPatch.context() as patch,
    ):
        # matplotlib would otherwise index the fonts again in each new home.
        patch.setenv("MPLCONFIGDIR", str(tmp_path_factory.mktemp("matplotlib")))
        yield


@pytest.fixture(scope="module")
def keys():
    """A directory with ca.pem, and with server.pem and server.key, which that CA signed."""
    with tempfile.TemporaryDirectory() as directory:
        for arguments in (
            "-subj /CN=CA -addext keyUsage=keyCertSign -out ca.pem -keyout ca.key",
            f"-subj /CN={HOST} -addext subjectAltName=DNS:{HOST} -addext basicConstraints=CA:FALSE"
            " -CA ca.pem -CAkey ca.key -out server.pem -keyout server.key",
        ):
            command = f"openssl req -x509 -newkey ec -pkeyopt group:P-256 -nodes {arguments}"
            subprocess.run(command.split(), cwd=directory, check=True, capture_output=True)
        yield Path(directory)


class Api(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.headers.get("Authorization", "").encode() if self.path == "/me" else BODY
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture(scope="module")
def https(keys):
    """The CA joins the system's bundle and certifi's, so that clients can keep their defaults."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(keys / "server.pem", keys / "server.key")
    authority = (keys / "ca.pem").read_text()
    with (
        extended("/etc/ssl/certs/ca-certificates.crt", authority),
        extended(certifi.where(), authority),
        socketserver.TCPServer(("127.0.0.1", 443), Api) as server,
    ):
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield
        server.shutdown()


@pytest.fixture
def own_ca(keys, site):
    shutil.copy(keys / "ca.pem", site)


@pytest.fixture(scope="module")
def postgresql(keys):
    """As Debian sets it up: TLS and a password on loopback, and the peer's name on the socket."""
    programs = next(ROOT.glob("build/tests/postgresql/usr/lib/postgresql/*/bin"), None)
    assert programs, "PostgreSQL is not unpacked: use `make test-libraries`"
    sockets = Path("/run/postgresql")
    sockets.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        Path(home, "password").write_text("sesame")
        copies = [shutil.copy(keys / name, home) for name in ("server.pem", "server.key")]
        for path in (sockets, home, *copies):
            os.chown(path, NOBODY, NOBODY)
        who = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "cwd": home}
        setup = "-D data -U root --pwfile password --auth-host scram-sha-256 --auth-local peer -N"
        subprocess.run([programs / "initdb", *setup.split()], check=True, **who)
        settings = "-c ssl=on -c ssl_cert_file=../server.pem -c ssl_key_file=../server.key"
        control = [programs / "pg_ctl", "-D", "data", "-t", "300"]
        subprocess.run([*control, "-o", f"{settings} -c jit=off -F", "start"], check=True, **who)
        yield
        subprocess.run([*control, "-m", "immediate", "stop"], check=True, **who)


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    # Debian's redis-server is a link to this file, and its package would start a service.
    program = tmp_path_factory.mktemp("redis") / "redis-server"
    program.symlink_to("/usr/bin/redis-check-rdb")
    Path("/run/redis").mkdir(exist_ok=True)
    argv = [program, "--bind", "127.0.0.1", "--unixsocket", "/run/redis/redis.sock", "--save", ""]
    with serve(argv, 6379, cwd=program.parent):
        yield


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The application's directory, which is also the working directory and the user's home."""
    for name in ("uploads", "out", "data", "templates"):
        (tmp_path / name).mkdir()
    (tmp_path / ".env").write_text("KEY=secret\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path
