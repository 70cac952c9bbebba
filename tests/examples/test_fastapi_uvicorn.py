# SPDX-License-Identifier: MIT
import json
import pickle
import time
from contextlib import closing
from pathlib import Path

import pytest

from support.process import HANG_SECONDS
from support.web import REFUSED, UVICORN, Client, calling, running_touch, serve_example

PROBES = """
import json
import app as example
from threadbox import current

waiting = []
example.app.post("/unconfined")(example.preview.__wrapped__)

@example.app.get("/waiting")
async def report():
    assert current() is None
    return json.dumps(sorted(waiting))

async def app(connection, receive, send):
    async def watched_receive():
        if (sandbox := current()) is None:
            return await receive()
        waiting.append(sorted(sandbox.promises))
        try:
            return await receive()
        finally:
            waiting.remove(sorted(sandbox.promises))

    await example.app(connection, watched_receive, send)
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with serve_example("fastapi-uvicorn", UVICORN, PROBES, tmp_path_factory.mktemp("app")) as it:
        yield it


def overlap(client, to_store, to_compare):
    """Withholds both bodies until both routes are suspended on them; returns the answers."""
    with closing(Client(client.port)) as store, closing(Client(client.port)) as compare:
        store.request("PUT", "/documents/1", headers={"Content-Length": len(to_store)})
        compare.request("POST", "/documents/1/compare", headers={"Content-Length": len(to_compare)})
        deadline = time.monotonic() + HANG_SECONDS
        while len(waiting := json.loads(client.ask("GET", "/waiting")[1])) < 2:
            assert time.monotonic() < deadline, waiting
        assert waiting == [["rpath"], ["wpath"]]
        store.send(to_store)
        stored = store.answer()
        compare.send(to_compare)
        return stored, compare.answer()


def test_a_sync_route_is_confined(client, tmp_path, kernel_log):
    assert client.ask("POST", "/preview", running_touch(tmp_path / "ran")) == REFUSED
    assert client.ask("POST", "/preview", pickle.dumps("hello")) == (200, "hello")
    assert not (tmp_path / "ran").exists()
    lines = kernel_log.lines()
    assert lines
    assert all("proc promise: denied for Thread: Preview " in line for line in lines), lines


def test_concurrent_async_routes_use_their_own_promises(client, kernel_log):
    text = pickle.dumps("hello" * 50_000)
    assert overlap(client, text, text) == ((200, "stored"), (200, "same"))
    assert kernel_log.lines() == []


def test_concurrent_async_routes_lack_each_others_promises(client, tmp_path, kernel_log):
    secret = tmp_path / "secret"
    secret.write_text("swordfish")
    read, write = calling(Path.read_text, secret), calling(Path.write_text, secret, "defaced")

    assert overlap(client, read, write) == (REFUSED, REFUSED)
    assert secret.read_text() == "swordfish"
    stored, compared = kernel_log.lines()
    assert stored.startswith("threadbox: rpath promise: denied for Thread: Store ")
    assert compared.startswith("threadbox: wpath promise: denied for Thread: Compare ")


def test_the_uploads_work_unconfined(client, tmp_path):
    file = tmp_path / "file"
    assert client.ask("POST", "/unconfined", running_touch(file))[0] == 200
    assert file.exists()
    assert client.ask("POST", "/unconfined", calling(Path.write_text, file, "defaced"))[0] == 200
    assert client.ask("POST", "/unconfined", calling(Path.read_text, file)) == (200, "defaced")
