# SPDX-License-Identifier: MIT
"""Generators and coroutines that a plain function returns, and that others hold too."""

import asyncio
import gc
import types

import pytest

from threadbox import current, sandbox_function, scope

NET = {"net"}


def held():
    return current() and current().promises


@pytest.fixture(params=[scope, sandbox_function])
def wrap(request):
    return request.param("net")(lambda lazy: lazy)


def numbers(seen, cycle=None):
    try:
        yield from range(9)
    finally:
        seen.append(held())


async def awaiting(seen, cycle=None):
    await types.coroutine(numbers)(seen)


async def stream(seen, cycle=None):
    try:
        for number in range(9):
            yield number
    finally:
        await asyncio.sleep(0)
        seen.append(held())


async def settle():
    gc.collect()
    for _ in range(9):
        await asyncio.sleep(0)


either_kind = pytest.mark.parametrize("make", [numbers, awaiting])


@either_kind
@pytest.mark.parametrize("in_cycle", [False, True])
def test_dropping_the_wrapper_leaves_it_open(wrap, make, in_cycle):
    seen = []
    shared = make(seen)
    cycle = [wrap(shared)]
    assert cycle[0].send(None) == 0
    if in_cycle:
        cycle.append(cycle)
    del cycle
    gc.collect()
    assert (shared.send(None), wrap(shared).send(None), shared.send(None), seen) == (1, 2, 3, [])


def test_dropping_an_unused_wrapper_leaves_it_open(wrap):
    shared = numbers([])
    wrap(shared)
    assert next(shared) == 0


@either_kind
@pytest.mark.parametrize("steps", [0, 1])
def test_closing_the_wrapper_closes_it(wrap, make, steps):
    seen = []
    shared = make(seen)
    shared.send(None)
    wrapper = wrap(shared)
    for _ in range(steps):
        wrapper.send(None)
    wrapper.close()
    del wrapper
    assert seen == [NET]


@either_kind
def test_the_last_of_two_wrappers_cleans_up_confined(wrap, make):
    seen = []
    shared = make(seen)
    first, second = wrap(shared), wrap(shared)
    first.send(None)
    del shared, first
    assert (second.send(None), seen) == (1, [])
    del second
    assert seen == [NET]


@either_kind
def test_one_that_only_holds_itself_is_cleaned_up_confined(wrap, make):
    seen, cycle = [], []
    cycle.append(make(seen, cycle))
    wrap(cycle[0]).send(None)
    del cycle
    gc.collect()
    assert seen == [NET]


@pytest.mark.parametrize("ending", ["dropped", "cycle", "shutdown"])
def test_an_async_generator_stays_open_and_is_cleaned_up_later(wrap, ending):
    seen, kept = [], []

    async def main():
        cycle = []
        shared = stream(seen, cycle)
        assert await anext(wrap(shared)) == 0
        await settle()
        assert (await anext(shared), await anext(wrap(shared))) == (1, 2)
        await settle()
        assert seen == []
        {"dropped": [], "cycle": cycle, "shutdown": kept}[ending].append(shared)
        del shared, cycle
        await settle()
        assert seen == ([] if kept else [NET])

    asyncio.run(main())
    assert seen == [NET]


def test_closing_the_wrapper_closes_an_async_generator(wrap):
    async def main(seen):
        shared = stream(seen)
        wrapper = wrap(shared)
        await anext(wrapper)
        await wrapper.aclose()
        return list(seen), await anext(shared, "closed")

    assert asyncio.run(main([])) == ([NET], "closed")
