# SPDX-License-Identifier: MIT
"""Runs mitmproxy's core with our addon and no other.

mitmdump would read ~/.mitmproxy, write its CA's key to a file, serve pages of its own, and let a
request through after an addon has failed.
"""

import asyncio
import errno
import os
import socket
import sys
from typing import Any

from mitmproxy import ctx
from mitmproxy.addons.proxyserver import Proxyserver
from mitmproxy.options import Options
from mitmproxy.proxy.layers.http import HTTPMode
from mitmproxy.proxy.mode_specs import ProxyMode
from mitmproxy.proxy.server import LiveConnectionHandler

import link
import trust
from addon import Addon, HangUp, Http, printable
from rules import Rules

OPTIONS = {
    # No server is called, and no name is looked up, before the rules have allowed it.
    "connection_strategy": "lazy",
    # Over HTTP/2, mitmproxy would take in a body faster than a slow reader takes it out.
    "http2": False,
    # A WebSocket is passed on as bytes, if it is allowed at all.
    "websocket": False,
    "rawtcp": True,
    "validate_inbound_headers": True,
    "ssl_insecure": False,
}


class Connection(LiveConnectionHandler):
    def __init__(self, addon: Addon, reader: Any, writer: Any) -> None:
        super().__init__(reader, writer, ctx.options, ProxyMode.parse("regular"))
        self.addon = addon
        self.layer: Any = Http(self.layer.context, HTTPMode.regular)

    async def handle_hook(self, hook: Any) -> None:
        """A hook that raises never completes, so mitmproxy takes that request no further."""
        try:
            method = getattr(self.addon, hook.name, None)
            if method and (pending := method(*hook.args())):
                await pending
        except Exception as error:
            self.hang_up(error)
            raise asyncio.CancelledError from error

    def log(self, message: str, level: int = 0, exc_info: Any = None) -> None:
        """mitmproxy only logs an exception in a layer, and would leave the client waiting."""
        if exc_info:
            self.hang_up(sys.exc_info()[1] if exc_info is True else exc_info[1])

    def hang_up(self, error: BaseException | None) -> None:
        if not isinstance(error, HangUp):
            link.note(f"the proxy failed, and closed a connection: {printable(repr(error))}")
        if self.client in self.transports:
            self.close_connection(self.client)


def check_connect(event: str, arguments: tuple[Any, ...]) -> None:
    """Judges the address of each connect(), since a name may resolve differently each time."""
    if event == "socket.connect" and (rule := link.blocked_by(*arguments[1][:2])):
        raise PermissionError(errno.EACCES, f"--block {rule} covers {arguments[1][0]}")


async def accept(addon: Addon, listener: socket.socket) -> None:
    async def handle(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await Connection(addon, reader, writer).handle_client()

    server = await asyncio.start_server(handle, sock=listener, backlog=socket.SOMAXCONN)
    await server.serve_forever()


def serve(texts: list[str], complains: bool) -> None:
    rules, tls, trusted = Rules(texts), trust.RunTls(), trust.trusted_certificates()
    ctx.options = options = Options()
    Proxyserver().load(options)
    tls.load(options)
    options.update(**OPTIONS, **trust.verification_options(trusted))
    with open(link.BUNDLE, "wb") as bundle:
        bundle.write(tls.make_authority() + trusted if rules.requests else b"")
    addon = Addon(rules, tls, complains)
    if addon.has_block_rules and not complains:
        sys.addaudithook(check_connect)
    os.chdir("/")
    listener = link.wait_for_listener()
    # Nobody reads the log from here on, so it must not grow.
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        os.dup2(nowhere.fileno(), 2)
    asyncio.run(accept(addon, listener))
