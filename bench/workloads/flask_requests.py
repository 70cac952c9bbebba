# SPDX-License-Identifier: MIT
"""The server's CPU time for one HTTP request to a Flask handler that does next to nothing."""

import functools
import logging
import multiprocessing
import os
import socket
import tempfile
from collections.abc import Callable

from flask import Flask
from werkzeug.serving import make_server

from .measure import ARGUMENTS, cpu_clock, is_refused, prove, report_costs

Handler = Callable[[], str]


def confined(style: str, handler: Handler) -> Handler:
    if style == "bare":
        return handler
    # Here, so that the bare server pays nothing for it.
    import threadbox

    name = handler.__name__
    if style == "scope":
        return threadbox.scope("rpath", name, on_violation="deny")(handler)
    if style == "function":
        return threadbox.sandbox_function("rpath", name, on_violation="deny")(handler)

    @functools.wraps(handler)
    def declaring() -> str:
        threadbox.permissions("net rpath", name, on_violation="deny")
        return handler()

    return declaring


def serve(style: str, listener: socket.socket, file: str) -> None:
    def hello() -> str:
        return "hello"

    def write() -> str:
        return "refused" if is_refused(file, os.O_WRONLY) else "allowed"

    app = Flask(__name__)
    for handler in (hello, write):
        app.get(f"/{handler.__name__}")(confined(style, handler))
    # A line of log for each request would make the sandbox's share look smaller.
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    make_server("127.0.0.1", 0, app, threaded=True, fd=listener.fileno()).serve_forever()


def expect(listener: socket.socket, path: str, body: str) -> None:
    with socket.create_connection(listener.getsockname(), timeout=120) as client:
        client.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        client.shutdown(socket.SHUT_WR)
        reply = b"".join(iter(lambda: client.recv(4096), b""))
    prove(reply.endswith(body.encode()), f"{path} answers {body}: {reply!r}")


def main() -> None:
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


if __name__ == "__main__":
    main()
