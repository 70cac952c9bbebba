# SPDX-License-Identifier: MIT
"""On the compat backend: what goes along with a call to its worker, and what comes back."""

import asyncio
import contextvars
import sqlite3
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import greenlet
import pytest
import uvloop
from werkzeug.test import create_environ
from werkzeug.wrappers import Response

import threadbox
from support import run_python
from support.probe import can_read, holder
from threadbox import UnavailableError, confine, sandbox_function, trusted

box = confine("", "box")
variable = contextvars.ContextVar("variable", default=None)
either_loop = pytest.mark.parametrize("loop", [asyncio.new_event_loop, uvloop.new_event_loop])


def on_new_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def test_a_call_runs_on_a_warm_thread_and_gets_its_arguments():
    @box
    def work(first, *, function):
        return first, function, holder(), threading.get_native_id()

    *seen, thread = work(1, function=2)
    assert seen == [1, 2, "box"]
    assert threading.get_native_id() != thread == work(1, function=2)[-1]
    assert holder() is None


@pytest.mark.parametrize("start", [on_new_thread, lambda main: contextvars.Context().run(main)])
def test_context_variables_and_their_tokens_go_both_ways(start):
    def main():
        variable.set("caller")
        assert box(variable.get)() == "caller"
        token = box(variable.set)("worker")
        assert variable.get() == "worker"
        box(trusted(variable.reset))(token)
        assert (variable.get(), box(variable.get)()) == ("caller", "caller")

    start(main)


def test_the_callers_exception_and_thread_object_go_along():
    try:
        raise KeyError("handled")
    except KeyError as error:
        assert box(sys.exc_info)()[1] is error
    assert box(sys.exc_info)()[1] is None
    assert box(threading.current_thread)() is threading.current_thread()
    assert box(lambda: threading.Thread().daemon)() is False


def test_a_trusted_function_runs_on_the_callers_thread():
    assert box(confine("net")(trusted(threading.get_ident)))() == threading.get_ident()


def test_calls_nest_to_and_fro_without_new_threads():
    threads = set()

    @box
    def inside(depth):
        threads.add(threading.get_ident())
        return holder(), *outside(depth)

    @trusted
    def outside(depth):
        return holder(), *(inside(depth - 1) if depth else ())

    assert inside(49) == ("box", None) * 50
    assert len(threads) == 1


@either_loop
def test_a_coroutine_has_its_loop_and_task_even_in_debug_mode(loop):
    async def lines():
        yield holder()

    @box
    async def work():
        await asyncio.sleep(0.001)
        assert await asyncio.create_task(anext(lines())) == "box"
        return asyncio.get_running_loop(), asyncio.current_task(), sys.get_asyncgen_hooks()

    async def main():
        own = asyncio.get_running_loop(), asyncio.current_task(), sys.get_asyncgen_hooks()
        assert await work() == own

    with asyncio.Runner(debug=True, loop_factory=loop) as runner:
        runner.run(main())


def test_a_greenlet_within_a_coroutine_goes_on_at_the_next_step():
    """This is how SQLAlchemy runs plain code inside a coroutine."""

    @box
    async def work():
        driver = greenlet.getcurrent()
        inner = greenlet.greenlet(lambda: holder(driver.switch()))
        inner.gr_context = driver.gr_context
        inner.switch()
        await asyncio.sleep(0)
        return inner.switch()

    assert asyncio.run(work()) == "box"


def test_a_response_keeps_its_worker_even_when_the_baseline_changes(tmp_path, monkeypatch):
    def app(*_):
        database = sqlite3.connect(":memory:")
        yield threading.get_native_id()
        database.close()
        yield threading.get_native_id()

    served = threadbox.wsgi(app, "")
    body = served({}, None)
    first = next(body)
    (tmp_path / "added.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    assert next(served({}, None)) != first
    assert next(body) == first


def test_a_body_of_one_part_is_closed_once_after_that_part_has_gone():
    seen = []

    class Body(list):
        def close(self):
            seen.append(holder())

    body = threadbox.wsgi(lambda *_: Body([b"all"]), "")({}, None)
    assert (next(body), seen) == (b"all", [])
    assert (list(body), seen) == ([], ["wsgi"])
    body.close()
    assert seen == ["wsgi"]


def test_only_a_response_with_nothing_left_to_do_takes_a_single_step():
    def serve(response):
        return threadbox.wsgi(response, "")(create_environ(), lambda *_: None)

    seen, closing = [], Response("text")
    closing.call_on_close(lambda: seen.append(holder()))
    assert serve(Response("text")) == [b"text"]
    assert not isinstance(serve(Response(iter("text"))), list)
    body = serve(closing)
    assert (next(body), seen) == (b"text", [])
    body.close()
    assert seen == ["wsgi"]


def test_a_worker_that_narrows_its_sandbox_keeps_that_for_its_own_work_alone():
    reader = confine("rpath")
    nested = confine("rpath")(can_read)

    @reader
    def steps(narrows):
        yield can_read(), nested()
        if narrows:
            threadbox.permissions("threading", on_violation="deny")
        yield can_read(), nested()
        yield can_read(), nested()

    narrowing, other = steps(True), steps(False)
    turns = [next(each) for _ in range(3) for each in (narrowing, other)]
    free, held = (True, True), (False, False)
    assert turns == [free, free, held, free, held, free]
    assert list(steps(False)) == [free] * 3


def test_a_worker_has_the_sandbox_that_its_caller_has_been_given():
    peek = confine("rpath")(can_read)

    def narrow_between_calls():
        before = peek()
        threadbox.permissions("threading", on_violation="deny")
        return before, peek()

    assert on_new_thread(narrow_between_calls) == (True, False)
    assert on_new_thread(peek) is True
    assert sandbox_function("", on_violation="deny")(peek)() is False


def test_a_caller_that_may_not_start_threads_is_told_so():
    def call():
        threadbox.permissions("rpath")
        box(pytest.fail)()

    with pytest.raises(UnavailableError, match="promise threading"):
        on_new_thread(call)


def test_a_sandboxed_function_calls_another_without_a_promise():
    inner = sandbox_function("", "inner")(holder)
    assert sandbox_function("rpath", "outer")(lambda: (inner(), holder()))() == ("inner", None)
    assert box(sandbox_function("rpath", on_violation="deny")(can_read))() is False


@pytest.mark.parametrize("inherit", [False, True])
def test_a_sandboxed_function_passes_its_sandbox_to_a_thread_only_if_asked(inherit):
    use_thread = sandbox_function("threading", inherit=inherit)(on_new_thread)
    assert use_thread(can_read) is not inherit
    call_wider = sandbox_function("threading", inherit=inherit)(sandbox_function("rpath")(can_read))
    assert call_wider() is not inherit


def test_a_sandboxed_function_does_not_take_on_its_callers_loop():
    async def main():
        return sandbox_function("")(asyncio.run)(asyncio.sleep(0, "own loop"))

    assert asyncio.run(main()) == "own loop"


def test_a_spawned_process_is_confined():
    done = run_python("""
        import multiprocessing, threadbox
        spawned = multiprocessing.get_context("spawn").Process(
            target=exec, args=["import socket; socket.socket()"]
        )
        threadbox.confine("proc rpath")(spawned.start)()
        spawned.join()
    """)
    assert "PermissionError" in done.stderr


def test_a_scope_is_an_error_that_points_to_confine():
    with pytest.raises(UnavailableError, match="confine"), threadbox.scope(""):
        pytest.fail("the block ran")


def test_gevent_is_refused_at_start_up():
    done = run_python("""
        import gevent.monkey; gevent.monkey.patch_all()
        import threadbox; threadbox.wsgi(print, "")
    """)
    assert "cannot confine work under gevent: use threads" in done.stderr


def test_a_django_query_is_refused_rather_than_left_out_of_its_callers_transaction(tmp_path):
    done = run_python(
        """
        import django, django.conf, threadbox
        from django.db import connection, transaction
        database = {"ENGINE": "django.db.backends.sqlite3", "NAME": "db"}
        django.conf.settings.configure(DATABASES={"default": database})
        django.setup()
        execute = lambda query: connection.cursor().execute(query).fetchall()
        execute("create table orders (name)")
        box = threadbox.confine("", write=["."])

        def view(name):
            execute(f"insert into orders values ('{name}')")

        try:
            transaction.atomic(box(view))("outside")
        except threadbox.UnavailableError as error:
            print(error)
        box(transaction.atomic(view))("inside")
        compute = transaction.atomic(box(lambda: "no query"))
        print(compute(), execute("select * from orders"))
        """,
        cwd=tmp_path,
    )
    assert done.stderr == ""
    refusal, rest = done.stdout.splitlines()
    assert "put atomic() inside the function" in refusal
    assert rest == "no query [('inside',)]"
