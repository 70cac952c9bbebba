# SPDX-License-Identifier: MIT
"""@trusted, and the handlers of logs and signals that count as trusted."""

import asyncio
import contextlib
import logging
import logging.handlers
import socket
import threading

import pytest

import threadbox
from support import run_python
from support.probe import async_holder, holder
from threadbox import ThreadboxError, confine, trusted

box = confine("", "box")
scoped = threadbox.scope("", on_violation="deny")
SCOPES = pytest.mark.module_only("scopes")
SANDBOXES = [
    pytest.param(box, id="confine"),
    pytest.param(lambda function: box(confine("net")(function)), id="nested"),
    pytest.param(scoped, id="scope", marks=SCOPES),
    pytest.param(lambda function: box(scoped(function)), id="scope in confine", marks=SCOPES),
    pytest.param(threadbox.sandbox_function("", on_violation="deny"), id="function"),
]


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_a_trusted_function_has_its_makers_rights_and_its_caller_does_not(sandbox):
    @trusted
    def audit(line, *, fail=False):
        if fail:
            raise KeyError(line)
        return line, holder()

    @trusted
    def lines():
        yield holder()

    @sandbox
    def work():
        with pytest.raises(KeyError):
            audit("a", fail=True)
        return audit("b"), list(lines()), holder() is not None

    assert work() == (("b", None), [None], True)


def test_under_confine_it_stays_on_its_callers_thread():
    assert box(trusted(threading.get_ident))() == threading.get_ident()


def test_a_trusted_coroutine_and_its_tasks_are_unconfined(run):
    async def later():
        await asyncio.sleep(0)
        return holder()

    @trusted
    async def audit():
        return await later(), await asyncio.create_task(later())

    async def work():
        return await audit(), await later()

    assert run(box(work)()) == ((None, None), "box")


@SCOPES
def test_a_trusted_coroutine_cannot_leave_a_scope(run):
    audit = trusted(async_holder)

    async def work():
        await audit()

    with pytest.raises(ThreadboxError, match="use confine instead"):
        run(scoped(work)())


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_it_cannot_be_made_inside_a_sandbox(sandbox):
    with pytest.raises(ThreadboxError, match="holder cannot be made trusted inside a sandbox"):
        sandbox(trusted)(holder)


def test_it_works_after_a_fork_but_not_in_a_child_that_inherited_a_sandbox():
    done = run_python("""
        import os, threadbox
        peek = threadbox.trusted(lambda: bool(open("/etc/passwd").read()))

        def in_child(function):
            if pid := os.fork():
                os.waitpid(pid, 0)
                return
            try:
                print(function())
            except threadbox.ThreadboxError as error:
                print(error)
            os._exit(0)

        print(threadbox.sandbox_function("")(peek)())
        in_child(threadbox.sandbox_function("")(peek))
        threadbox.confine("proc")(in_child)(peek)
        if threadbox.backend() == "lsm":
            threadbox.restrict_process("rpath")
            print(threadbox.scope("")(peek)())
        else:
            threadbox.restrict_process("rpath threading")
            print(threadbox.confine("")(peek)())
    """)
    parent, child, inherited, under_ceiling = done.stdout.splitlines()
    assert (parent, child, under_ceiling) == ("True",) * 3, done.stderr
    assert "whole process has inherited a sandbox" in inherited


@pytest.fixture
def logger():
    logger = logging.Logger("application")
    yield logger
    for handler in logger.handlers:
        handler.close()


def test_a_log_rotates_from_a_call_and_from_its_threads(logger, tmp_path):
    handler = logging.handlers.RotatingFileHandler(tmp_path / "log", maxBytes=200, backupCount=20)
    logger.addHandler(handler)

    def write():
        for number in range(20):
            logger.warning("request %02d %s", number, "x" * 30)

    @box
    def work():
        write()
        thread = threading.Thread(target=write)
        thread.start()
        thread.join()

    work()
    assert sum(len(file.read_text().splitlines()) for file in tmp_path.iterdir()) == 40


def test_syslog_needs_no_promise(logger):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.settimeout(300)
        logger.addHandler(logging.handlers.SysLogHandler(server.getsockname()))
        box(logger.warning)("hello")
        assert b"hello" in server.recv(100)


def test_a_record_is_formatted_in_the_sandbox(logger, tmp_path):
    class Lazy:
        def __str__(self):
            return str(holder())

    file = logging.FileHandler(tmp_path / "log")
    file.setFormatter(logging.Formatter("%(message)s %(user)s"))
    buffer = logging.handlers.MemoryHandler(10, target=file)
    logger.addHandler(buffer)
    box(logger.warning)("%s", Lazy(), extra={"user": Lazy()})
    buffer.flush()
    file.close()
    assert (tmp_path / "log").read_text() == "box box\n"


def test_a_handler_that_was_made_in_a_sandbox_is_not_trusted(logger, tmp_path):
    logger.addHandler(box(lambda: logging.FileHandler(tmp_path / "planted", delay=True))())
    for log in (box(logger.warning), logger.warning):
        # From Python 3.15 the handler reports the error itself.
        with contextlib.suppress(PermissionError):
            log("hello")
    assert not list(tmp_path.iterdir())


def test_a_signals_handler_has_the_rights_of_the_code_that_installed_it():
    done = run_python("""
        import signal, threadbox
        def show(*_):
            print(getattr(threadbox.current(), "name", None))

        signal.signal(signal.SIGUSR1, show)
        box = threadbox.confine("", "box")
        box(signal.raise_signal)(signal.SIGUSR1)

        earlier = box(signal.signal)(signal.SIGUSR1, lambda *_: show())
        signal.raise_signal(signal.SIGUSR1)
        box(signal.signal)(signal.SIGUSR1, earlier)
        box(signal.raise_signal)(signal.SIGUSR1)
        print(earlier is show is signal.getsignal(signal.SIGUSR1))
    """)
    assert done.stdout.split() == ["None", "box", "None", "True"], done.stderr
