# SPDX-License-Identifier: MIT
"""The sandbox stays with its greenlet."""

import asyncio

import greenlet
import pytest

from support import ROOT, run_python
from support.probe import holder
from threadbox import confine, trusted

pytestmark = pytest.mark.module_only("a greenlet cannot switch to another thread's")

box = confine("", "box")


def test_a_switch_takes_the_sandbox_along():
    main, seen = greenlet.getcurrent(), []

    @box
    def work():
        main.switch()
        seen.append(holder())
        greenlet.greenlet(lambda: seen.append(holder())).switch()

    worker = greenlet.greenlet(work)
    worker.switch()
    seen.append(holder())
    worker.switch()
    assert seen == [None, "box", "box"]


def test_a_greenlet_that_shares_its_tasks_context_does_not_change_the_tasks_sandbox(run):
    """This is how SQLAlchemy runs plain code inside a coroutine."""

    async def through_a_greenlet(decorator):
        driver = greenlet.getcurrent()
        worker = greenlet.greenlet(decorator(lambda: driver.switch()))  # noqa: PLW0108
        worker.gr_context = driver.gr_context
        worker.switch()
        await asyncio.sleep(0)
        worker.switch()
        return holder()

    async def main():
        confined = box(asyncio.create_task)(through_a_greenlet(trusted_already))
        return await confined, await through_a_greenlet(box)

    call_trusted = trusted(lambda function: function())

    def trusted_already(function):
        return lambda: call_trusted(function)

    assert run(main()) == ("box", None)


def run_with_probe(source):
    return run_python(source, cwd=ROOT / "tests")


@pytest.mark.parametrize("first", ["threadbox.confine('')", "pass"])
def test_gevent(first):
    done = run_with_probe(f"""
        import threadbox
        {first}
        import gevent.monkey
        gevent.monkey.patch_all()
        import gevent.server, socket, threading, time
        from concurrent.futures import ThreadPoolExecutor
        from support.probe import holder

        def everywhere():
            seen = []
            note = lambda: seen.append(holder())
            time.sleep(0.01)
            note()
            gevent.spawn(note).join()
            gevent.spawn_later(0.01, note).join()
            gevent.spawn_raw(note)
            gevent.get_hub().threadpool.apply(note)
            pool.submit(note).result()
            thread = threading.Thread(target=note)
            thread.start()
            thread.join()
            server = gevent.server.StreamServer(("127.0.0.1", 0), lambda *_: note())
            server.start()
            socket.create_connection(("localhost", server.server_port)).recv(1)
            server.stop()
            return len(seen), *set(seen)

        pool = ThreadPoolExecutor(1)
        print(*threadbox.confine("net", "first")(everywhere)())
        calls = [threadbox.confine("net", name)(everywhere) for name in "ab"] + [everywhere]
        for each in [gevent.spawn(call) for call in calls]:
            print(*each.get())
        gevent.get_hub().loop.run_callback(lambda: print("hub", holder()))
        gevent.sleep(0.01)
    """)
    expected = ["8 first", "8 a", "8 b", "8 None", "hub None"]
    assert done.stdout.splitlines() == expected, done.stderr
