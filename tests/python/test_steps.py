# SPDX-License-Identifier: MIT
"""Both decorators on coroutines, generators and async generators."""

import asyncio
import functools
import gc
import inspect
from contextlib import suppress

import pytest

from threadbox import ThreadboxError, current, sandbox_function, scope

NET = {"net"}


def held():
    return current() and current().promises


@pytest.fixture(params=[scope, sandbox_function])
def confine(request):
    return request.param


@pytest.fixture(params=["decorated", "partial", "returned"])
def wrap(request, confine):
    return {
        "decorated": confine("net"),
        "partial": lambda function: confine("net")(functools.partial(function)),
        "returned": lambda function: confine("net")(lambda *args: function(*args)),  # noqa: PLW0108
    }[request.param]


def generator(seen, cycle=None):
    try:
        seen.append((yield held()))
        yield held()
    except KeyError:
        yield held()
    finally:
        seen.append(held())


async def coroutine(seen):
    try:
        seen.append(held())
        await asyncio.Event().wait()
    finally:
        await asyncio.sleep(0)
        seen.append(held())


async def stream(seen):
    try:
        seen.append((yield held()))
        yield held()
    except KeyError:
        yield held()
    finally:
        await asyncio.sleep(0)
        seen.append(held())


def test_the_kind_is_kept(confine):
    class Application:
        async def __call__(self):
            return held()

    assert inspect.isgeneratorfunction(confine("")(generator))
    assert inspect.isasyncgenfunction(confine("")(stream))
    for function in (coroutine, Application(), functools.partial(Application())):
        assert inspect.iscoroutinefunction(confine("")(function))
    assert asyncio.run(confine("net")(Application())()) == NET


def test_send_throw_and_close(wrap):
    seen = []
    steps = wrap(generator)(seen)
    assert [next(steps), held(), steps.send(1), steps.throw(KeyError())] == [NET, None, NET, NET]
    steps.close()
    assert (seen, held()) == ([1, NET], None)


def test_the_collector_finalizes_a_cycle_confined(wrap):
    seen, cycle = [], []
    cycle.append(wrap(generator)(seen, cycle))
    gc.collect(0)
    next(cycle[0])
    del cycle
    gc.collect()
    assert seen == [NET]


def test_a_started_generator_that_is_returned_and_dropped(confine):
    @confine("net")
    def start(seen):
        steps = generator(seen)
        next(steps)
        return steps

    seen = []
    start(seen)
    assert seen == [NET]


def test_cleanup_that_cannot_be_confined_does_not_run(confine):
    seen = []
    steps = confine("net")(generator)(seen)
    with scope("rpath"), pytest.raises(ThreadboxError, match='cannot add "net"'):
        next(steps)
    gc.collect()
    assert seen == []


def test_cancellation(wrap):
    async def main(seen):
        task = asyncio.create_task(wrap(coroutine)(seen))
        await asyncio.sleep(0)
        seen.append(held())
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
        return seen, task.cancelled()

    assert asyncio.run(main([])) == ([NET, None, NET], True)


@pytest.mark.parametrize("ending", ["aclose", "exhausted", "dropped", "shutdown"])
def test_async_generators(wrap, ending):
    seen, kept = [], []

    async def main():
        steps = wrap(stream)(seen)
        got = [await anext(steps), held(), await steps.asend(1), await steps.athrow(KeyError())]
        if ending == "aclose":
            await steps.aclose()
        elif ending == "exhausted":
            assert [value async for value in steps] == []
        elif ending == "shutdown":
            kept.append(steps)
        del steps
        for _ in range(5):
            await asyncio.sleep(0)
        return got

    assert asyncio.run(main()) == [NET, None, NET, NET]
    assert seen == [1, NET]


def test_two_tasks_on_one_loop_hold_different_promises(confine, tmp_path):
    async def write(name):
        outcomes = []
        for _ in range(3):
            await asyncio.sleep(0)
            try:
                (tmp_path / name).touch()
                outcomes.append(True)
            except PermissionError:
                outcomes.append(False)
        return outcomes

    async def main():
        return await asyncio.gather(
            confine("wpath", on_violation="deny")(write)("writer"),
            confine("rpath", on_violation="deny")(write)("reader"),
        )

    assert asyncio.run(main()) == [[True] * 3, [False] * 3]
    assert [file.name for file in tmp_path.iterdir()] == ["writer"]
