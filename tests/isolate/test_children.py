# SPDX-License-Identifier: MIT
"""What a child can see and do, and when it ends."""

import os
import sys
import textwrap

import pytest

from support import ROOT

SETUP = """
import ctypes, signal, time
from threadbox import IsolationError, isolate

def outcome(function, *arguments):
    try:
        return function(*arguments)
    except IsolationError as error:
        return error.outcome

def wait_until(condition):
    while not condition():
        time.sleep(0.02)
"""
# Every process of a call inherits standard output, so `python` returns only once they are all gone.
FOREVER = 100_000


@pytest.fixture
def python(user):
    return lambda source: user.python(SETUP + textwrap.dedent(source))


def test_promises_and_rules_hold_in_the_child_and_its_threads(user, python):
    user.make({"in/a": "", "out/old": "", "secret": ""})
    assert python("""
        @isolate("threading", read="in", write="out", on_violation="deny")
        def probe():
            results = [attempt(read, "in/a"), attempt(write, "out/b"), attempt(write, "in/a")]
            thread = threading.Thread(target=lambda: results.append(attempt(read, "secret")))
            thread.start()
            thread.join()
            return [result == "ok" for result in [*results, attempt(socket.socket)]]

        print(*probe(), outcome(isolate("")(socket.socket.__call__)), attempt(read, "secret"))
    """) == ["True", "True", "False", "False", "False", "violation", "ok"]


def test_each_way_to_end_has_its_outcome(python):
    assert python("""
        def spin():
            while True:
                pass

        def ignore_signals():
            signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
            time.sleep(1000)

        print(outcome(isolate("", cpu_time=0.3)(spin)))
        print(outcome(isolate("", timeout="300ms")(ignore_signals)))
        for end in os.abort, lambda: os._exit(3), lambda: os._exit(0):
            try:
                isolate("")(end)()
            except IsolationError as error:
                print(error.outcome, error.signal, error.exit_code)
    """) == [
        "cpu-time", "timeout", "signal", "6", "None", "exit", "None", "3", "exit", "None", "0",
    ]  # fmt: skip


def test_the_memory_limit_leaves_out_what_the_caller_had(python):
    assert python("""
        model = b"x" * (64 << 20)
        print(isolate("", memory="16M")(lambda: time.sleep(0.2) or model.count(b"x") >> 20)())
    """) == ["64"]


def test_a_child_sees_neither_other_calls_nor_what_the_caller_learns_later(python):
    assert python("""
        seen = ["early"]

        @isolate("")
        def remember(word):
            seen.append(word)
            return seen

        remember.start()
        seen.append("late")
        print(*remember("a"), *remember("b"), *seen)
    """) == ["early", "a", "early", "b", "early", "late"]


def test_a_later_global_reaches_a_child_only_if_it_is_needed_and_start_was_not_called(python):
    assert python("""
        def peek(data):
            return data.keys() and "secret" in globals()

        def use():
            return "secret" in globals() and secret

        peeking, using, started = isolate("")(peek), isolate("")(use), isolate("")(use)
        peeking({1: 1}), using(), started.start()
        keys = secret = "late"
        print(peeking({1: 1}), using(), started())
    """) == ["False", "late", "False"]


def test_what_a_script_defines_after_the_first_call_can_be_used(python):
    assert python("""
        class Parser:
            @isolate("")
            def parse(self, value):
                return value and self.scale(value.number)

            def scale(self, number):
                return number * FACTOR

        started = isolate("")(repr)
        started.start()
        Parser().parse(None)
        FACTOR = 2
        import types
        print(Parser().parse(types.SimpleNamespace(number=2)))

        class Late:
            number = 3

        print(Parser().parse(Late()))
        try:
            started(Late())
        except threadbox.ArgumentError as error:
            print("Late" in str(error), "before start()" in str(error))
    """) == ["4", "6", "True", "True"]


def test_a_child_has_only_the_standard_streams_and_no_shared_memory(python):
    assert python("""
        import mmap
        log, shared = open("log", "wb", 0), mmap.mmap(-1, 1)
        ours, theirs = socket.socketpair()

        @isolate("", on_violation="deny")
        def meddle():
            shared[0] = 1
            print("printed")
            return attempt(log.write, b"x"), attempt(os.write, theirs.fileno(), b"x")

        print(*meddle(), shared[0], os.path.getsize("log"))
    """) == ["printed", "EBADF", "EBADF", "0", "0"]


@pytest.mark.parametrize("rules", ["", "write='.'"])
def test_a_child_cannot_widen_the_rules_of_later_ones(user, python, rules):
    user.make({"sub/secret": ""})
    assert python(f"""
        import struct
        os.mkdir("work")
        os.chdir("work")
        ADD_RULE, PATH_BENEATH, READ_FILE = 445, 1, 4

        @isolate("", {rules}{"," * bool(rules)} on_violation="deny")
        def widen():
            rule = struct.pack("=Qi", READ_FILE, os.open("/", os.O_PATH))
            for fd in range(256):
                ctypes.CDLL(None).syscall(ADD_RULE, fd, PATH_BENEATH, rule, 0)
            return attempt(read, "../sub/secret") == "ok"

        print(*(widen() for _ in range(4)))
    """) == ["False", "False", "False", "False"]


def test_each_call_follows_a_file_that_was_replaced(user, python):
    user.make({"in/a.txt": "old", "in/a.new": "new"})
    assert python("""
        load = isolate("", read="in/*.txt")(lambda: Path("in/a.txt").read_text())
        print(load(), load())
        os.rename("in/a.new", "in/a.txt")
        print(load())
    """) == ["old", "old", "new"]


@pytest.mark.parametrize("promises", ["rpath wpath", "rpath wpath proc"])
def test_a_child_cannot_signal_or_trace_its_caller_or_its_template(python, promises):
    assert (
        python(f"""
        PTRACE_SEIZE = 0x4206
        caller, libc = os.getpid(), ctypes.CDLL(None)

        @isolate("{promises}", on_violation="deny")
        def reach(pid):
            pid = pid or os.getppid()
            # In a pid namespace the parent is process 1, which ignores the signal.
            return [
                attempt(os.kill, pid, signal.SIGKILL) == "ok" and pid != 1,
                libc.ptrace(PTRACE_SEIZE, pid, 0, 0) == 0,
                attempt(write, f"/proc/{{pid}}/mem") == "ok",
                attempt(read, f"/proc/{{pid}}/environ") == "ok",
            ]

        print(*reach(caller), *reach(None))
    """)
        == ["False"] * 8
    )


def test_what_a_child_starts_ends_with_its_call(python):
    assert python(f"""
        @isolate("rpath proc", timeout=1000)
        def start_daemon():
            subprocess.Popen(["sleep", "{FOREVER}"], start_new_session=True)
            return subprocess.check_output(["echo", "ran"], text=True)

        print(start_daemon())
    """) == ["ran"]


@pytest.mark.parametrize("promises", ["rpath", "rpath proc"])
def test_no_child_outlives_a_caller_that_is_killed(user, promises):
    source = f"""
        @isolate("{promises}", write=".")
        def hang():
            write("started")
            time.sleep({FOREVER})

        if not (caller := os.fork()):
            hang()
        wait_until(lambda: os.path.exists("started"))
        os.kill(caller, signal.SIGKILL)
        print(os.waitpid(caller, 0)[1])
    """
    assert user.python(SETUP + textwrap.dedent(source)) == ["9"]


def test_map_keeps_order_and_bounds_its_workers(python):
    assert python("""
        @isolate("")
        def nap(number, seconds):
            start = time.monotonic()
            time.sleep(seconds)
            return number, start, time.monotonic()

        calls = nap.map(range(8), [0.5, 0.1, 0.3, 0.1] * 2, workers=3)
        print(*(number for number, _, _ in calls))
        print(max(sum(start <= at < end for _, start, end in calls) for _, at, _ in calls) <= 3)
    """) == [*"01234567", "True"]


def test_map_runs_its_calls_side_by_side(python):
    assert python("""
        @isolate("rpath wpath")
        def meet(name):
            write(name)
            wait_until(lambda: len(os.listdir()) == 3)
            return name

        print(*meet.map("abc", workers=3))
    """) == ["a", "b", "c"]


@pytest.mark.parametrize("cause", ["ZeroDivisionError", "KeyboardInterrupt"])
def test_an_error_or_an_interrupt_ends_every_call_of_a_map(python, cause):
    assert python(f"""
        @isolate("rpath wpath")
        def work(number):
            write(str(os.getpid()))
            wait_until(lambda: len(os.listdir()) == 2)
            if number and "{cause}" == "ZeroDivisionError":
                1 / 0
            time.sleep({FOREVER})

        def interrupt():
            wait_until(lambda: len(os.listdir()) == 2)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

        if "{cause}" == "KeyboardInterrupt":
            threading.Thread(target=interrupt).start()
        try:
            work.map(range(100), workers=2)
        except {cause}:
            print(*(os.path.exists(f"/proc/{{pid}}") for pid in os.listdir()))
    """) == ["False", "False"]


def test_a_lock_that_another_thread_holds_is_free_in_the_child(user, python):
    module = """
        import threading, threadbox
        lock = threading.Lock()

        @threadbox.isolate("")
        def is_locked():
            return lock.locked()
    """
    user.make({"early.py": textwrap.dedent(module), "late.py": textwrap.dedent(module)})
    assert python("""
        sys.path.append(os.getcwd())

        def hold(module):
            def keep():
                with module.lock:
                    time.sleep(1000)

            threading.Thread(target=keep, daemon=True).start()
            wait_until(module.lock.locked)

        import early
        hold(early)
        import late
        hold(late)
        print(early.is_locked(), late.is_locked())
    """) == ["False", "False"]


def test_an_executor_can_start_the_first_thread(python):
    assert python("""
        from concurrent.futures import ThreadPoolExecutor

        signal.alarm(60)
        double = isolate("")(lambda number: 2 * number)
        with ThreadPoolExecutor(2) as pool:
            print(*pool.map(double, [1, 2, 3]))
    """) == ["2", "4", "6"]


@pytest.mark.parametrize("freeze", ["pass", "gc.freeze()"])
def test_the_first_thread_can_start_under_a_lock_that_every_fork_takes(python, freeze):
    assert python(f"""
        import gc

        signal.alarm(60)
        lock = threading.Lock()
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )
        is_free = isolate("")(lambda: lock.acquire(blocking=False))
        {freeze}
        frozen = gc.get_freeze_count() > 1000
        with lock:
            threading.Thread(target=time.sleep, args=[60], daemon=True).start()
            print(is_free(), lock.locked(), frozen == (gc.get_freeze_count() > 1000))
    """) == ["True", "True", "True"]


def test_a_kill_for_a_thread_leads_to_the_promise(python):
    assert python("""
        try:
            isolate("")(lambda: threading.Thread().start())()
        except IsolationError as error:
            print(error.outcome, "'threading'" in str(error))
    """) == ["violation", "True"]


def test_a_killed_template_is_replaced(python):
    assert python("""
        parent = isolate("")(os.getppid)
        template = parent()
        os.kill(template, signal.SIGKILL)
        wait_until(lambda: outcome(parent) != "signal")
        print(parent() != template)
    """) == ["True"]


def test_the_example_loads_a_pickle_and_rejects_a_hostile_one(user, python):
    user.make({"load.py": (ROOT / "examples/untrusted-pickle/load.py").read_text()})
    python("""
        import pickle

        class Payload:
            def __reduce__(self):
                return os.system, ("touch owned",)

        Path("model").write_bytes(pickle.dumps({"weights": [0.5]}))
        Path("hostile").write_bytes(pickle.dumps(Payload()))
    """)
    result = user.run(os.path.realpath(sys.executable), "-B", "load.py", "hostile", "model")
    rejected, loaded = result.stdout.splitlines()
    assert rejected.startswith("hostile: rejected: load was killed for a violation")
    assert loaded == "model: {'weights': [0.5]}"
    assert not (user.home / "owned").exists()
