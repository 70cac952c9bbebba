# SPDX-License-Identifier: MIT
"""Measures a web server's CPU time for one request, with one server for each style of sandbox."""

import functools
import multiprocessing
import os
import socket
import tempfile
from collections.abc import Callable

from .measure import ARGUMENTS, WALL, cpu_clock, is_refused, prove, report_costs

# It is given a style, a listening socket, and a file that /write tries to open.
Serve = Callable[[str, socket.socket, str], None]


def verdict_on_writing(file: str) -> str:
    return "refused" if is_refused(file, os.O_WRONLY) else "allowed"


def expect(listener: socket.socket, path: str, body: str) -> None:
    with socket.create_connection(listener.getsockname(), timeout=120) as client:
        request = f"GET {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
        client.sendall(request.encode())
        reply = b""
        # Werkzeug waits 10 ms for a client that has its answer to close, which would hide a cost.
        while not (WALL and reply.endswith(body.encode())) and (part := client.recv(4096)):
            reply += part
    prove(body.encode() in reply.partition(b"\r\n\r\n")[2], f"{path} answers {body}: {reply!r}")


def measure_servers(serve: Serve) -> None:
    works, clocks = {}, {}
    with tempfile.NamedTemporaryFile() as file:
        for style in ARGUMENTS:
            listener = socket.create_server(("127.0.0.1", 0))
            server = multiprocessing.get_context("fork").Process(
                target=serve, args=(style, listener, file.name), daemon=True
            )
            server.start()
            assert server.pid
            expect(listener, "/write", "allowed" if style == "bare" else "refused")
            works[style] = functools.partial(expect, listener, "/hello", "hello")
            clocks[style] = cpu_clock(server.pid)
        report_costs(works, size=10, batches=30, clocks=clocks)
