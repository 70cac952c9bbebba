# SPDX-License-Identifier: MIT
"""@sandbox_function on plain functions."""

import contextvars
import inspect
import signal
import threading
import traceback

import pytest

from support import run_python
from threadbox import ThreadboxError, current, sandbox_function, scope


def test_each_call_has_a_fresh_confined_thread():
    @sandbox_function("wpath")
    def where():
        return threading.get_native_id(), current()

    (first, sandbox), (second, _) = where(), where()
    assert len({first, second, threading.get_native_id()}) == 3
    assert (sandbox.promises, sandbox.name) == ({"wpath"}, where.__qualname__)
    assert current() is None


@pytest.mark.parametrize(("debug", "name"), [("Extract", "Extract"), (False, None)])
def test_names(debug, name):
    assert sandbox_function("", debug)(current)().name == name


def test_methods_arguments_and_context():
    user = contextvars.ContextVar("user")

    class Greeter:
        @sandbox_function("")
        def greet(self, word: str, *, function: str = ".") -> str:
            """Greets."""
            return f"{word} {user.get()}{function}"

        @sandbox_function("net")
        @classmethod
        def promises(cls):
            return cls, current().promises

    user.set("root")
    assert Greeter().greet("hello", function="!") == "hello root!"
    assert Greeter.promises() == (Greeter, {"net"})
    assert Greeter.greet.__doc__ == "Greets."
    assert list(inspect.signature(Greeter.greet).parameters) == ["self", "word", "function"]


@pytest.mark.parametrize("error", [KeyError("key"), SystemExit(3), StopIteration()])
def test_an_exception_arrives_with_its_traceback(error):
    @sandbox_function("")
    def fail():
        raise error

    with pytest.raises(type(error)) as raised:
        fail()
    assert raised.value is error
    assert traceback.extract_tb(error.__traceback__)[-1].name == "fail"


def test_threads_started_by_the_call_are_not_made_daemons():
    assert sandbox_function("threading")(lambda: threading.Thread().daemon)() is False


def test_ctrl_c_reaches_the_caller_of_a_stuck_call():
    result = run_python("""
        import os, signal, time, threadbox
        @threadbox.sandbox_function("")
        def stuck():
            os.kill(os.getpid(), signal.SIGINT)
            os.read(os.pipe()[0], 1)
        stuck()
    """)
    assert result.status == -signal.SIGINT
    assert result.stderr.endswith("KeyboardInterrupt\n")


def test_ctrl_c_stops_a_busy_call():
    result = run_python("""
        import os, signal, threading, threadbox
        stopped = threading.Event()
        @threadbox.sandbox_function("")
        def busy():
            try:
                os.kill(os.getpid(), signal.SIGINT)
                while True:
                    pass
            finally:
                stopped.set()
        try:
            busy()
        except KeyboardInterrupt:
            print(stopped.wait())
    """)
    assert result.stdout == "True\n"


@pytest.mark.parametrize("decorator", [sandbox_function, scope])
def test_forgetting_the_parentheses_is_an_error(decorator):
    with pytest.raises(ThreadboxError, match="needs its promises"):
        decorator(print)


def test_a_caller_without_threading_runs_it_in_place():
    @sandbox_function("rpath")
    def inner():
        return threading.get_native_id(), current().promises

    @sandbox_function("rpath wpath")
    def outer():
        return inner() == (threading.get_native_id(), {"rpath"}), current().promises

    assert outer() == (True, {"rpath", "wpath"})


def test_asking_for_more_than_the_caller_has_needs_threading():
    ran = []
    inner = sandbox_function("net")(lambda: ran.append(current().promises))
    with pytest.raises(ThreadboxError, match='cannot add "net"'):
        sandbox_function("rpath")(inner)()
    assert ran == []
    sandbox_function("threading")(inner)()
    assert ran == [{"net"}]


def test_a_thread_that_is_not_real_is_refused():
    result = run_python("""
        import threading, threadbox
        threading.Thread.start = lambda thread: thread.run()
        threading.Thread.join = lambda thread: None
        try:
            threadbox.sandbox_function("")(print)("ran")
        except threadbox.ThreadboxError as error:
            print("leave threading unpatched" in str(error), threadbox.current())
    """)
    assert result.stdout == "True None\n"


def test_a_finalizer_can_call_a_function_that_is_garbage_too():
    result = run_python("""
        import gc, threadbox
        class Owner:
            def __del__(self):
                print(*self.confined().promises)
        confined = threadbox.sandbox_function("net")(threadbox.current)
        owner = Owner()
        owner.confined, owner.cycle = confined, owner
        del confined, owner
        gc.collect()
    """)
    assert (result.status, result.stdout, result.stderr) == (0, "net\n", "")
