# SPDX-License-Identifier: MIT
import hashlib
import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from support.web import GUNICORN, REFUSED, Client, calling, running_touch, serve_example

PROBES = """
import threading
from app import app, upload

app.add_url_rule("/unconfined", "unconfined", upload.__wrapped__, methods=["POST"])

@app.after_request
def name_the_thread(response):
    response.headers["Thread"] = threading.get_native_id()
    return response
"""
CLIENTS = 4
ROUNDS = 125
HOSTILE_EVERY = 25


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


def ordinary_requests(number):
    text = f"document {number}"
    return [
        ("PUT", f"/documents/{number}", text, "stored"),
        ("POST", "/checksum", text, hashlib.sha256(text.encode()).hexdigest()),
        ("GET", f"/documents/{number}", None, text),
        ("POST", "/upload", pickle.dumps(text), f"received {text!r}"),
    ]


def test_the_uploads_work_unconfined(client, hostile, tmp_path, kernel_log):
    assert client.ask("POST", "/unconfined", hostile["rpath"]) == (200, "received 'swordfish'")
    assert client.ask("POST", "/unconfined", hostile["wpath"])[0] == 200
    assert client.ask("POST", "/unconfined", hostile["proc"])[0] == 200
    assert (tmp_path / "secret").read_text() == "defaced"
    assert (tmp_path / "ran").exists()
    assert kernel_log.lines() == []


def test_a_large_body_needs_no_net(client, kernel_log):
    body = bytes(600_000)
    assert client.ask("POST", "/checksum", body) == (200, hashlib.sha256(body).hexdigest())
    assert kernel_log.lines() == []


def test_two_threads_serve_mixed_requests_among_hostile_ones(client, hostile, tmp_path, kernel_log):
    def visit(first):
        served = []
        with closing(Client(client.port)) as visitor:
            for number in range(first, first + ROUNDS):
                for kind, (method, path, body, reply) in enumerate(ordinary_requests(number)):
                    assert visitor.ask(method, path, body) == (200, reply)
                    served.append((visitor.headers["Thread"], kind))
                if number % HOSTILE_EVERY == 0:
                    for upload in hostile.values():
                        assert visitor.ask("POST", "/upload", upload) == REFUSED
        return served

    with ThreadPoolExecutor(CLIENTS) as pool:
        visits = pool.map(visit, range(0, CLIENTS * ROUNDS, ROUNDS))
        served = [request for requests in visits for request in requests]

    assert len(served) == 2000
    threads = {thread for thread, _ in served}
    assert len(threads) == 2
    assert set(served) == {(thread, kind) for thread in threads for kind in range(4)}
    assert not (tmp_path / "ran").exists()
    assert (tmp_path / "secret").read_text() == "swordfish"
    lines = kernel_log.lines()
    assert all("denied for Thread: Upload " in line for line in lines), lines
    for promise in hostile:
        denials = [line for line in lines if line.startswith(f"threadbox: {promise} promise: ")]
        assert len(denials) >= CLIENTS * ROUNDS // HOSTILE_EVERY, promise
