# SPDX-License-Identifier: MIT
"""A scope and a sandboxed function in Python, beside the threads that they could be made of."""

import os
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import threadbox

from .measure import is_refused, prove, report_costs


def nothing() -> None:
    pass


def in_bare_thread() -> None:
    thread = threading.Thread(target=nothing)
    thread.start()
    thread.join()


def in_executor() -> None:
    with ThreadPoolExecutor(1) as executor:
        executor.submit(nothing).result()


def in_scope(work: Callable[[], object] | None = None) -> object:
    with threadbox.scope("rpath", on_violation="deny"):
        return work and work()


def park_confined_thread() -> None:
    """As cost_of() in micro/measure.c explains."""
    confined = threading.Event()

    def stay() -> None:
        try:
            threadbox.permissions("")
        finally:
            confined.set()
        threading.Event().wait()

    threading.Thread(target=stay, daemon=True).start()
    confined.wait()


def main() -> None:
    confine = threadbox.sandbox_function("rpath", on_violation="deny")
    works = {"thread": in_bare_thread, "executor": in_executor, "function": confine(nothing)}
    with tempfile.NamedTemporaryFile() as file:

        def cannot_write() -> bool:
            return is_refused(file.name, os.O_WRONLY)

        prove(confine(cannot_write)(), "the function is confined")
        report_costs(works, size=4, batches=150)
        if threadbox.backend() == "lsm":
            prove(in_scope(cannot_write) is True, "the scope confines")
            for _ in range(2):
                park_confined_thread()
                report_costs({"scope": in_scope}, size=48, batches=60)
        prove(not cannot_write(), "the caller stays unconfined")


if __name__ == "__main__":
    main()
