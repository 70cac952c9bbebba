# SPDX-License-Identifier: MIT
"""Flask under each of gunicorn's workers, with the application loaded after and before the fork."""

import os

import pytest

from support import KernelLog
from support.interleaving import COLOURS, check_interleaved_requests, overlapping, threads
from support.kernel_log import HAS_MODULE
from support.probe import SECRET
from support.real_server import (
    FIVE_MEGABYTES,
    GUNICORN,
    distinct_refusals,
    refusals,
    running,
    wait_until,
)
from support.upstream import names_in_hosts_file, upstream

# gthread has one thread by default, on which no requests could interleave.
WORKERS = {"sync": "", "gthread": "-k gthread --threads 4", "gevent": "-k gevent"}
MARKS = {"gevent": pytest.mark.module_only("gevent")}
SERVERS = [
    pytest.param(f"{worker}{loading}", marks=MARKS.get(worker, ()))
    for worker in WORKERS
    for loading in ("", " --preload")
]
REFUSED_READ = f"Site {SECRET}"


@pytest.fixture(scope="module", params=SERVERS)
def site(request, tmp_path_factory):
    worker, _, loading = request.param.partition(" ")
    directory = tmp_path_factory.mktemp("site")
    for name in ("files", "logs", "templates"):
        (directory / name).mkdir()
    (directory / "templates/page.html").write_text("Hello, {{ name }}")
    with (
        names_in_hosts_file(),
        KernelLog() as kernel_log,
        running(f"{GUNICORN} {WORKERS[worker]} {loading} flask_app:app", directory) as site,
    ):
        site.worker = worker
        assert site.get("/").text == "Hello, Ada"
        assert kernel_log.lines() == []
        yield site


def test_five_megabytes_go_each_way(site, kernel_log):
    assert site.post("/upload", files={"file": ("big", FIVE_MEGABYTES)}).status_code == 200
    assert site.get("/download", name="big").content == FIVE_MEGABYTES
    assert kernel_log.lines() == []


def test_the_log_rotates(site, kernel_log):
    assert site.get("/log").status_code == 200
    files = [file.read_text().splitlines() for file in (site.directory / "logs").iterdir()]
    assert (len(files), sum(map(len, files))) == (10, 20)
    assert kernel_log.lines() == []


def test_a_path_that_leaves_its_directory_is_refused(site, kernel_log):
    name = os.path.relpath(SECRET, site.directory / "files")
    assert site.get("/download", name=name).status_code == 403
    assert refusals(kernel_log) == [REFUSED_READ]


def test_a_stream_is_held_until_it_is_closed(site, kernel_log):
    assert site.get("/stream").text == "Site Site "
    assert wait_until(lambda: site.get("/late").json()) == ["Site"]
    assert refusals(kernel_log) == [REFUSED_READ] * 3


def test_jobs_are_held_and_their_pool_is_not(site):
    on_gevent = ["Site", "Site"] if site.worker == "gevent" else []
    assert site.get("/jobs").json() == ["Site", None, *on_gevent]


def test_a_fetch_reaches_only_the_permitted_server(site):
    with upstream("permitted.test") as permitted, upstream("private.test") as private:
        assert site.get("/preview", url=permitted.url).text == "permitted.test"
        assert site.get("/preview", url=private.url).status_code == 403
        assert private.clients == []


@pytest.mark.module_only("pooled connections")
def test_a_warm_session_reaches_only_the_permitted_server(site, kernel_log):
    with upstream("permitted.test") as permitted, upstream("private.test") as private:
        assert site.get("/preview", url=permitted.url).text == "permitted.test"
        assert site.get("/preview/unconfined", url=private.url).text == "private.test"
        assert kernel_log.lines() == []
        # The first of these finds the open connection, and the second has to make one.
        for _ in range(2):
            assert site.get("/preview", url=private.url).status_code == 403
        assert len(private.clients) == 1
        assert distinct_refusals(kernel_log) == {"Preview {}:{}".format(*private.server_address)}


def test_interleaved_requests_keep_their_own_rights(site):
    reports = check_interleaved_requests(site, 30 if site.worker == "sync" else 100, ["sync"])
    assert overlapping(reports) == (set() if site.worker == "sync" else set(COLOURS))
    # Without the module, each of the server's threads has a worker for each policy.
    for_one_thread = 1 if HAS_MODULE else len(COLOURS)
    assert (len(threads(reports, "sync")) > for_one_thread) == (site.worker == "gthread")
