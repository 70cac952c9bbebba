# SPDX-License-Identifier: MIT
import pickle
from contextlib import closing
from pathlib import Path

import pytest

from support.web import REFUSED, UVICORN, Client, calling, running_touch, serve_example

PROBES = """
import inspect
from fastapi import FastAPI
import app as example

app = FastAPI(default_response_class=example.PlainTextResponse)
app.post("/unconfined")(inspect.unwrap(example.preview))
app.mount("/", example.app)
"""
CONTINUE = b"HTTP/1.1 100 Continue\r\n\r\n"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with serve_example("fastapi-uvicorn", UVICORN, PROBES, tmp_path_factory.mktemp("app")) as it:
        yield it


def start(client, method, path, body):
    """Returns once the route is suspended on the body, which is when uvicorn asks for it."""
    client.request(method, path, headers={"Content-Length": len(body), "Expect": "100-continue"})
    assert client.sock.recv(len(CONTINUE)) == CONTINUE


def test_a_document_is_stored_and_fetched(client, kernel_log):
    text = "hello" * 50_000
    assert client.ask("PUT", "/documents/1", pickle.dumps(text)) == (200, "stored")
    assert client.ask("GET", "/documents?name=1") == (200, text)
    assert client.ask("POST", "/preview", pickle.dumps(text)) == (200, text)
    assert kernel_log.lines() == []


def test_path_traversal_is_stopped(client, kernel_log):
    assert client.ask("GET", f"/documents?name={'../' * 10}etc/passwd") == REFUSED
    (line,) = kernel_log.lines()
    assert "path=/etc/passwd" in line


@pytest.mark.parametrize(("method", "path"), [("PUT", "/documents/2"), ("POST", "/preview")])
def test_an_upload_cannot_run_a_command(client, method, path, tmp_path):
    assert client.ask(method, path, running_touch(tmp_path / "ran")) == REFUSED
    assert not (tmp_path / "ran").exists()


def test_routes_that_wait_together_keep_their_own_rights(client, kernel_log):
    write = calling(Path.write_text, Path("data/note"), "text")
    with closing(Client(client.port)) as store, closing(Client(client.port)) as preview:
        start(store, "PUT", "/documents/3", write)
        start(preview, "POST", "/preview", write)
        store.send(write)
        assert store.answer() == (200, "stored")
        preview.send(write)
        assert preview.answer() == REFUSED
    (line,) = kernel_log.lines()
    assert line.startswith("threadbox: wpath promise: denied for Thread: Preview ")


def test_the_uploads_work_unconfined(client, tmp_path):
    file = tmp_path / "file"
    assert client.ask("POST", "/unconfined", running_touch(file))[0] == 200
    assert file.exists()
    assert client.ask("POST", "/unconfined", calling(Path.write_text, file, "defaced"))[0] == 200
