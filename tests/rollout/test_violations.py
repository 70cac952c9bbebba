# SPDX-License-Identifier: MIT
"""What a program is told of its violations."""

import asyncio
import contextlib
import contextvars
import inspect
import os
import socket
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import gevent
import pytest

import threadbox
from support import run_python
from support.probe import SECRET, can_read
from threadbox import confine, last_violation

SANDBOXES = [
    pytest.param(confine("", "Errors", inherit=False), id="confine"),
    pytest.param(threadbox.sandbox_function("", "Errors", on_violation="deny"), id="function"),
    pytest.param(
        threadbox.scope("", "Errors", on_violation="deny"),
        id="scope",
        marks=pytest.mark.module_only("scopes"),
    ),
]
ERRORS = [
    (PermissionError, "rpath", lambda: open(SECRET)),  # noqa: SIM115
    (PermissionError, "net", lambda: socket.socket().close()),
    (PermissionError, "proc", lambda: subprocess.run(["true"], check=False)),
    (socket.gaierror, "net", lambda: socket.getaddrinfo("localhost", 80)),
    (sqlite3.OperationalError, "wpath", lambda: sqlite3.connect("/tmp/threadbox-absent.db")),
    (RuntimeError, "threading", lambda: threading.Thread(target=int).start()),
]


def notes(error):
    return "\n".join(getattr(error.value, "__notes__", []))


def next_line():
    return inspect.currentframe().f_back.f_lineno + 1


@pytest.mark.parametrize("sandbox", SANDBOXES)
@pytest.mark.parametrize(("kind", "promise", "action"), ERRORS)
def test_an_exception_keeps_its_type_and_names_the_promise(sandbox, kind, promise, action):
    with pytest.raises(kind) as error:
        sandbox(action)()
    assert "the sandbox 'Errors' refused to" in notes(error)
    assert f"({promise} promise)" in notes(error)


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_a_swallowed_violation_is_known_to_the_caller_and_taints_no_later_call(sandbox):
    def check():
        assert last_violation() is None
        assert sandbox(lambda: os.system("true"))() != 0
        found = last_violation()
        assert (found.sandbox, found.promise, found.operation) == ("Errors", "proc", "fork")
        assert (found.target, found.cure, found.refused) == (None, "'proc'", True)
        with pytest.raises(ZeroDivisionError) as error:
            sandbox(lambda: 1 / 0)()
        assert notes(error) == ""
        assert last_violation() is found

    contextvars.Context().run(check)


@pytest.mark.module_only("scopes")
def test_a_block_can_ask_too():
    with threadbox.scope("", "Block", on_violation="deny"):
        assert not can_read()
    assert (last_violation().sandbox, last_violation().target) == ("Block", SECRET)


def test_each_cure_works(tmp_path):
    (tmp_path / "file").touch()
    with socket.create_server(("127.0.0.1", 0)) as server:
        for start, action in [
            ({}, (tmp_path / "file").read_text),
            ({}, (tmp_path / "new").mkdir),
            ({}, lambda: (tmp_path / "other").write_text("")),
            ({"connect": ["127.0.0.1:1"]}, lambda: socket.create_connection(server.getsockname())),
            ({"block": ["private"]}, lambda: socket.create_connection(server.getsockname())),
        ]:
            promises = "net" if "block" in start else ""
            with pytest.raises(PermissionError):
                confine(promises, **start)(action)()
            cure = eval(f"dict({last_violation().cure})")
            result = confine(promises, **start | cure)(action)()
            getattr(result, "close", bool)()


def test_the_cure_for_a_hidden_path_is_to_remove_the_rule(tmp_path):
    (tmp_path / "key").touch()
    assert not confine("rpath", hide=[tmp_path / "key"])(can_read)(tmp_path / "key")
    assert last_violation().cure == f"remove hide={[str(tmp_path / 'key')]!r}"


def test_a_swallowed_violation_is_logged_with_its_line(records):
    @confine("")
    def swallow():
        line = next_line() + 1
        with contextlib.suppress(sqlite3.Error):
            sqlite3.connect(SECRET).execute("select * from sqlite_master")
        return line

    line = swallow()
    assert {(record.pathname, record.lineno) for record in records()} == {(__file__, line)}
    assert {record.violation.target for record in records()} == {SECRET}


def test_a_flood_is_one_record_and_a_count(records):
    look = confine("", "Flood")(lambda times: [can_read() for _ in range(times)])
    for times in (1, 300, 1, 1):
        look(times)
    [record] = records()
    assert (record.levelname, record.violation.count) == ("WARNING", 303)


def test_a_flood_of_targets_is_bounded_and_hides_no_other_violation(records, tmp_path):
    files = [tmp_path / str(number) for number in range(400)]
    for file in files:
        file.touch()
    policy = threadbox.Policy("", "Targets")
    confine(policy)(lambda: [can_read(file) for file in files])()
    with pytest.raises(PermissionError):
        confine(policy)(lambda: socket.socket().close())()
    texts = [record.getMessage() for record in records()]
    assert len(texts) == 103
    assert "only counted" in texts[100]
    assert texts[101].startswith("144 violations came too fast")
    assert "(net promise)" in texts[102]


def test_a_path_and_a_name_stay_text(records, tmp_path):
    file = tmp_path / os.fsdecode(b"a\nERROR %s \x1b[0m \xff")
    file.touch()
    confine("", "100%s")(can_read)(file)
    [record] = records()
    assert record.getMessage().isprintable()
    assert (record.violation.sandbox, record.violation.target) == ("100%s", str(file))


def test_interleaved_tasks_keep_their_own_violations(tmp_path):
    @confine("")
    async def request(path):
        if path:
            await asyncio.gather(asyncio.to_thread(can_read, path))
        await asyncio.sleep(0.01)
        return getattr(last_violation(), "target", None)

    async def serve(paths):
        return await asyncio.gather(*map(request, paths))

    paths = [None if number % 2 else str(tmp_path / str(number)) for number in range(8)]
    for path in filter(None, paths):
        open(path, "w").close()
    assert asyncio.run(serve(paths)) == paths


@pytest.mark.module_only("gevent")
def test_greenlets_keep_their_own_violations():
    @confine("")
    def request(looks):
        if looks:
            can_read()
        gevent.sleep(0.01)
        return last_violation() is not None

    jobs = gevent.joinall([gevent.spawn(request, looks) for looks in (True, False)])
    assert sorted(job.value for job in jobs) == [False, True]


def test_a_pools_job_counts_for_the_call_that_submitted_it():
    @confine("")
    def call(pool):
        pool.submit(can_read).result()
        raise KeyError

    with ThreadPoolExecutor() as pool, pytest.raises(KeyError) as error:
        call(pool)
    assert SECRET in notes(error)


def test_an_inner_call_is_not_blamed_for_the_outer_one():
    @confine("", "Outer")
    def outer():
        can_read()
        with pytest.raises(ZeroDivisionError) as error:
            confine("", "Inner")(lambda: 1 / 0)()
        return notes(error)

    assert outer() == ""


def test_a_recursive_call_gains_its_note():
    @confine("")
    def parse(depth):
        if not depth:
            return open(SECRET)
        with pytest.raises(PermissionError) as error:
            parse(depth - 1)
        return notes(error)

    assert SECRET in parse(1)


def test_a_child_process_is_reported_to_its_parent(records):
    run = confine("proc", "Parent", complain=True)(subprocess.run)
    assert run(["cat", SECRET], capture_output=True).stdout.startswith(b"root:")
    [found] = [each.violation for each in records() if each.violation.target == SECRET]
    assert (found.sandbox, found.refused, found.filename) == ("Parent", False, None)


def test_a_programs_own_handler_for_sigurg_is_left_alone():
    done = run_python("""
        import signal
        seen = []
        signal.signal(signal.SIGURG, lambda *_: seen.append(1))
        import threadbox
        try:
            threadbox.confine("")(open)("/etc/passwd")
        except PermissionError:
            signal.raise_signal(signal.SIGURG)
            print(seen, threadbox.last_violation().lineno)
    """)
    assert done.stdout == "[1] 7\n", done


def test_a_descriptor_that_took_the_number_of_the_stacks_file_is_not_written_to(tmp_path):
    done = run_python(
        """
        import os, sys, threadbox
        look = threadbox.confine("")(lambda: os.system("true"))
        links = {n: os.path.realpath(f"/proc/self/fd/{n}") for n in os.listdir("/proc/self/fd")}
        [number] = [int(n) for n, link in links.items() if "memfd:" in link]
        os.dup2(os.open(sys.argv[1], os.O_RDWR | os.O_CREAT), number)
        look()
        print(threadbox.last_violation().promise, os.path.getsize(sys.argv[1]))
        """,
        tmp_path / "data",
    )
    assert done.stdout == "proc 0\n", done


def test_a_policy_shows_its_contents(tmp_path):
    odd = tmp_path / os.fsdecode(b'a "b" \\ \xff ${HOME}')
    odd.mkdir()
    policy = threadbox.Policy("proc", "Shown", read=[odd], connect=["127.0.0.1:80"], tmp=tmp_path)
    assert policy.promises == {"proc"}
    assert policy.rules == {"read": [str(odd)], "tmp": [str(tmp_path)], "connect": ["127.0.0.1:80"]}
    (tmp_path / "copy").write_text(policy.to_text())
    assert threadbox.Policy.load(tmp_path / "copy").rules == policy.rules
