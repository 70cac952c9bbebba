# SPDX-License-Identifier: MIT
"""The server's CPU time for one HTTP request to an async FastAPI route that returns a constant."""

import socket
from typing import Any

import uvicorn
from fastapi import FastAPI

from .web import measure_servers, verdict_on_writing


def serve(style: str, listener: socket.socket, file: str) -> None:
    async def hello() -> str:
        return "hello"

    async def write() -> str:
        return verdict_on_writing(file)

    # The bare server does not import it, and so pays nothing for it.
    if style != "bare":
        import threadbox

    app = FastAPI()
    for route in (hello, write):
        handler = threadbox.confine("rpath")(route) if style == "confine" else route
        app.get(f"/{route.__name__}")(handler)
    served: Any = threadbox.asgi(app, "rpath") if style == "middleware" else app
    # A line of log for each request would make the sandbox's share look smaller.
    config = uvicorn.Config(served, loop="uvloop", http="httptools", log_level="error")
    uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    measure_servers(serve)
