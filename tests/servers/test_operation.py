# SPDX-License-Identifier: MIT
"""What an operator does with a server: other listeners, rotating its logs, and stopping it."""

import os
import signal
import socket
from contextlib import closing, contextmanager

import pytest

from support import run
from support.probe import SECRET
from support.process import HANG_SECONDS
from support.real_server import (
    FIVE_MEGABYTES,
    GUNICORN,
    UVICORN,
    distinct_refusals,
    refusals,
    running,
    wait_until,
)
from support.upstream import make_certificate
from support.web import Client

# Each reply shows that its request was held, by trying to read this file.
PROBE = f"Echo {SECRET}"
BODY = FIVE_MEGABYTES[:500_000]


@pytest.fixture
def directory(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    (tmp_path / "body").write_bytes(BODY)
    return tmp_path


def check_echo(directory, *target):
    curl = ["curl", "-fsS", "--noproxy", "*", "--data-binary", "@body", "-o", "reply", "-D", "-"]
    result = run([*curl, *target], cwd=directory)
    assert "holder: echo" in result.stdout.lower(), result
    assert (directory / "reply").read_bytes() == BODY


@contextmanager
def held_request(site):
    """Yields the worker's pid while a request, which has yet to read its body, waits in it."""
    worker = int(site.get("/").headers["Pid"])
    with closing(Client(site.port)) as client:
        client.request("POST", "/hold", headers={"Content-Length": 3})
        with open(site.directory / "fifo", "w"):
            yield worker
        client.send(b"tea")
        assert client.answer() == (200, "tea")
        assert client.headers["Holder"] == "Echo"


def test_a_client_may_come_through_a_unix_socket(directory, kernel_log):
    with running(f"{GUNICORN} --bind unix:socket bare_app:wsgi", directory):
        wait_until((directory / "socket").exists)
        check_echo(directory, "--unix-socket", "socket", "http://site/")
    assert refusals(kernel_log) == [PROBE]


@pytest.mark.parametrize(
    "server",
    [
        f"{GUNICORN} --certfile key --keyfile key bare_app:wsgi",
        f"{UVICORN} --ssl-certfile key bare_app:asgi",
    ],
    ids=["gunicorn", "uvicorn"],
)
def test_a_server_may_speak_tls(server, directory, kernel_log):
    make_certificate(directory / "key")
    with running(server, directory) as site:
        check_echo(directory, "--insecure", f"https://127.0.0.1:{site.port}/")
    assert refusals(kernel_log) == [PROBE]


@pytest.mark.parametrize(
    "server",
    [f"{UVICORN} --loop asyncio --http h11", f"{GUNICORN} -k asgi"],
    ids=["plain uvicorn", "gunicorn"],
)
def test_other_asgi_servers_are_held(server, directory, kernel_log):
    with running(f"{server} bare_app:asgi", directory) as site:
        check_echo(directory, f"http://127.0.0.1:{site.port}/")
    assert refusals(kernel_log) == [PROBE]


@pytest.mark.parametrize(
    "server",
    [f"{GUNICORN} with_ceiling:wsgi", f"{UVICORN} with_ceiling:asgi"],
    ids=["gunicorn", "uvicorn"],
)
def test_the_application_may_put_a_ceiling_over_its_worker(server, directory, kernel_log):
    with running(server, directory) as site:
        check_echo(directory, f"http://127.0.0.1:{site.port}/")
        site.process.terminate()
        assert site.process.wait(HANG_SECONDS) in (0, -signal.SIGTERM)
    assert refusals(kernel_log) == [PROBE]


def test_gunicorn_reopens_its_logs_and_stops_in_the_middle_of_a_request(directory, kernel_log):
    """Its sync worker handles signals on the thread that is in the request's sandbox."""
    log = directory / "access.log"
    with running(f"{GUNICORN} --access-logfile {log} bare_app:wsgi", directory) as site:
        with held_request(site) as worker:
            log.unlink()
            os.kill(worker, signal.SIGUSR1)
        wait_until(lambda: "POST /hold" in log.read_text())

        with held_request(site) as worker:
            site.process.terminate()
        assert site.process.wait(HANG_SECONDS) == 0
    assert distinct_refusals(kernel_log) == {PROBE}


def test_a_client_that_resets_its_connection_is_no_violation(directory, kernel_log):
    with running(f"{GUNICORN} bare_app:wsgi", directory) as site:
        with closing(Client(site.port)) as client:
            client.request("POST", "/hold", headers={"Content-Length": 3})
            with open(directory / "fifo", "w"):
                client.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, bytes([1, *[0] * 7]))
                client.close()
        assert site.get("/").status_code == 200
    assert distinct_refusals(kernel_log) == {PROBE}
