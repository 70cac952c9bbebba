# SPDX-License-Identifier: MIT
from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.fixture
def in_thread():
    """Calls a function in a thread of its own, which it may confine for good."""

    def call(function):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(function).result()

    return call
