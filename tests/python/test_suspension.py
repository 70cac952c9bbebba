# SPDX-License-Identifier: MIT
"""`await` and `yield` inside a plain `with scope`."""

import asyncio
from contextlib import asynccontextmanager, contextmanager, nullcontext

import pytest

from threadbox import ThreadboxError, current, scope


@contextmanager
def managed():
    with scope("rpath"):
        yield


@asynccontextmanager
async def managed_async():
    with scope("rpath"):
        yield


async def awaits():
    with scope("rpath"):
        await asyncio.sleep(0)


async def awaits_in_a_handler():
    with scope("rpath"), nullcontext():
        try:
            int("x")
        except ValueError:
            await asyncio.sleep(0)


async def awaits_in_a_context_manager():
    with managed():
        await asyncio.sleep(0)


async def uses_an_async_context_manager():
    async with managed_async():
        pass


async def yields():
    def generator():
        with scope("rpath"):
            yield

    next(generator())


async def enters_in_a_pool():
    await asyncio.to_thread(managed().__enter__)


@pytest.mark.parametrize(
    "function",
    [
        awaits,
        awaits_in_a_handler,
        awaits_in_a_context_manager,
        uses_an_async_context_manager,
        yields,
        enters_in_a_pool,
    ],
)
def test_suspending_is_refused(function):
    with pytest.raises(ThreadboxError, match=r"test_suspension.py:\d+: `await` or `yield`"):
        asyncio.run(function())
    assert current() is None


def test_a_block_that_does_not_suspend_is_legal():
    async def handler():
        await asyncio.sleep(0)
        with managed():
            first = current().scopes
        async with asyncio.Lock():
            with scope("rpath"):
                return first, current().scopes

    assert asyncio.run(handler()) == (1, 1)


@pytest.fixture
def confined():
    with scope("rpath wpath"):
        yield


def test_a_fixture_may_yield(confined):
    assert current().promises == {"rpath", "wpath"}
