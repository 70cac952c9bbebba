# SPDX-License-Identifier: MIT
"""Checks that the extension returns None with a reference, which Python 3.10 and 3.11 need."""

import gc
import sys

import threadbox


def use_all(times):
    confined = threadbox.sandbox_function("")(lambda: None)
    for _ in range(times):
        gc.collect(0)
        confined()
        threadbox.Policy("")


use_all(100)
before = sys.getrefcount(None)
use_all(1000)
assert sys.version_info >= (3, 12) or abs(sys.getrefcount(None) - before) < 500
print("done")
