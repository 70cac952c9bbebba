# SPDX-License-Identifier: MIT
import asyncio

import pytest
import uvloop

import threadbox


@pytest.fixture(autouse=True)
def leaves_the_thread_unconfined():
    yield
    assert threadbox.current() is None


@pytest.fixture(params=[asyncio.run, uvloop.run], ids=["asyncio", "uvloop"])
def run(request):
    """Runs a coroutine on a new loop of each kind."""
    return request.param
