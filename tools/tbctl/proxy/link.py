# SPDX-License-Identifier: MIT
"""Talks to tbctl: proxy.c reads the messages, and answers.c answers the questions."""

from __future__ import annotations

import ipaddress
import os
import socket
import threading
from typing import NoReturn

MESSAGES, QUESTIONS, BUNDLE, TRUSTED = 3, 4, 5, 7
MESSAGE_SIZE = 4000
DISTINCT_MAX = 100

_said: set[str] = set()
_asking = threading.Lock()


def _send(kind: bytes, text: str = "") -> None:
    os.write(MESSAGES, kind + os.fsencode(text)[:MESSAGE_SIZE])


def _unless_said(text: str) -> str:
    if text in _said or len(_said) > DISTINCT_MAX:
        return ""
    _said.add(text)
    return text if len(_said) <= DISTINCT_MAX else "the proxy's further messages are left out"


def fail(text: str) -> NoReturn:
    """Ends the proxy at once, so that no handler of exceptions can carry on."""
    try:
        _send(b"f", text)
    finally:
        os._exit(1)


def note(text: str) -> None:
    _send(b"n", _unless_said(text))


def count_refusal(text: str) -> None:
    _send(b"v", _unless_said(text))


def wait_for_listener() -> socket.socket:
    """Tells tbctl that the proxy is ready, and returns the socket that the command will call."""
    _send(b"r")
    with socket.socket(fileno=os.dup(MESSAGES)) as messages:
        [listener] = socket.recv_fds(messages, 1, 1)[1]
    return socket.socket(fileno=listener)


def _ask(kind: bytes, subject: str) -> str | None:
    try:
        with _asking:
            os.write(QUESTIONS, kind + os.fsencode(subject))
            answer = os.read(QUESTIONS, MESSAGE_SIZE)
    except OSError:
        answer = b""
    if not answer:
        fail("the proxy can no longer ask tbctl about the policy")
    return None if answer == b"n" else os.fsdecode(answer[1:])


def command_can_change(path: str) -> bool:
    return _ask(b"w", os.path.abspath(path)) is not None


def has_block_rules() -> bool:
    return _ask(b"b", "") is not None


def blocked_by(host: str, port: int) -> str | None:
    """Returns the block rule that covers a numeric address, if there is one."""
    address = ipaddress.ip_address(host.partition("%")[0])
    return _ask(b"b", f"[{address}]:{port}" if address.version == 6 else f"{address}:{port}")
