# SPDX-License-Identifier: MIT
"""Echoes a request's body with no framework, so that its servers start quickly."""

import os
from pathlib import Path

import threadbox
from support.probe import holder


def wait_for_test(path):
    """A request for /hold keeps its thread until the test has opened and closed the FIFO."""
    if path == "/hold":
        Path("fifo").read_text()


def echo(environ, start_response):
    wait_for_test(environ["PATH_INFO"])
    body = environ["wsgi.input"].read()
    start_response("200 OK", [("Holder", str(holder())), ("Pid", str(os.getpid()))])
    return [body]


async def async_echo(scope, receive, send):
    if scope["type"] != "http":
        return
    body, message = bytearray(), {"more_body": True}
    while message.get("more_body"):
        message = await receive()
        body += message.get("body", b"")
    headers = [(b"holder", str(holder()).encode()), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": bytes(body)})


wsgi = threadbox.wsgi(echo, "", "Echo", read=["fifo"])
asgi = threadbox.asgi(async_echo, "", "Echo")
