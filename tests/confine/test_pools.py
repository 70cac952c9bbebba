# SPDX-License-Identifier: MIT
"""Threads, processes, and the pools of each."""

import multiprocessing
import queue
import re
import subprocess
import sys
import threading
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing.pool import ThreadPool
from unittest import mock

import anyio
import pytest
from asgiref.sync import async_to_sync, sync_to_async

from support import run as run_program
from support import run_python
from support.probe import SECRET, async_holder, holder
from threadbox import confine

box = confine("", "box")


def test_a_thread_needs_no_promise_and_stays_confined_after_the_call():
    seen, go = queue.Queue(), threading.Event()

    class Worker(threading.Thread):
        def run(self):
            go.wait()
            threading.Timer(0, lambda: seen.put(holder())).start()

    box(Worker().start)()
    go.set()
    assert seen.get() == "box"


def test_without_inherit_a_thread_needs_the_promise_and_is_unconfined():
    seen = queue.Queue()

    def start():
        threading.Thread(target=lambda: seen.put(holder())).start()

    with pytest.raises(RuntimeError):
        confine("", inherit=False)(start)()
    confine("threading", inherit=False)(start)()
    assert seen.get() is None


def test_start_can_still_be_mocked():
    thread = threading.Thread()
    with mock.patch.object(threading.Thread, "start", autospec=True) as start:
        thread.start()
    start.assert_called_once_with(thread)


def test_a_thread_runs_under_another_wrapper_of_start():
    done = run_python("""
        import threading, threadbox
        start = threading.Thread.start

        def start_traced(thread):
            run = getattr(thread.run, "__func__", thread.run)
            thread.run = lambda: run(thread)
            start(thread)

        threading.Thread.start = start_traced
        thread = threading.Thread(target=lambda: print(threadbox.current().name))
        threadbox.confine("", "box")(thread.start)()
    """)
    assert done.stdout == "box\n", done.stderr


@pytest.mark.module_only("processes always inherit")
def test_without_inherit_a_child_stays_unconfined_after_it_has_logged():
    done = run_python("""
        import logging, os, threadbox
        logging.basicConfig()

        @threadbox.confine("proc", inherit=False)
        def fork():
            if not os.fork():
                logging.warning("hello")
                print(threadbox.current())
                os._exit(0)
            os.wait()

        fork()
    """)
    assert done.stdout == "None\n", done.stderr


def test_a_pool_of_threads_is_shared_even_if_a_call_made_it():
    with box(lambda: ThreadPool(1))() as pool:
        assert box(lambda: list(pool.imap(str, (holder() for _ in "a"))))() == ["box"]
        assert pool.apply(holder) is None


def test_a_pool_of_processes_that_a_call_makes_is_its_own():
    def use_own_pool():
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            return pool.submit(holder).result()

    assert confine("proc unix", "box")(use_own_pool)() == "box"


def test_anyios_pool_of_processes(tmp_path):
    (tmp_path / "program.py").write_text("""
import anyio.to_process, threadbox

async def work():
    sandbox = await anyio.to_process.run_sync(threadbox.current)
    print(sandbox and sandbox.name)

async def main():
    await threadbox.confine("", "box")(work)()
    await work()

if __name__ == "__main__":
    anyio.run(main)
""")
    done = run_program([sys.executable, tmp_path / "program.py"])
    assert done.stdout.split() == ["box", "None"], done.stderr


def test_a_job_is_confined_but_not_the_thread_that_it_started():
    with ThreadPoolExecutor(1) as pool:
        assert box(pool.submit)(holder).result() == "box"
        assert box(lambda: list(pool.map(holder, "ab")))() == ["box", "box"]
        assert pool.submit(holder).result() is None


def test_an_initializer_and_a_callback_belong_to_the_code_that_gave_them():
    seen = []
    with box(lambda: ThreadPoolExecutor(1, initializer=lambda: seen.append(holder())))() as pool:
        assert pool.submit(holder).result() is None
    future = Future()
    box(future.add_done_callback)(lambda _: seen.append(holder()))
    future.set_result(None)
    assert seen == ["box", "box"]


def test_anyios_pool(run):
    def and_back():
        return holder(), anyio.from_thread.run(async_holder)

    async def work():
        return await anyio.to_thread.run_sync(and_back)

    async def main():
        return await box(work)(), await work()

    assert run(main()) == (("box", "box"), (None, None))


def test_asgirefs_threads(run):
    async def and_back():
        return await sync_to_async(holder)()

    async def main():
        return await box(and_back)(), await and_back()

    assert run(main()) == ("box", None)
    assert (async_to_sync(box(and_back))(), holder()) == ("box", None)
    assert box(async_to_sync(and_back))() == "box"
    assert async_to_sync(and_back)() is None


def test_a_program_needs_proc_and_is_confined():
    def show():
        return subprocess.run(["/bin/cat", SECRET], capture_output=True, check=False).stderr

    with pytest.raises(PermissionError):
        box(show)()
    assert re.search(rb"Operation not permitted|Permission denied", confine("proc")(show)())


def test_a_job_in_a_shared_pool_of_processes_is_confined_but_not_its_worker():
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        assert box(pool.submit)(holder).result() == "box"
        assert pool.submit(holder).result() is None


@pytest.mark.parametrize("make", [ThreadPool, multiprocessing.get_context("fork").Pool])
def test_multiprocessings_pools(make):
    called_back = []

    @box
    def use(pool):
        pool.apply_async(int, (), {}, lambda _: called_back.append(holder())).wait()
        pool.map_async(int, "1", callback=lambda _: called_back.append(holder())).wait()
        return [pool.apply(holder), *pool.map(holder, "a"), *pool.imap(holder, "a")]

    with make(1) as pool:
        assert use(pool) + called_back == ["box"] * 5
        assert pool.apply(holder) is None


@pytest.mark.parametrize(
    "method",
    [
        "fork",
        pytest.param("spawn", marks=pytest.mark.module_only("names end at exec")),
        "forkserver",
    ],
)
def test_a_process_needs_proc_and_is_confined_however_it_starts(method, tmp_path):
    (tmp_path / "program.py").write_text(f"""
import multiprocessing, threadbox

def peek():
    sandbox = threadbox.current()
    print(sandbox and sandbox.name, flush=True)

def start():
    process = multiprocessing.Process(target=peek)
    process.start()
    process.join()

if __name__ == "__main__":
    multiprocessing.set_start_method("{method}")
    try:
        threadbox.confine("")(start)()
    except PermissionError:
        print("refused", flush=True)
    threadbox.confine("proc rpath", "box")(start)()
    start()
""")
    done = run_program([sys.executable, tmp_path / "program.py"])
    assert done.stdout.split() == ["refused", "box", "None"], done.stderr


def test_numpy_restarts_its_threads_after_a_fork():
    done = run_python("""
        import os, numpy, threadbox
        if pid := os.fork():
            raise SystemExit(os.waitpid(pid, 0)[1])
        ones = numpy.ones((300, 300))
        print(threadbox.confine("")(lambda: (ones @ ones).sum())())
    """)
    assert (done.status, done.stdout) == (0, "27000000.0\n"), done.stderr
