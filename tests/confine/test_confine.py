# SPDX-License-Identifier: MIT
"""What @confine decorates, its defaults, and its errors."""

import abc
import asyncio
import contextlib
import dataclasses
import functools
import gc
import inspect
import io
import itertools
import os
import pickle
import signal
import tempfile
import threading

import pytest
import trio

import threadbox
from support import KernelLog, run_python
from support.probe import SECRET, async_holder, can_read, holder
from threadbox import ArgumentError, Policy, PolicyError, UnavailableError, confine

box = confine("", "box")


@pytest.mark.module_only("thread-locals")
def test_a_call_runs_on_its_callers_thread_and_gets_its_arguments():
    local = threading.local()
    local.request = "job-1"

    @box
    def work(first, *, function):
        return first, function, local.request, holder()

    assert work(1, function=2) == (1, 2, "job-1", "box")


@pytest.mark.module_only("the kernel log")
def test_a_violation_is_refused_and_logged_under_the_functions_name():
    @confine("")
    def peek():
        open(SECRET).close()

    with KernelLog() as log:
        with pytest.raises(PermissionError):
            peek()
        assert ["peek" in line and SECRET in line for line in log.lines()] == [True]


def test_the_defaults_deny_and_are_inherited():
    sandbox = confine("rpath")(threadbox.current)()
    assert (sandbox.mode, sandbox.inherit) == ("deny", True)
    assert sandbox.promises == {"rpath", "threading"}


@pytest.mark.parametrize(
    ("policy", "mode"),
    [
        ({}, "deny"),
        ({"on_violation": "kill"}, "kill"),
        pytest.param({"complain": True}, "complain", marks=pytest.mark.module_only("complain")),
    ],
)
def test_a_policy_keeps_the_mode_that_it_names(policy, mode):
    assert confine(Policy("", **policy))(threadbox.current)().mode == mode


def test_nested_calls_intersect(tmp_path):
    shared, outer, inner = files = [tmp_path / name for name in ("shared", "outer", "inner")]
    for file in files:
        file.touch()

    @confine("net wpath", read=[shared, inner])
    def inside():
        return [can_read(file) for file in files], threadbox.current().promises

    @confine("", read=[shared, outer])
    def outside():
        return inside(), can_read(outer)

    assert outside() == (([True, False, False], {"threading"}), True)


def test_recursion_adds_no_layers():
    @box
    def descend(depth):
        return descend(depth - 1) if depth else threadbox.current().layers

    assert descend(100) == 1


def test_too_many_nested_policies_are_an_error_that_runs_nothing():
    ran = []
    nested = functools.partial(ran.append, True)
    for _ in range(100):
        nested = confine("")(nested)
    with pytest.raises(threadbox.ThreadboxError, match="too many different policies"):
        nested()
    assert not ran


@pytest.mark.module_only("scopes")
def test_the_building_blocks_work_inside_and_outside():
    scoped = threadbox.scope("", "scope", on_violation="deny")
    threaded = threadbox.sandbox_function("rpath", on_violation="deny")
    assert confine("rpath")(scoped(holder))() == "scope"
    assert scoped(confine("rpath")(can_read))() is False
    assert box(threaded(can_read))() is False


def test_an_interrupt_leaves_the_thread_unconfined():
    with pytest.raises(KeyboardInterrupt):
        box(signal.raise_signal)(signal.SIGINT)


def test_temporary_files_last_through_the_steps_of_one_call(run):
    @confine("", tmp=True)
    async def spool():
        with tempfile.NamedTemporaryFile() as file:
            await asyncio.sleep(0.05)
            return can_read(file.name), await asyncio.to_thread(can_read, file.name)

    assert run(spool()) == (True, True)


def test_a_sandbox_does_not_choose_the_temporary_directory_for_the_process(tmp_path):
    done = run_python(
        """
        import tempfile, threadbox
        print(threadbox.confine("", write=["."])(tempfile.gettempdir)())
        """,
        cwd=tmp_path,
        env={name: value for name, value in os.environ.items() if name != "TMPDIR"},
    )
    assert done.stdout == "/tmp\n", done.stderr


def test_each_kind_of_function_keeps_its_kind_and_is_confined_only_in_its_steps(run):
    @box
    def generator():
        yield holder()
        yield holder()

    @box
    async def coroutine():
        await asyncio.sleep(0)
        return holder()

    @box
    async def async_generator():
        await asyncio.sleep(0)
        yield holder()

    async def main():
        return await coroutine(), [(each, holder()) async for each in async_generator()]

    assert inspect.isgeneratorfunction(generator)
    assert inspect.iscoroutinefunction(coroutine)
    assert inspect.isasyncgenfunction(async_generator)
    assert [(each, holder()) for each in generator()] == [("box", None)] * 2
    assert run(main()) == ("box", [("box", None)])


def test_lazy_results_are_followed(run):
    @contextlib.contextmanager
    def managed():
        yield holder()

    def returns_a_coroutine():
        return async_holder()

    async def main():
        return await box(returns_a_coroutine)()

    assert list(box(lambda: (holder() for _ in "a"))()) == ["box"]
    assert list(box(lambda: map(holder, "a"))()) == ["box"]
    assert list(box(lambda: ((holder() for _ in "a"), 200))()[0]) == ["box"]
    assert run(main()) == "box"
    with box(managed)() as inside:
        assert (inside, holder()) == ("box", None)


@pytest.mark.parametrize(
    "wrap", [zip, enumerate, itertools.chain, lambda items: itertools.islice(items, 5)]
)
def test_a_returned_iterator_is_followed_to_its_cleanup(wrap):
    seen = []

    def items():
        try:
            seen.append(holder())
            yield
        finally:
            seen.append(holder())

    _, iterator = box(lambda: (None, wrap(items())))()
    next(iterator)
    del iterator
    assert seen == ["box", "box"]


def test_a_context_manager_is_confined_as_a_decorator_too():
    seen = []

    @box
    @contextlib.contextmanager
    def managed():
        seen.append(holder())
        yield

    managed()(lambda: seen.append(holder()))()
    assert seen == ["box", None]


def test_a_lazy_proxy_is_not_loaded_by_being_returned():
    class Proxy:
        @property
        def __class__(self):
            raise AssertionError("loaded")

    proxy = Proxy()
    assert box(lambda: proxy)() is proxy


def test_a_dropped_generator_cleans_up_confined():
    seen = []

    @box
    def generator(cycle):
        try:
            yield
        finally:
            seen.append(holder())

    cycle = []
    cycle.append(generator(cycle))
    next(cycle[0])
    del cycle
    gc.collect()
    assert seen == ["box"]


class Base(abc.ABC):
    def inherited(self):
        return holder()

    async def inherited_coroutine(self):
        await asyncio.sleep(0)
        return holder()

    @classmethod
    def made(cls):
        return cls.__name__, holder()

    @abc.abstractmethod
    def plain(self): ...


@box
@dataclasses.dataclass(unsafe_hash=True)
class Parser(Base):
    made_under: str | None = dataclasses.field(default_factory=holder)

    def plain(self):
        return holder()

    @staticmethod
    def static():
        return holder()

    @property
    def computed(self):
        return holder()

    @functools.cached_property
    def cached(self):
        return holder()

    @functools.lru_cache  # noqa: B019
    def remembered(self):
        return holder()

    @functools.singledispatchmethod
    def dispatched(self, _):
        return holder()

    partly = functools.partialmethod(holder)

    def __call__(self):
        yield holder()


def test_each_method_of_a_class_is_confined(run):
    parser = Parser()
    seen = [parser.made_under, parser.plain(), parser.inherited(), Parser.static()]
    seen += [parser.computed, parser.cached, parser.remembered(), parser.dispatched(1)]
    seen += [parser.partly(), *parser(), run(parser.inherited_coroutine())]
    assert seen == ["box"] * 11
    assert Parser.made() == ("Parser", "box")


def test_a_method_that_a_class_inherits_from_c_is_confined():
    class Payload:
        def __reduce__(self):
            return holder, ()

    @box
    class Loader(pickle.Unpickler):
        pass

    assert Loader(io.BytesIO(pickle.dumps(Payload()))).load() == "box"


def test_a_class_may_be_copied_after_it_is_confined():
    @dataclasses.dataclass(slots=True)
    @box
    class Slim(Base):
        def plain(self):
            return holder()

    assert (Slim().plain(), Slim().inherited()) == ("box", "box")


def test_a_class_stays_that_class_and_its_base_is_untouched():
    class Mixin(Base):
        def inherited(self):
            return "mixin"

    class Both(Parser, Mixin):
        pass

    assert type(pickle.loads(pickle.dumps(Parser()))) is Parser
    assert inspect.iscoroutinefunction(Parser.inherited_coroutine)
    assert Parser.remembered.cache_info().maxsize == 128
    assert Both().inherited() == "mixin"
    assert Base.made() == ("Base", None)


@pytest.mark.parametrize(
    ("mistake", "error", "cure"),
    [
        (lambda: confine("rpth"), PolicyError, "rpth"),
        (lambda: confine(holder), ArgumentError, "needs its promises"),
        (lambda: confine("", block=["privat e"]), PolicyError, "block"),
        (lambda: box(3), ArgumentError, "only a function or a class"),
        (lambda: box(pickle.Unpickler), ArgumentError, "decorate a function that uses it"),
        (box.__enter__, ArgumentError, r"use scope\(\)"),
    ],
)
def test_a_mistake_is_reported_at_once(mistake, error, cure):
    with pytest.raises(error, match=cure):
        mistake()


def test_a_loop_that_cannot_be_followed_is_refused():
    async def calls_a_plain_function():
        box(holder)()

    for main in (box(async_holder), calls_a_plain_function):
        with pytest.raises(UnavailableError, match="asyncio or uvloop"):
            trio.run(main)
    with pytest.raises(UnavailableError, match="no asyncio loop"):
        box(async_holder)().send(None)


@pytest.mark.module_only("no thread runs during shutdown")
def test_finalizers_run_confined_while_python_shuts_down():
    done = run_python("""
        import os, threadbox
        from threadbox._native import lib

        def report(write=os.write, can_start_thread=lib.threadbox_can_start_thread):
            write(1, b"free\\n" if can_start_thread() else b"confined\\n")

        box = threadbox.confine("", inherit=False)

        @box
        class Connection:
            def __del__(self, report=report):
                report()

        @box
        def lines(report=report):
            try:
                yield
            finally:
                report()

        os.connection, os.lines = Connection(), lines()
        connection, unfinished = Connection(), lines()
        next(os.lines), next(unfinished)
    """)
    assert (done.stdout.split(), done.stderr) == (["confined"] * 4, "")


@pytest.mark.module_only("scopes")
def test_a_program_that_never_confines_wraps_and_loads_nothing():
    done = run_python("""
        import sys, threading
        start = threading.Thread.start
        import threadbox
        threadbox.scope("")(int)()
        print(threading.Thread.start is start, "wrapt" in sys.modules)
        threadbox.confine("")
        print(threading.Thread.start is start, "multiprocessing" in sys.modules)
    """)
    assert done.stdout == "True False\nFalse False\n", done.stderr
