# SPDX-License-Identifier: MIT
"""A scope and a sandboxed function in Python, beside the threads that they could be made of."""

import os
import tempfile
import threading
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


def in_scope() -> None:
    with threadbox.scope("rpath", on_violation="deny"):
        pass


def main() -> None:
    confine = threadbox.sandbox_function("rpath", on_violation="deny")
    works = {"thread": in_bare_thread, "executor": in_executor, "function": confine(nothing)}
    with tempfile.NamedTemporaryFile() as file:

        def cannot_write() -> bool:
            return is_refused(file.name, os.O_WRONLY)

        prove(confine(cannot_write)(), "the function is confined")
        report_costs(works, size=4, batches=150)
        if threadbox.backend() == "lsm":
            with threadbox.scope("rpath", on_violation="deny"):
                prove(cannot_write(), "the scope confines")
            report_costs({"scope": in_scope}, size=48, batches=60)
        prove(not cannot_write(), "the caller stays unconfined")


if __name__ == "__main__":
    main()
