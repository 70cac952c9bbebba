# SPDX-License-Identifier: MIT
"""On the compat backend: when workers retire, and how they bear signals, forks and exit."""

import os
import signal
import textwrap

import pytest

from support import run_python

PRELUDE = """
import os, signal, sys, threading, time, threadbox
box = threadbox.confine("", "box")
name = lambda: getattr(threadbox.current(), "name", None)

def workers():
    def is_confined(thread):
        try:
            return "NoNewPrivs:\\t1" in open(f"/proc/self/task/{thread}/status").read()
        except OSError:
            return False
    return sum(map(is_confined, os.listdir("/proc/self/task")))

def wait_until(condition):
    while not condition():
        time.sleep(0.01)
"""


def run(source):
    return run_python(PRELUDE + textwrap.dedent(source))


def words(source):
    done = run(source)
    assert (done.status, done.stderr) == (0, "")
    return done.stdout.split()


def test_an_idle_worker_retires_unless_unfinished_work_needs_it():
    assert words("""
        @box
        def steps():
            yield threading.get_native_id()
            yield threading.get_native_id()

        unfinished, call = steps(), box(name)
        first = next(unfinished)
        print(call(), workers())
        wait_until(lambda: workers() < 2)
        print(next(unfinished) == first, call())
        unfinished.close()
    """) == ["box", "2", "True", "box"]


def test_the_number_of_workers_is_bounded():
    assert words("""
        calls = [box(name) for _ in range(40)]
        print(*{call() for call in calls})
        wait_until(lambda: workers() == 32)
    """) == ["box"]


def test_a_new_thread_takes_over_the_worker_of_one_that_has_ended():
    assert words("""
        seen = set()
        note = box(lambda: seen.add(threading.get_native_id()))
        for _ in range(20):
            thread = threading.Thread(target=note)
            thread.start()
            thread.join()
        print(len(seen))
    """) == ["1"]


def test_callers_never_wait_for_each_other():
    assert words("""
        barrier = threading.Barrier(50)
        meet = box(threadbox.confine("net")(barrier.wait))
        threads = [threading.Thread(target=meet) for _ in range(50)]
        for step in (threading.Thread.start, threading.Thread.join):
            list(map(step, threads))
        print(barrier.broken)
    """) == ["False"]


@pytest.mark.parametrize("wait", ["time.sleep(1000)", "while True: pass", "while True: back()"])
@pytest.mark.parametrize(
    "sandbox",
    ["box", "lambda f: box(threadbox.confine('net')(f))", "threadbox.sandbox_function('')"],
)
def test_ctrl_c_reaches_the_function(sandbox, wait):
    assert (
        words(f"""
        back = threadbox.trusted(name)

        @({sandbox})
        def work():
            try:
                os.kill(os.getpid(), signal.SIGINT)
                {wait}
            except KeyboardInterrupt:
                print("inside")
                raise

        for _ in range(2):
            try:
                work()
            except KeyboardInterrupt:
                print("outside")
    """)
        == ["inside", "outside"] * 2
    )


def test_no_interruption_is_lost_wherever_it_falls():
    assert words("""
        call = box(lambda: None)
        # The first call imports modules, and importlib's callbacks swallow any exception.
        call()

        def interrupt(*_):
            raise KeyboardInterrupt

        signal.signal(signal.SIGALRM, interrupt)
        for turn in range(3000):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.0001 + turn % 100 * 1e-6)
                while True:
                    call()
            except KeyboardInterrupt:
                pass
        print(name())
    """) == ["None"]


def test_a_signals_handler_may_call_the_function_that_it_interrupts():
    assert words("""
        handled = threading.Event()

        @box
        def work(is_outer):
            if is_outer:
                os.kill(os.getpid(), signal.SIGUSR1)
                handled.wait()
            print(name())

        signal.signal(signal.SIGUSR1, lambda *_: (print(name()), work(False), handled.set()))
        work(True)
    """) == ["None", "box", "box"]


def test_a_child_starts_workers_of_its_own():
    assert words("""
        import warnings; warnings.simplefilter("ignore")
        call = box(name)
        call()
        if os.fork():
            os.wait()
        print(call())
    """) == ["box", "box"]


def test_a_child_of_a_worker_ends_with_the_function():
    assert words("""
        import warnings; warnings.simplefilter("ignore")

        @threadbox.confine("proc", "forker")
        def fork():
            if not os.fork():
                print(name(), box(name)())
                sys.exit(3)
            return os.waitstatus_to_exitcode(os.wait()[1])

        print(fork())
    """) == ["forker", "box", "3"]


def test_workers_start_afresh_under_a_ceiling():
    assert words("""
        audit = threadbox.trusted(name)
        inside = threadbox.confine("net rpath")(lambda: (threadbox.current(), audit()))
        inside()
        threadbox.restrict_process("rpath threading")
        sandbox, _ = inside()
        print(*sorted(sandbox.promises), sandbox.ceilings)
    """) == ["rpath", "threading", "1"]


def test_a_change_of_user_reaches_the_workers():
    user = os.getuid() or 65534
    assert words(f"""
        call = box(lambda: (os.getuid(), name()))
        call()
        os.setgid({user if user != os.getuid() else os.getgid()})
        os.setuid({user})
        print(*call())
    """) == [str(user), "box"]


def test_the_program_ends_whatever_its_workers_are_doing():
    assert words("""
        import atexit
        call = box(name)
        atexit.register(lambda: print(call()))
        started = threading.Event()
        sleep = box(lambda: (started.set(), time.sleep(1000)))
        threading.Thread(target=sleep, daemon=True).start()
        threading.Thread(target=lambda: list(iter(call, None)), daemon=True).start()
        started.wait()
    """) == ["box"]


def test_a_call_from_a_finalizer_at_shutdown_is_refused():
    done = run("""
        @box
        class Connection:
            def __del__(self):
                os._exit(1)

        connection = Connection()
    """)
    assert done.status == 0
    assert "Python is shutting down" in done.stderr


def test_a_kill_ends_the_process():
    done = run(
        "import socket; threadbox.confine('', on_violation='kill')(lambda: socket.socket())()"
    )
    assert done.status == -signal.SIGSYS
