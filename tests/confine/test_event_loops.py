# SPDX-License-Identifier: MIT
"""Tasks, callbacks and connections, on asyncio's loop and on uvloop."""

import asyncio
import contextvars
import os
import re
import signal
import socket
import ssl
import subprocess
import weakref

import pytest

from support import run_python
from support.probe import async_holder, holder
from threadbox import confine

box = confine("", "box")


async def later():
    await asyncio.sleep(0.01)
    return holder()


async def in_group():
    async with asyncio.TaskGroup() as group:
        task = group.create_task(later())
    return task.result()


async def gathered():
    return (await asyncio.gather(later()))[0]


TASKS = {
    "gather": gathered,
    "wait_for": lambda: asyncio.wait_for(later(), 300),
    "group": in_group,
    "shield": lambda: asyncio.shield(later()),
    "constructor": lambda: asyncio.Task(later()),
    "own_context": lambda: asyncio.create_task(later(), context=contextvars.Context()),
    "empty_context": lambda: contextvars.Context().run(asyncio.create_task, later()),
    "to_thread": lambda: asyncio.to_thread(holder),
    "executor": lambda: asyncio.get_running_loop().run_in_executor(None, holder),
}


@pytest.mark.parametrize("start", TASKS.values(), ids=TASKS)
def test_a_task_is_confined_and_the_next_one_is_not(run, start):
    async def work():
        return await start()

    async def main():
        return await box(work)(), await work()

    assert run(main()) == ("box", None)


def test_a_task_stays_confined_after_its_maker_has_returned(run):
    async def main():
        task = box(asyncio.create_task)(later())
        return holder(), await later(), await task

    assert run(main()) == (None, None, "box")


def test_a_cancelled_task_cleans_up_confined(run):
    async def wait():
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            return holder()

    async def main():
        task = box(asyncio.create_task)(wait())
        await asyncio.sleep(0)
        task.cancel()
        return await task

    assert run(main()) == "box"


def on_done(loop, callback):
    future = loop.create_future()
    future.add_done_callback(callback)
    return lambda: future.set_result(None)


def on_ready(add, remove):
    def schedule(loop, callback):
        ends = socket.socketpair()
        ends[1].send(b"x")

        def once():
            getattr(loop, remove)(ends[0])
            for end in ends:
                end.close()
            callback()

        getattr(loop, add)(ends[0], once)

    return schedule


def on_signal(loop, callback):
    loop.add_signal_handler(sig=signal.SIGUSR1, callback=callback)
    return lambda: os.kill(os.getpid(), signal.SIGUSR1)


CALLBACKS = {
    "soon": lambda loop, callback: loop.call_soon(callback),
    "threadsafe": lambda loop, callback: loop.call_soon_threadsafe(callback),
    "context": lambda loop, callback: loop.call_soon(callback, context=contextvars.Context()),
    "later": lambda loop, callback: loop.call_later(0.01, callback),
    "keywords": lambda loop, callback: loop.call_later(delay=0.01, callback=callback),
    "at": lambda loop, callback: loop.call_at(loop.time(), callback),
    "done": on_done,
    "reader": on_ready("add_reader", "remove_reader"),
    "writer": on_ready("add_writer", "remove_writer"),
    "signal": on_signal,
}


@pytest.mark.parametrize("schedule", CALLBACKS.values(), ids=CALLBACKS)
def test_a_callback_is_confined(run, schedule):
    async def main():
        seen = asyncio.Queue()
        trigger = box(schedule)(asyncio.get_running_loop(), lambda *_: seen.put_nowait(holder()))
        if callable(trigger):
            trigger()
        return await seen.get(), holder()

    assert run(main()) == ("box", None)


def test_waking_another_task_does_not_confine_it(run):
    async def main():
        event = asyncio.Event()

        async def wait():
            await event.wait()
            return holder()

        task = asyncio.create_task(wait())
        await asyncio.sleep(0)
        box(event.set)()
        return await task

    assert run(main()) is None


def test_a_loop_that_runs_inside_a_call_is_confined(run):
    assert box(run)(gathered()) == "box"


def test_a_coroutine_that_is_sent_to_another_threads_loop_is_confined(run):
    async def main():
        loop = asyncio.get_running_loop()
        send = box(lambda: asyncio.run_coroutine_threadsafe(async_holder(), loop).result())
        return await asyncio.to_thread(send)

    assert run(main()) == "box"


class Server(asyncio.Protocol):
    """Greets each client, and records what it receives."""

    def __init__(self, received):
        self.received = received

    def connection_made(self, transport):
        transport.write(b"hello")

    def data_received(self, data):
        self.received.append(data)


async def start_server(received):
    loop = asyncio.get_running_loop()
    server = await loop.create_server(lambda: Server(received), "127.0.0.1", 0)
    return server, server.sockets[0].getsockname()[1]


def test_a_protocol_belongs_to_whoever_opened_its_connection(run):
    class Client(asyncio.Protocol):
        __slots__ = ("seen",)

        def __init__(self, seen):
            self.seen = seen

        def data_received(self, _):
            self.seen.set_result(holder())

    async def connect(port):
        loop = asyncio.get_running_loop()
        seen = loop.create_future()
        transport, _ = await loop.create_connection(lambda: Client(seen), "localhost", port)
        try:
            return await seen
        finally:
            transport.close()

    async def main():
        server, port = await start_server([])
        try:
            return await confine("net", "box")(connect)(port), await connect(port)
        finally:
            server.close()

    assert run(main()) == ("box", None)


def test_resuming_a_connection_does_not_pass_the_sandbox_to_its_next_request(run):
    async def main():
        loop = asyncio.get_running_loop()
        started = loop.create_future()

        class Requests(asyncio.Protocol):
            def data_received(self, _):
                started.set_result(loop.create_task(async_holder()))

        ours, theirs = socket.socketpair()
        with theirs:
            transport, _ = await loop.connect_accepted_socket(Requests, ours)
            transport.pause_reading()
            box(transport.resume_reading)()
            theirs.send(b"GET")
            task = await started
            transport.close()
        return await task

    assert run(main()) is None


def test_closing_a_connection_does_not_confine_its_protocol(run):
    async def main():
        loop = asyncio.get_running_loop()
        reconnecting = loop.create_future()

        class Client(asyncio.Protocol):
            def connection_lost(self, _):
                reconnecting.set_result(loop.create_task(async_holder()))

        ours, theirs = socket.socketpair()
        with theirs:
            transport, _ = await loop.connect_accepted_socket(Client, ours)
            box(transport.close)()
            return await (await reconnecting)

    assert run(main()) is None


def test_resuming_a_tls_connection_does_not_pass_the_sandbox_on(run, tmp_path):
    key = tmp_path / "key.pem"
    options = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    subprocess.check_call(["openssl", "req", *options.split(), "-keyout", key, "-out", key])
    serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    serving.load_cert_chain(key)

    async def main():
        loop = asyncio.get_running_loop()
        accepted, seen = loop.create_future(), loop.create_future()

        class Requests(asyncio.Protocol):
            def connection_made(self, transport):
                transport.pause_reading()
                accepted.set_result(transport)

            def data_received(self, _):
                seen.set_result(holder())

        server = await loop.create_server(Requests, "127.0.0.1", 0, ssl=serving)
        trusting = ssl.create_default_context(cafile=key)
        port = server.sockets[0].getsockname()[1]
        _, writer = await asyncio.open_connection("localhost", port, ssl=trusting)
        writer.write(b"GET")
        transport = await accepted
        await asyncio.sleep(0.1)
        box(transport.resume_reading)()
        try:
            return await seen
        finally:
            transport.abort()
            writer.transport.abort()
            server.close()

    assert run(main()) is None


@pytest.mark.module_only("pooled connections")
def test_receiving_from_a_socket_from_before_is_refused(run):
    @box
    async def receive(connection):
        return await asyncio.get_running_loop().sock_recv(connection, 10)

    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_connection(server.getsockname()) as client,
        server.accept()[0] as accepted,
    ):
        for end in (client, accepted):
            end.setblocking(False)
            end.send(b"hello")
        assert run(receive(accepted)) == b"hello"
        with pytest.raises(PermissionError):
            run(receive(client))


def test_a_wrapped_method_of_the_loop_is_still_a_method(run):
    async def main():
        method = asyncio.get_running_loop().call_soon
        return method.__name__, weakref.WeakMethod(method)() == method

    assert run(main()) == ("call_soon", True)


@pytest.mark.module_only("pooled connections")
def test_a_connection_from_before_is_judged_by_its_far_end(run):
    async def send(writer, data):
        writer.write(data)
        await writer.drain()

    async def main():
        received = []
        server, port = await start_server(received)
        _, writer = await asyncio.open_connection("127.0.0.1", port)
        await confine("", connect=[f"127.0.0.1:{port}"])(send)(writer, b"permitted")
        while not received:
            await asyncio.sleep(0.01)
        with pytest.raises(OSError):
            await confine("", connect=[f"127.0.0.1:{port + 1}"])(send)(writer, b"forged")
        await asyncio.sleep(0.1)
        server.close()
        return received

    assert run(main()) == [b"permitted"]


@pytest.mark.module_only("securityfs")
def test_uvloops_own_threads_are_never_confined_and_send_no_lookups_for_a_sandbox():
    done = run_python("""
        import asyncio, os, threadbox, uvloop

        @threadbox.confine("")
        async def leak():
            try:
                await asyncio.open_connection("secret.invalid", 80)
            except OSError:
                print("refused")

        async def main():
            await leak()
            await asyncio.sleep(0)
            print(os.getpid(), *open("/sys/kernel/security/threadbox/threads"), sep="\\n")

        uvloop.run(main())
    """)
    verdict, pid, *confined = done.stdout.splitlines()
    assert verdict == "refused", done.stderr
    assert [line for line in confined if re.search(rf"\b{pid}\b", line)] == []
    assert any("socket" in line for line in done.log)
