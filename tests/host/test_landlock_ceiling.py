# SPDX-License-Identifier: MIT
"""A ceiling over threads that are running, which Landlock allows from ABI 8."""

import shutil

from support import ROOT

RESTRICT = """
        def restrict():
            try:
                threadbox.restrict_process("threading", on_violation="deny", read=["data"])
            except threadbox.UnavailableError as error:
                return str(error)
"""


def test_a_running_thread_loses_files_calls_and_capabilities(user):
    user.make({"data": "", "secret": ""})
    source = """
        from concurrent.futures import ThreadPoolExecutor
        other = ThreadPoolExecutor(1)
        status = other.submit(open, "/proc/thread-self/status").result()
        print(restrict())
        for call in (read, "data"), (read, "secret"), (socket.socket,):
            print(other.submit(attempt, *call).result())
        print(other.submit(threadbox.current).result().ceilings)
        permitted = int(status.read().partition("CapPrm:")[2].split()[0], 16)
        CAP_SYS_ADMIN = 21
        print(permitted >> CAP_SYS_ADMIN & 1)
    """
    assert user.python(RESTRICT + source) == ["None", "ok", "EACCES", "EPERM", "1", "0"]


def test_a_confined_thread_is_not_set_free(user):
    # With a supervisor, the ceiling would be refused before Landlock is asked.
    user = user.refused("notification")
    user.make({"data": ""})
    source = """
        from concurrent.futures import ThreadPoolExecutor
        other = ThreadPoolExecutor(1)
        other.submit(threadbox.permissions, "").result()
        print("confined already" in restrict())
        print(other.submit(attempt, read, "data").result(), threadbox.current())
    """
    assert user.python(RESTRICT + source) == ["True", "EACCES", "None"]


def test_a_thread_that_keeps_its_capabilities_is_an_error(user):
    user.make({"data": ""})
    source = """
        import signal
        from concurrent.futures import ThreadPoolExecutor
        other = ThreadPoolExecutor(1)
        other.submit(signal.pthread_sigmask, signal.SIG_BLOCK, signal.valid_signals()).result()
        print("block signals" in (restrict() or ""))
        other.submit(signal.pthread_sigmask, signal.SIG_SETMASK, []).result()
    """
    assert user.python(RESTRICT + source) == [str(user.uid == 0)]


def test_java(user):
    shutil.copytree(ROOT / "build/java", user.home / "jars")
    shutil.copy(ROOT / "tests/host/Ceiling.java", user.home)
    user.make({"data": "data"})
    java = shutil.which("java")
    result = user.run(java, "-XX:TieredStopAtLevel=1", "-cp", "jars/*", "Ceiling.java", "data")
    assert result.stdout.split() == ["data", "denied"], result.stderr
