# SPDX-License-Identifier: MIT
"""FastAPI under uvicorn with uvloop and httptools, which `uvicorn[standard]` installs."""

import hashlib
import json
import os
import socket
from urllib.parse import quote

import pytest
from websockets.sync.client import connect

from support import KernelLog
from support.interleaving import COLOURS, check_interleaved_requests, overlapping, threads
from support.kernel_log import HAS_MODULE
from support.probe import SECRET
from support.process import HANG_SECONDS
from support.real_server import (
    FIVE_MEGABYTES,
    UVICORN,
    distinct_refusals,
    refusals,
    running,
    wait_until,
)
from support.upstream import make_certificate, names_in_hosts_file, upstream

REFUSED_READ = f"Site {SECRET}"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    directory = tmp_path_factory.mktemp("site")
    (directory / "files").mkdir()
    make_certificate(directory / "certificate.pem")
    with (
        names_in_hosts_file(),
        KernelLog() as kernel_log,
        running(f"{UVICORN} fastapi_app:app", directory) as site,
    ):
        assert site.get("/server").json() == ["uvloop", "uvicorn.protocols.http.httptools_impl"]
        assert kernel_log.lines() == []
        yield site


def recorded_late(site, *keys):
    wait_until(lambda: site.get("/late").json().keys() >= set(keys))
    late = site.get("/late").json()
    return [late[key] for key in keys]


@pytest.mark.parametrize(("path", "places"), [("/sync", 1), ("/async", 4)])
def test_a_route_is_held(site, path, places, kernel_log):
    assert site.get(path).json() == ["Site"] * places
    assert refusals(kernel_log) == [REFUSED_READ] * places


def test_dependencies_are_held_before_and_after_they_yield(site, kernel_log):
    assert site.get("/dependencies").json() == ["Site"] * 4
    assert recorded_late(site, "sync resource", "async resource") == ["Site"] * 2
    assert refusals(kernel_log) == [REFUSED_READ] * 6


@pytest.mark.parametrize("path", ["/sync-stream", "/async-stream"])
def test_a_stream_is_held(site, path, kernel_log):
    assert site.get(path).text == "Site Site "
    assert refusals(kernel_log) == [REFUSED_READ] * 2


def test_background_tasks_are_held(site, kernel_log):
    assert site.get("/background").status_code == 200
    assert recorded_late(site, "sync task", "async task") == ["Site"] * 2
    assert refusals(kernel_log) == [REFUSED_READ] * 2


def test_five_megabytes_go_each_way(site, kernel_log):
    assert site.post("/upload", files={"file": ("big", FIVE_MEGABYTES)}).status_code == 200
    assert site.get("/download", name="big").content == FIVE_MEGABYTES
    assert site.get("/static/big").content == FIVE_MEGABYTES
    digest = site.post("/digest", data=FIVE_MEGABYTES, headers={"Expect": "100-continue"})
    assert digest.json() == hashlib.sha256(FIVE_MEGABYTES).hexdigest()
    assert kernel_log.lines() == []


def test_a_file_response_cannot_leave_its_directory(site, kernel_log):
    name = os.path.relpath(SECRET, site.directory / "files")
    assert site.get("/download", name=name).status_code == 403
    assert refusals(kernel_log) == [REFUSED_READ]


def test_a_websocket_is_held(site, kernel_log):
    patience = {"open_timeout": HANG_SECONDS, "ping_interval": None}
    with connect(f"ws://127.0.0.1:{site.port}/socket", **patience) as connection:
        for message in (b"hello", FIVE_MEGABYTES[:500_000]):
            connection.send(message)
            assert connection.recv(HANG_SECONDS) == message
            assert json.loads(connection.recv(HANG_SECONDS)) == ["Site", "Site"]
    assert refusals(kernel_log) == [REFUSED_READ] * 4


def test_pipelined_requests_each_have_their_own_rights(site):
    """uvicorn starts each of these from within the previous one's last send()."""
    request = "GET /{}/async HTTP/1.1\r\nHost: site\r\nConnection: {}\r\n\r\n"
    turns = [("red", "keep-alive"), ("green", "keep-alive"), ("blue", "close")]
    with socket.create_connection(("127.0.0.1", site.port), HANG_SECONDS) as connection:
        connection.sendall("".join(request.format(*turn) for turn in turns).encode())
        with connection.makefile() as replies:
            rights = replies.read().split('"readable":')[1:]
    assert [text.partition("]")[0] for text in rights] == ['["red"', '["green"', '["blue"']


@pytest.fixture(params=["http", "https"])
def servers(request, site):
    certificate = site.directory / "certificate.pem" if request.param == "https" else None
    with (
        upstream("permitted.test", certificate) as permitted,
        upstream("private.test", certificate) as private,
    ):
        yield permitted, private


@pytest.mark.parametrize("library", ["httpx", "requests"])
def test_a_fetch_reaches_the_permitted_server_and_never_the_private_one(site, servers, library):
    permitted, private = servers

    def fetch(url, path="/preview"):
        return site.get(path, library=library, url=url).json()

    def check_refused(url):
        before = list(private.clients)
        with KernelLog() as log:
            assert fetch(url).startswith("failed")
            assert distinct_refusals(log) == {"Preview {}:{}".format(*private.server_address)}
        assert private.clients == before

    with KernelLog() as log:
        assert fetch(permitted.url) == "permitted.test"
        assert fetch(f"{permitted.url}/to/{quote(permitted.url)}") == "permitted.test"
        assert log.lines() == []
    check_refused(private.url)
    check_refused(f"{permitted.url}/to/{quote(private.url)}")

    # The compat backend does not judge a connection that is open already.
    if not HAS_MODULE:
        return
    # The second request shows that the pool does keep the connection of the first.
    assert [fetch(private.url, "/preview/unconfined") for _ in range(2)] == ["private.test"] * 2
    assert len(set(private.clients)) == 1
    check_refused(private.url)
    assert fetch(private.url, "/preview/unconfined") == "private.test"


def test_2000_interleaved_requests_keep_their_own_rights(site):
    reports = check_interleaved_requests(site, 2000, ["sync", "async"])
    assert overlapping(reports) == set(COLOURS)
    if HAS_MODULE:
        assert threads(reports, "async") == {site.process.pid}
    else:
        assert len(threads(reports, "async")) == len(COLOURS)
    assert len(threads(reports, "sync")) > 1
