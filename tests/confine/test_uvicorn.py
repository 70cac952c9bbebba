# SPDX-License-Identifier: MIT
"""uvicorn starts a pipelined request from inside the response to the one before."""

import asyncio
import re
import socket

import pytest
import uvicorn

import threadbox
from support.probe import can_read, holder


@pytest.mark.parametrize("http", ["httptools", "h11"])
@pytest.mark.parametrize("peers", [{}, {"check_peers": False}], ids=["checked", "unchecked"])
def test_a_pipelined_request_has_only_its_own_sandbox(run, http, peers):
    async def app(scope, receive, send):
        await receive()
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": f"<{can_read()}>".encode()})

    confined = threadbox.asgi(app, "", routes={"/reader": "rpath"}, **peers)
    outside = []

    async def outer(scope, receive, send):
        outside.append(holder())
        await confined(scope, receive, send)

    async def main():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            server = uvicorn.Server(
                uvicorn.Config(outer, http=http, lifespan="off", log_config=None)
            )
            serving = asyncio.create_task(server.serve([listener]))
            reader, writer = await asyncio.open_connection(*listener.getsockname())
            writer.write(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
            writer.write(b"GET /reader HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n")
            replies = await reader.read()
            writer.close()
            server.should_exit = True
            await serving
        return re.findall(rb"<(\w+)>", replies)

    assert run(main()) == [b"False", b"True"]
    assert outside == [None, None]
