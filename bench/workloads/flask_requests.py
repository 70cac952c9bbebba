# SPDX-License-Identifier: MIT
"""The server's CPU time for one HTTP request to a Flask handler that does next to nothing."""

import functools
import logging
import socket
from collections.abc import Callable
from typing import Any

from flask import Flask
from werkzeug.serving import make_server

from .web import measure_servers, verdict_on_writing

Handler = Callable[[], str]


def confined(style: str, handler: Handler) -> Handler:
    if style in ("bare", "middleware"):
        return handler
    # Here, so that the bare server pays nothing for it.
    import threadbox

    name = handler.__name__
    if style == "confine":
        return threadbox.confine("rpath", name)(handler)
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
        return verdict_on_writing(file)

    app = Flask(__name__)
    for handler in (hello, write):
        app.get(f"/{handler.__name__}")(confined(style, handler))
    served: Any = app
    if style == "middleware":
        import threadbox

        served = threadbox.wsgi(app, "rpath")
    # A line of log for each request would make the sandbox's share look smaller.
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    make_server("127.0.0.1", 0, served, threaded=True, fd=listener.fileno()).serve_forever()


if __name__ == "__main__":
    measure_servers(serve)
