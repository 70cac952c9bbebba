# SPDX-License-Identifier: MIT
import hashlib
import pickle
from pathlib import Path

import pytest

from support import KernelLog
from support.web import GUNICORN, REFUSED, calling, running_touch, serve_example

PROBES = """
from werkzeug.middleware.dispatcher import DispatcherMiddleware
import app as example

app = DispatcherMiddleware(example.app, {"/unconfined": example.service})
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with serve_example("gunicorn-flask", GUNICORN, PROBES, tmp_path_factory.mktemp("app")) as it:
        yield it


@pytest.fixture
def hostile(tmp_path):
    """Uploads, by the promise that each needs."""
    (tmp_path / "secret").write_text("swordfish")
    return {
        "proc": running_touch(tmp_path / "ran"),
        "wpath": calling(Path.write_text, tmp_path / "secret", "defaced"),
        "rpath": calling(Path.read_text, tmp_path / "secret"),
    }


def test_the_uploads_work_unconfined(client, hostile, tmp_path, kernel_log):
    assert client.ask("POST", "/unconfined/upload", hostile["rpath"]) == (
        200,
        "received 'swordfish'",
    )
    assert client.ask("POST", "/unconfined/upload", hostile["wpath"])[0] == 200
    assert client.ask("POST", "/unconfined/upload", hostile["proc"])[0] == 200
    assert (tmp_path / "secret").read_text() == "defaced"
    assert (tmp_path / "ran").exists()
    assert kernel_log.lines() == []


def test_a_large_body_needs_no_net(client, kernel_log):
    body = bytes(5 << 20)
    assert client.ask("POST", "/checksum", body) == (200, hashlib.sha256(body).hexdigest())
    assert kernel_log.lines() == []


def test_hostile_uploads_are_refused(client, hostile, tmp_path):
    for promise, upload in hostile.items():
        with KernelLog() as log:
            assert client.ask("POST", "/upload", upload) == REFUSED
            [start] = {line.partition(" pid=")[0] for line in log.lines()}
        assert start == f"threadbox: {promise} promise: denied for Thread: Service"
    assert not (tmp_path / "ran").exists()
    assert (tmp_path / "secret").read_text() == "swordfish"
    assert client.ask("POST", "/upload", pickle.dumps("tea")) == (200, "received 'tea'")


def test_only_their_own_route_reaches_the_documents(client, kernel_log):
    assert client.ask("PUT", "/documents/1", "minutes") == (200, "stored")
    assert client.ask("GET", "/documents/1") == (200, "minutes")
    assert kernel_log.lines() == []
    assert client.ask("POST", "/upload", calling(Path.read_text, Path("data/1"))) == REFUSED
