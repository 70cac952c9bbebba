# SPDX-License-Identifier: MIT
"""A client that sends exactly what it is told. It prints a line of JSON with the outcomes."""

import http.client
import json
import os
import socket
import ssl
import sys


def answer(sock, method="GET"):
    response = http.client.HTTPResponse(sock, method=method)
    response.begin()
    body = b"" if method == "CONNECT" and response.status == 200 else response.read()
    return f"{response.status} {body.decode()}".strip()


def attempt(send, tunnel=None, tls=False, sni=None, then=None):
    host, _, port = os.environ["https_proxy"].removeprefix("http://").partition(":")
    sock = socket.create_connection((host, int(port)))
    if tunnel:
        sock.sendall(f"CONNECT {tunnel} HTTP/1.1\r\n\r\n".encode())
        if (outcome := answer(sock, "CONNECT")) != "200":
            return outcome
    if tls:
        context = ssl.create_default_context()
        context.check_hostname = bool(sni)
        sock = context.wrap_socket(sock, server_hostname=sni)
    sock.sendall(send.encode("latin-1"))
    outcome = answer(sock)
    if then and outcome == "101":
        sock.sendall(then.encode())
        outcome += f" {sock.recv(100).decode()}"
    return outcome


def outcome_of(case):
    try:
        return attempt(**case)
    except ssl.SSLCertVerificationError:
        return "untrusted"
    except OSError:
        return "closed"


print(json.dumps([outcome_of(case) for case in json.loads(sys.argv[1])]))
