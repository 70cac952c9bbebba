# SPDX-License-Identifier: MIT
"""Interrupts sandboxed calls, and prints the name of each check that passes. Any backend."""

import gc
import os
import queue
import select
import signal
import socket
import threading
import time
import traceback
import warnings
from contextlib import suppress

from threadbox import sandbox_function

FOREVER = 100_000
confine = sandbox_function("threading")


class Late(Exception):
    pass


def busy():
    while True:
        pass


def read_socket(timeout):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.settimeout(timeout)
        ours.recv(1)


def lock_twice():
    lock = threading.Lock()
    with lock, lock:
        pass


WAITS = {
    "busy": busy,
    "sleep": lambda: time.sleep(FOREVER),
    "lock": lock_twice,
    "queue": lambda: queue.Queue().get(),
    "pipe": lambda: os.read(os.pipe()[0], 1),
    "socket": lambda: read_socket(None),
    "socket with a timeout": lambda: read_socket(FOREVER),
    "select": lambda: select.select([], [], []),
    "nested": confine(lambda: time.sleep(FOREVER)),
}


def raise_on_alarm(*errors):
    remaining = list(errors)

    def handler(*_):
        assert threading.current_thread() is threading.main_thread()
        raise remaining.pop(0)

    signal.signal(signal.SIGALRM, handler)


def alarm_during(wait):
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    wait()


def raised_by(function):
    try:
        function()
    except BaseException as error:
        return error
    return None


def check_unwinding(wait, error):
    seen = []

    @confine
    def work():
        try:
            alarm_during(wait)
        except type(error) as caught:
            seen.append(caught)
            raise
        finally:
            time.sleep(0.02)
            seen.append("cleaned")

    raise_on_alarm(error)
    assert raised_by(work) is error
    assert seen == [error, "cleaned"], seen
    assert "alarm_during" in [frame.name for frame in traceback.extract_tb(error.__traceback__)]


def caught():
    @confine
    def work():
        with suppress(Late):
            alarm_during(WAITS["sleep"])
        return "recovered"

    raise_on_alarm(Late())
    assert work() == "recovered"


def twice():
    @confine
    def work():
        try:
            alarm_during(WAITS["sleep"])
        finally:
            alarm_during(WAITS["lock"])

    first, second = Late(), KeyboardInterrupt()
    raise_on_alarm(first, second)
    assert raised_by(work) is second
    assert second.__context__ is first


def harmless_handler():
    handled = threading.Event()
    signal.signal(signal.SIGALRM, lambda *_: handled.set())
    assert confine(lambda: alarm_during(handled.wait) or "done")() == "done"


def at_any_moment():
    """No exception is lost, and no call runs on, wherever in a call the signal arrives."""
    inside = []

    @confine
    def work():
        inside.append(threading.get_ident())
        return inside.pop()

    # A signal handler's exception is lost in a finalizer, with or without the decorator.
    def handler(_, frame):
        if frame.f_code.co_filename.endswith("_weakrefset.py"):
            signal.setitimer(signal.ITIMER_REAL, 0.001)
        else:
            raise Late

    signal.signal(signal.SIGALRM, handler)
    gc.disable()
    for turn in range(200):
        with suppress(Late):
            signal.setitimer(signal.ITIMER_REAL, 0.0005 + turn * 7e-6)
            while True:
                work()
        before = list(inside)
        time.sleep(0.001)
        assert inside == before
    gc.enable()


def without_a_free_signal():
    for number in range(signal.SIGRTMIN, signal.SIGRTMAX - 1):
        signal.signal(number, signal.SIG_IGN)
    gate, unwound, seen, error = queue.SimpleQueue(), threading.Event(), [], Late()

    @confine
    def work():
        seen.append(raised_by(lambda: alarm_during(gate.get)))
        unwound.set()

    raise_on_alarm(error)
    with warnings.catch_warnings(record=True) as shown:
        assert raised_by(work) is error
    assert "cannot wake it" in str(shown[0].message)
    gate.put(None)
    unwound.wait()
    assert seen == [error]


for name, wait in WAITS.items():
    for error in (KeyboardInterrupt(), SystemExit(3), Late("why")):
        check_unwinding(wait, error)
    print(name)
for check in (caught, twice, harmless_handler, at_any_moment, without_a_free_signal):
    check()
    print(check.__name__)
print("done")
