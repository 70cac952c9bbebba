# SPDX-License-Identifier: MIT
"""uvloop, which calls protocols from C, and looks names up on the threads of libuv's pool."""

import functools
import inspect
import ipaddress
import os
import socket
from contextlib import suppress
from types import ModuleType
from typing import Any

from .._work.confinement import CARRIED, OUTSIDE, awaited_as, bound, current_confinement, run_within
from .loops import follow_loop, follow_watcher
from .wrapping import Function, is_replaced, replacing

# The methods whose first argument makes a protocol.
OPENERS = (
    *("create_connection", "create_server", "create_datagram_endpoint"),
    *("create_unix_connection", "create_unix_server", "connect_accepted_socket"),
    *("connect_read_pipe", "connect_write_pipe", "subprocess_exec", "subprocess_shell"),
)
PROTOCOL_METHODS = (
    *("connection_made", "connection_lost", "pause_writing", "resume_writing"),
    *("data_received", "eof_received", "get_buffer", "buffer_updated"),
    *("datagram_received", "error_received"),
    *("pipe_data_received", "pipe_connection_lost", "process_exited"),
)

# The processes in which libuv's pool is known to run.
_has_pool: set[int] = set()


def follow(uvloop: ModuleType) -> None:
    follow_loop(uvloop.Loop, timer="call_later")
    for name in ("add_reader", "add_writer", "add_signal_handler"):
        follow_watcher(uvloop.Loop, name)
    for name in OPENERS:
        _follow_opener(uvloop.Loop, name)
    _follow_lookups(uvloop.Loop)
    for name, attempt in FIRST_ATTEMPTS.items():
        _follow_receiver(uvloop.Loop, name, attempt)


def _accept(sock: socket.socket) -> tuple[socket.socket, Any]:
    connection, address = sock.accept()
    connection.setblocking(False)
    return connection, address


FIRST_ATTEMPTS: dict[str, Function] = {
    "sock_recv": lambda sock, n: sock.recv(n),
    "sock_recv_into": lambda sock, buf: sock.recv_into(buf),
    "sock_accept": _accept,
}


def _follow_receiver(loop_class: type, name: str, attempt: Function) -> None:
    """uvloop receives outside the caller's step, so the kernel is asked once inside it."""
    original = getattr(loop_class, name)

    @replacing(loop_class, name)
    async def receive(loop: Any, *args: Any, **kwargs: Any) -> Any:
        if current_confinement():
            with suppress(BlockingIOError, InterruptedError):
                return attempt(*args, **kwargs)
        return await original(loop, *args, **kwargs)


def _follow_lookups(loop_class: Any) -> None:
    """Confined code looks names up as it does under asyncio: in a job, which is confined too."""
    getaddrinfo, getnameinfo = loop_class.getaddrinfo, loop_class.getnameinfo

    @replacing(loop_class, "getaddrinfo")
    async def look_up_host(loop: Any, host: Any, port: Any, **options: Any) -> Any:
        if not current_confinement():
            return await getaddrinfo(loop, host, port, **options)
        lookup = functools.partial(socket.getaddrinfo, host, port, **options)
        return lookup() if _is_address(host) else await loop.run_in_executor(None, lookup)

    @replacing(loop_class, "getnameinfo")
    async def look_up_address(loop: Any, sockaddr: Any, flags: int = 0) -> Any:
        if not current_confinement():
            return await getnameinfo(loop, sockaddr, flags)
        return await loop.run_in_executor(None, socket.getnameinfo, sockaddr, flags)


def _follow_opener(loop_class: type, name: str) -> None:
    original = getattr(loop_class, name)
    takes_host = name in ("create_connection", "create_server")

    @replacing(loop_class, name)
    async def open_transport(loop: Any, protocol_factory: Any, *args: Any, **kwargs: Any) -> Any:
        if current_confinement():
            protocol_factory = bound(functools.partial(_make_protocol, protocol_factory))
            await _start_pool(loop)
            if takes_host:
                await _try_lookups(loop, args[0] if args else kwargs.get("host"))
            for address in (kwargs.get("local_addr"), kwargs.get("remote_addr")):
                await _try_lookups(loop, address[0] if isinstance(address, tuple) else None)
        return await original(loop, protocol_factory, *args, **kwargs)


async def _start_pool(loop: Any) -> None:
    """libuv starts its pool at the first lookup, and the threads must not inherit a sandbox."""
    if os.getpid() not in _has_pool:
        numeric = socket.NI_NUMERICHOST | socket.NI_NUMERICSERV
        await awaited_as(OUTSIDE, loop.getnameinfo(("127.0.0.1", 0), numeric))
        _has_pool.add(os.getpid())


async def _try_lookups(loop: Any, hosts: Any) -> None:
    """uvloop is about to look these up unconfined, so a confined lookup has to succeed first."""
    for host in [hosts] if isinstance(hosts, str | bytes) else hosts or ():
        if host and not _is_address(host):
            await loop.getaddrinfo(host, None)


def _is_address(host: str | bytes | None) -> bool:
    with suppress(ValueError):
        return host is None or bool(ipaddress.ip_address(os.fsdecode(host)))
    return False


def _make_protocol(factory: Function) -> Any:
    protocol = factory()
    for name in PROTOCOL_METHODS:
        # A class that is written in C cannot be changed, and runs no application's code itself.
        if inspect.isfunction(inspect.getattr_static(type(protocol), name, None)):
            _follow_callback(type(protocol), name)
    return protocol


def _follow_callback(protocol_class: type, name: str) -> None:
    """uvloop calls a protocol in the context in which its transport was opened."""
    if is_replaced(protocol_class, name):
        return
    original = getattr(protocol_class, name)

    @replacing(protocol_class, name)
    def callback(*args: Any, **kwargs: Any) -> Any:
        return run_within(CARRIED.get(), original, *args, **kwargs)
