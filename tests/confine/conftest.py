# SPDX-License-Identifier: MIT
import asyncio
import signal

import pytest
import uvloop

import threadbox
from support.process import HANG_SECONDS


@pytest.fixture(autouse=True)
def leaves_the_thread_unconfined():
    yield
    assert threadbox.current() is None


@pytest.fixture(autouse=True)
def does_not_hang():
    """Most of these tests wait for a callback, which a fault may keep from coming."""
    signal.signal(signal.SIGALRM, lambda *_: pytest.exit("a test has hung", 1))
    signal.alarm(HANG_SECONDS)
    yield
    signal.alarm(0)


@pytest.fixture(params=[asyncio.run, uvloop.run], ids=["asyncio", "uvloop"])
def run(request):
    """Runs a coroutine on a new loop of each kind."""
    return request.param
