# SPDX-License-Identifier: MIT
"""The sandbox stays with its greenlet."""

import greenlet
import pytest

from support import ROOT, run_python
from support.probe import holder
from threadbox import confine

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


def run_with_probe(source):
    return run_python(source, cwd=ROOT / "tests")


@pytest.mark.parametrize("first", ["threadbox.confine('')", "pass"])
def test_gevent(first):
    done = run_with_probe(f"""
        import threadbox
        {first}
        import gevent.monkey
        gevent.monkey.patch_all()
        import gevent, socket, threading, time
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
            socket.getaddrinfo("localhost", 80)
            return len(seen), *set(seen)

        pool = ThreadPoolExecutor(1)
        print(*threadbox.confine("net", "first")(everywhere)())
        calls = [threadbox.confine("net", name)(everywhere) for name in "ab"] + [everywhere]
        for each in [gevent.spawn(call) for call in calls]:
            print(*each.get())
        gevent.get_hub().loop.run_callback(lambda: print("hub", holder()))
        gevent.sleep(0.01)
    """)
    expected = ["7 first", "7 a", "7 b", "7 None", "hub None"]
    assert done.stdout.splitlines() == expected, done.stderr
