# SPDX-License-Identifier: MIT
"""Isolated calls, beside a bare fork and a pool that takes one task for each child."""

import multiprocessing
import os
import tempfile

import threadbox

from .measure import QUICK, is_refused, prove, report_costs

ITEMS = range(2 if QUICK else 32)
WORKERS = 2


def nothing(_item: int = 0) -> None:
    pass


def bare_fork() -> None:
    if pid := os.fork():
        os.waitpid(pid, 0)
    else:
        os._exit(0)


def main() -> None:
    isolate = threadbox.isolate("rpath", on_violation="deny")
    with tempfile.NamedTemporaryFile() as file:
        prove(isolate(is_refused)(file.name, os.O_WRONLY), "the call is confined")
    isolated = isolate(nothing)
    report_costs({"fork": bare_fork, "call": isolated}, size=16, batches=15)
    with multiprocessing.get_context("fork").Pool(WORKERS, maxtasksperchild=1) as pool:
        works = {
            "pool": lambda: pool.map(nothing, ITEMS, chunksize=1),
            "map": lambda: isolated.map(ITEMS, workers=WORKERS),
        }
        report_costs(works, size=1, batches=6)


if __name__ == "__main__":
    main()
