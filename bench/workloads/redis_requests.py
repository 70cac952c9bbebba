# SPDX-License-Identifier: MIT
"""Redis's CPU time for a SET and a GET, bare and under tbctl run."""

import functools
import os
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from .measure import cpu_clock, prove, report_costs

# Debian's redis-server is a link to this file, and its package would start a service.
REDIS = "/usr/bin/redis-check-rdb"


def ask(client: socket.socket, command: bytes) -> bytes:
    client.sendall(command + b"\r\n")
    return client.recv(8192)


def set_and_get(client: socket.socket) -> None:
    replies = ask(client, b"SET key value"), ask(client, b"GET key")
    prove(replies == (b"+OK\r\n", b"$5\r\nvalue\r\n"), "Redis keeps a value")


def free_port() -> int:
    """A fixed port could belong to another server, when this runs outside the guest."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def connect(port: int, server: subprocess.Popen[bytes]) -> socket.socket:
    while True:
        try:
            return socket.create_connection(("127.0.0.1", port), timeout=120)
        except ConnectionRefusedError:
            prove(server.poll() is None, "Redis starts")
            time.sleep(0.05)


@contextmanager
def running(name: str) -> Iterator[socket.socket]:
    port = free_port()
    with tempfile.TemporaryDirectory() as home:
        os.symlink(REDIS, f"{home}/redis-server")
        command = [f"{home}/redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        if name == "tbctl":
            policy = ["-p", "rpath net threading", "--on-violation", "deny"]
            command = ["tbctl", "run", *policy, "--", *command]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, cwd=home, stdout=quiet, stderr=quiet) as server:
            try:
                with connect(port, server) as client:
                    yield client
            finally:
                server.terminate()


def main() -> None:
    works, clocks = {}, {}
    with ExitStack() as servers:
        for name in ("bare", "tbctl"):
            client = servers.enter_context(running(name))
            saved = ask(client, b"SAVE") == b"+OK\r\n"
            prove(saved == (name == "bare"), f"only the bare server can write a file ({name})")
            (pid,) = re.findall(rb"process_id:(\d+)", ask(client, b"INFO server"))
            works[name] = functools.partial(set_and_get, client)
            clocks[name] = cpu_clock(int(pid))
        report_costs(works, size=10, batches=150, clocks=clocks)


if __name__ == "__main__":
    main()
