# SPDX-License-Identifier: MIT
"""Scopes and sandboxed and confined calls in Python, beside the threads that they could use."""

import importlib.util
import os
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import threadbox

from .measure import QUICK, is_refused, prove, report_costs

MODULES = {"few": 10, "many": 20 if QUICK else 10_000}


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


def load_modules(directory: Path, count: int) -> None:
    """Gives the application this many modules. They are empty, so they need not be run."""
    for number in range(count):
        name, path = f"application_{number}", directory / f"application_{number}.py"
        path.touch()
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec
        sys.modules[name] = importlib.util.module_from_spec(spec)


def report_confine(cannot_write: Callable[[], bool]) -> None:
    """This comes last, as confine wraps Thread.start() and the modules stay loaded."""
    confine = threadbox.confine("rpath")
    with tempfile.TemporaryDirectory() as directory:
        sys.path.append(directory)
        for size, count in MODULES.items():
            load_modules(Path(directory), count)
            prove(confine(cannot_write)(), "the call is confined")
            works = {f"thread.{size}": in_bare_thread, f"confine.{size}": confine(nothing)}
            report_costs(works, size=16, batches=30)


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
        report_confine(cannot_write)
        prove(not cannot_write(), "the caller stays unconfined")


if __name__ == "__main__":
    main()
