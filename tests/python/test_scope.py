# SPDX-License-Identifier: MIT
"""scope() on plain code."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from support import KernelLog, run_python
from threadbox import PolicyError, ThreadboxError, current, permissions, scope


def test_deny_mode_raises_and_logs_and_rights_come_back(tmp_path):
    file = tmp_path / "file"
    with (
        KernelLog() as log,
        pytest.raises(PermissionError),
        scope("", "Upload", on_violation="deny"),
    ):
        try:
            file.touch()
        finally:
            lines = log.lines()
    assert not file.exists()
    assert any("wpath promise: denied for Thread: Upload" in line for line in lines)
    assert current() is None
    file.touch()


def test_a_violation_kills_by_default(tmp_path):
    source = "import sys, threadbox\nwith threadbox.scope(''): open(sys.argv[1], 'w')"
    assert run_python(source, tmp_path / "file").killed
    assert not (tmp_path / "file").exists()


def test_the_decorator_runs_in_place():
    @scope("net")
    def where():
        return threading.get_native_id(), current().name, current().promises

    assert where() == (threading.get_native_id(), where.__qualname__, {"net"})
    assert current() is None


def test_scopes_only_narrow():
    with scope("rpath net"):
        with scope("net"):
            assert current().promises == {"net"}
            with pytest.raises(ThreadboxError, match='cannot add "rpath"'), scope("rpath"):
                pytest.fail("the block ran")
        assert current().promises == {"rpath", "net"}


def test_permissions_outlives_the_scope(in_thread):
    def declare():
        with scope("rpath net"):
            permissions("net")
        return current().promises, current().scopes

    assert in_thread(declare) == ({"net"}, 0)


def test_one_scope_serves_many_threads_and_nests():
    shared, together = scope("rpath"), threading.Barrier(4)

    def use(_):
        with shared, shared:
            together.wait()
            depth = current().scopes
        return depth, current()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(use, range(4))) == [(2, None)] * 4


def test_only_the_code_that_entered_can_leave(in_thread):
    outer, inner = scope("rpath threading"), scope("rpath")

    def leave():
        with pytest.raises(ThreadboxError):
            outer.__exit__(None, None, None)

    leave()
    with outer:
        leave()
        in_thread(leave)
        with pytest.raises(ThreadboxError, match="only the code"), ExitStack() as stack:
            stack.push(outer)
        with inner, pytest.raises(ThreadboxError, match="innermost"):
            outer.__exit__(None, None, None)
        outer(leave)()
        assert current().scopes == 1
    assert current() is None


def test_an_exit_stack_leaves_what_it_entered():
    with ExitStack() as stack:
        stack.enter_context(scope("rpath"))
        assert current().scopes == 1
    assert current() is None


def test_a_function_that_leaks_a_scope_stays_confined(in_thread):
    def leak():
        with pytest.raises(ThreadboxError, match="stays confined"):
            scope("rpath")(lambda: scope("").__enter__())()
        return current().promises

    assert in_thread(leak) == set()


def test_a_thread_may_end_inside_a_scope(in_thread):
    in_thread(lambda: scope("").__enter__())
    assert in_thread(current) is None


def test_rules_are_looked_up_each_time(tmp_path):
    for _ in range(2):
        (tmp_path / "out").mkdir()
        with scope("", write=tmp_path / "out", on_violation="deny"):
            (tmp_path / "out" / "file").touch()
        (tmp_path / "out" / "file").unlink()
        (tmp_path / "out").rmdir()
    with pytest.raises(PolicyError), scope("", write=tmp_path / "out"):
        pytest.fail("the block ran")


def test_the_cache_is_bounded():
    before = len(os.listdir("/proc/self/fd"))
    for number in range(200):
        with scope("", f"request {number}"):
            pass
    assert len(os.listdir("/proc/self/fd")) < before + 70


def test_a_signal_handler_runs_inside_the_scope():
    seen = []
    old = signal.signal(signal.SIGUSR1, lambda *_: seen.append(current().promises))
    with scope("net"):
        signal.raise_signal(signal.SIGUSR1)
    signal.signal(signal.SIGUSR1, old)
    assert seen == [{"net"}]


def test_interrupts_never_strand_the_thread():
    result = run_python("""
        import signal, threadbox
        def block():
            with threadbox.scope("rpath"):
                pass
        decorated = threadbox.scope("rpath")(lambda: None)
        block(), decorated()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for turn in range(600):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.0005 + turn * 3e-6)
                while True:
                    block(), decorated()
            except KeyboardInterrupt:
                assert threadbox.current() is None, turn
    """)
    assert (result.status, result.stderr) == (0, "")


@pytest.mark.parametrize("inherit", [False, True])
def test_threads_and_forks_keep_it_only_with_inherit(inherit):
    result = run_python(f"""
        import os, threading
        from threadbox import current, scope
        with scope("proc threading", inherit={inherit}):
            thread = threading.Thread(target=lambda: print("thread", bool(current())))
            thread.start()
            thread.join()
            child = os.fork()
        if child:
            print("parent", os.wait()[1], bool(current()))
        else:
            with scope(""):
                pass
            print("child", bool(current()))
    """)
    assert result.stdout == f"thread {inherit}\nchild {inherit}\nparent 0 False\n"


def test_exec_makes_it_permanent():
    result = run_python("""
        import os, sys, threadbox
        show = "import threadbox; s = threadbox.current(); print(sorted(s.promises), s.scopes)"
        with threadbox.scope("proc rpath", on_violation="deny"):
            os.execv(sys.executable, [sys.executable, "-c", show])
    """)
    assert result.stdout == "['proc', 'rpath'] 0\n"
