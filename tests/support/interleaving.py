# SPDX-License-Identifier: MIT
"""Sends a server many requests at once, under the policies of tests/servers/apps/rights.py."""

import http.client
import itertools
import json
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from support.kernel_log import HAS_MODULE, KernelLog
from support.real_server import confined_threads, refusals, wait_until
from support.web import Client

COLOURS = ("red", "green", "blue")
CLIENTS = 10
# The kernel's log is read after this many requests, before it can wrap round.
BATCH = 100
LOG_BURST = Path("/proc/sys/kernel/threadbox/log_burst")


def check_interleaved_requests(site, count, views):
    """Each request has its own rights and no others. Returns what each of them reported."""
    turns = itertools.cycle(itertools.product(views, COLOURS))
    plan = list(itertools.islice(turns, count))
    reports = []
    with _every_line_logged(), KernelLog() as log, ThreadPoolExecutor(CLIENTS) as pool:
        for start in range(0, count, BATCH):
            shares = [plan[start + n : start + BATCH : CLIENTS] for n in range(CLIENTS)]
            for share in pool.map(_visit, itertools.repeat(site), shares):
                reports += share
            log.lines()
        logged = refusals(log)

    assert len(reports) == count
    assert [report for report in reports if report["readable"] != [report["colour"]]] == []
    if not HAS_MODULE:
        return reports
    assert Counter(logged) == Counter(
        f"{colour} {site.directory}/{other}/file"
        for _, colour in plan
        for other in COLOURS
        if other != colour
    )
    [pid] = {report["pid"] for report in reports}
    _check_listing(site, pid)
    # The last request may still be on its way out of the sandbox.
    wait_until(lambda: not confined_threads(pid))
    return reports


def overlapping(reports):
    """The policies that had a request begin while one under another policy was running."""
    return {report["colour"] for report in reports if report["beside"]}


def threads(reports, view):
    return {report["tid"] for report in reports if report["view"] == view}


def _visit(site, share):
    """The requests share a connection, on which one policy follows another."""
    reports = []
    with closing(Client(site.port)) as client:
        for view, colour in share:
            try:
                status, text = client.ask("GET", f"/{colour}/{view}")
            except (http.client.RemoteDisconnected, ConnectionError):
                # The server closes a connection that was idle for a few seconds.
                client.close()
                status, text = client.ask("GET", f"/{colour}/{view}")
            assert status == 200, text
            reports.append(json.loads(text) | {"view": view, "colour": colour})
    return reports


def _check_listing(site, pid):
    """An empty list proves something only if the kernel does list a request that is running."""
    os.mkfifo(site.directory / "red/fifo")
    with closing(Client(site.port)) as client:
        client.request("GET", "/red/hold")
        with open(site.directory / "red/fifo", "w"):
            assert "red" in confined_threads(pid).values()
        assert client.answer()[0] == 200


@contextmanager
def _every_line_logged():
    if not HAS_MODULE:
        yield
        return
    before = LOG_BURST.read_text()
    LOG_BURST.write_text("1000000")
    try:
        yield
    finally:
        LOG_BURST.write_text(before)
