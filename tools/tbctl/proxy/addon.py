# SPDX-License-Identifier: MIT
"""The mitmproxy addon, which puts each connection and request to the rules."""

import asyncio
import re
import socket
from collections.abc import Iterator
from typing import Any

from mitmproxy import http
from mitmproxy.net.http.url import parse_authority
from mitmproxy.net.tls import starts_like_tls_record
from mitmproxy.proxy import layers
from mitmproxy.proxy.layers.http import HTTPMode, HttpStream, RequestData
from mitmproxy.proxy.layers.tls import parse_client_hello

import link
from rules import Refusal, Rules, authority, canonical_host, is_address
from trust import RunTls

TEXT_LENGTH_MAX = 600
TLS_HEADER_SIZE = 5
OPENING_SIZE_MAX = 64 * 1024
SERVER_NAME_EXTENSION = 0
# Many frameworks let these headers replace the method or the path that a rule has judged.
OVERRIDES = [
    "x-http-method-override",
    "x-http-method",
    "x-method-override",
    "x-original-url",
    "x-rewrite-url",
]
SAME_NAME = "it has to name the host that the connection is for"


class HangUp(Exception):
    """Ends a connection on which no 403 can be sent."""


class Http(layers.HttpLayer):
    def event_to_child(self, child: Any, event: Any) -> Iterator[Any]:
        """Drops the body of a refused request, all of which mitmproxy would keep in memory."""
        is_body = isinstance(child, HttpStream) and isinstance(event, RequestData)
        if not (is_body and child.flow.metadata.get("refused")):
            yield from super().event_to_child(child, event)


def printable(text: str) -> str:
    """Keeps the command's text from acting on a terminal, or from ending a line of HTTP."""
    text = re.sub(r"[^ -~]", lambda found: ascii(found[0])[1:-1], text[: TEXT_LENGTH_MAX + 1])
    return text if len(text) <= TEXT_LENGTH_MAX else f"{text[:TEXT_LENGTH_MAX]}..."


def names_destination(text: str, host: str, port: int) -> bool:
    try:
        named_host, named_port = parse_authority(text, check=True)
    except ValueError:
        return False
    return canonical_host(named_host) == host and named_port in (None, port)


def wants_websocket(request: Any) -> bool:
    return bool(request.headers.get("upgrade", "").lower() == "websocket")


class Addon:
    def __init__(self, rules: Rules, tls: RunTls, complains: bool) -> None:
        self.rules = rules
        self.tls = tls
        self.complains = complains
        self.has_block_rules = link.has_block_rules()

    def report(self, refusal: Refusal) -> str:
        verb = "would refuse" if self.complains else "refused"
        text = f"the proxy {verb} {printable(refusal.what)}: {printable(refusal.cure)}"
        link.count_refusal(text)
        return text

    def refuse(self, flow: Any, refusal: Refusal) -> None:
        text = self.report(refusal)
        if self.complains:
            return
        headers = {"Content-Type": "text/plain", "X-Content-Type-Options": "nosniff"}
        body = "" if flow.request.method == "HEAD" else f"tbctl: {text}\n"
        flow.response = http.Response.make(403, body, headers)
        # Of a refused CONNECT, clients show only the status line.
        flow.response.reason = f"Forbidden (tbctl: {text})"
        flow.metadata["refused"] = True

    async def judge_addresses(self, host: str, port: int) -> Refusal | None:
        """This only gives the command a clear 403. server.py checks each real connect()."""
        loop = asyncio.get_running_loop()
        try:
            found = await loop.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except OSError:
            return None
        addresses = [str(each[4][0]) for each in found]
        blocks = [link.blocked_by(address, port) for address in addresses]
        if not all(blocks):
            return None
        what = f"a connection to {authority(host, port)}, which is at {addresses[0]}"
        return Refusal(what, f"narrow or drop --block {blocks[0]}")

    async def judge_destination(self, request: Any) -> Refusal | None:
        host = canonical_host(request.host)
        if not host:
            return Refusal(f"a connection to {request.host}", "that is not a host's name")
        # The name that is looked up has to be the very one that was judged.
        request.data.host = host
        refusal = self.rules.judge_destination(host, request.port)
        if refusal or not self.has_block_rules:
            return refusal
        return await self.judge_addresses(host, request.port)

    def judge_request(self, request: Any) -> Refusal | None:
        host, port = request.host, request.port
        what = f"a request to {authority(host, port)}"
        names = request.headers.get_all("host")
        if len(names) != 1:
            return Refusal(what, "it needs exactly one Host header")
        for name in [*names, *filter(None, [request.authority])]:
            if not names_destination(name, host, port):
                return Refusal(f"{what} whose Host is {name}", SAME_NAME)
        # A server may not know its name with a final dot, and answer as its default site.
        request.headers["host"] = re.sub(r"\.(?=:|\Z)", "", names[0])
        if not self.rules.narrows(host):
            return None
        for header in OVERRIDES:
            if header in request.headers:
                return Refusal(f"{what} with {header}", "--http judges only the request line")
        if wants_websocket(request):
            cure = "--http cannot judge its messages, so give that host only a --domain rule"
            return Refusal(f"a WebSocket to {authority(host, port)}", cure)
        method = request.data.method.decode("latin-1")
        return self.rules.judge_request(method, host, port, request.path)

    def judge_hello(self, hello: Any, host: str, port: int) -> Refusal | None:
        count = sum(kind == SERVER_NAME_EXTENSION for kind, _ in hello.extensions)
        if (count == 0 and is_address(host)) or (count == 1 and (hello.sni or "").lower() == host):
            return None
        what = f"TLS to {authority(host, port)} whose server name is {hello.sni or 'missing'}"
        return Refusal(what, SAME_NAME)

    async def http_connect(self, flow: Any) -> None:
        if refusal := await self.judge_destination(flow.request):
            self.refuse(flow, refusal)

    def next_layer(self, choice: Any) -> None:
        """Decides what a tunnel carries. mitmproxy passes nothing on until a layer is chosen."""
        context, opening = choice.context, choice.data_client()
        host, port = context.server.address
        is_tls = starts_like_tls_record(opening)
        try:
            hello = parse_client_hello(opening) if is_tls else None
        except ValueError:
            hello, is_tls = None, False
        if hello:
            refusal = self.judge_hello(hello, host, port)
        elif re.match(rb"[A-Za-z-]+ ", opening):
            choice.layer = Http(context, HTTPMode.transparent)
            return
        elif len(opening) < TLS_HEADER_SIZE or (
            len(opening) < OPENING_SIZE_MAX and (is_tls or opening.isalpha())
        ):
            return
        else:
            what = f"a tunnel to {authority(host, port)} that carries neither TLS nor HTTP"
            refusal = Refusal(what, "use --connect for other protocols")
        if refusal:
            self.report(refusal)
            if not self.complains:
                raise HangUp
        if refusal or not self.rules.narrows(host):
            choice.layer = layers.TCPLayer(context, ignore=True)
            return
        choice.layer = layers.ServerTLSLayer(context)
        choice.layer.child_layer = decrypted = layers.ClientTLSLayer(context)
        decrypted.child_layer = Http(context, HTTPMode.transparent)

    async def requestheaders(self, flow: Any) -> None:
        request = flow.request
        # mitmproxy has found the request malformed, and answers it with a 400.
        if flow.error:
            return
        if refusal := await self.judge_destination(request) or self.judge_request(request):
            self.refuse(flow, refusal)
        # After an upgrade to HTTP/2, later requests would pass unseen.
        if not wants_websocket(request):
            request.headers.pop("upgrade", None)
        request.stream = not flow.response

    def responseheaders(self, flow: Any) -> None:
        if flow.response.status_code == 101 and not wants_websocket(flow.request):
            raise HangUp
        flow.response.stream = True

    def tcp_message(self, flow: Any) -> None:
        """mitmproxy would keep all that a WebSocket has carried."""
        flow.messages.clear()

    def tls_start_client(self, data: Any) -> None:
        self.tls.tls_start_client(data)

    def tls_start_server(self, data: Any) -> None:
        data.conn.alpn_offers = [b"http/1.1"]
        self.tls.tls_start_server(data)

    def tls_failed_server(self, data: Any) -> None:
        place, error = authority(*data.conn.address), printable(str(data.conn.error))
        link.note(
            f"the proxy's TLS to {place} failed ({error}): if that server has a CA of its own, "
            "name it in tbctl's SSL_CERT_FILE"
        )

    def server_connect_error(self, data: Any) -> None:
        if data.client.connected:
            place, error = authority(*data.server.address), printable(str(data.server.error))
            link.note(f"the proxy cannot reach {place}: {error}")
