# SPDX-License-Identifier: MIT
"""Isolated functions fail under threaded servers, which go on serving."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.real_server import FIVE_MEGABYTES, GUNICORN, running

SERVERS = {
    "gunicorn": f"{GUNICORN} --threads 8 isolating_app:app",
    "gunicorn-preload": f"{GUNICORN} --threads 8 --preload isolating_app:app",
    "werkzeug": "-m flask --app isolating_app run --port {port}",
}
FAILURES = {
    "crash": ("signal", "signal 11"),
    "loop": ("timeout", "timeout limit of 1 s"),
    "eat": ("memory", "memory limit of 32 MiB"),
    "return_payload": ("exit", "it holds a isolating_app.Payload"),
    "load_payload": ("violation", "for a violation"),
}


@pytest.mark.parametrize("command", SERVERS.values(), ids=SERVERS)
def test_each_failure_costs_only_its_own_request(command, tmp_path):
    with running(command, tmp_path) as site, ThreadPoolExecutor(8) as clients:
        server = int(site.post("/", data=b"").headers["Server-Pid"])
        failures = {name: clients.submit(site.get, f"/{name}") for name in FAILURES}
        bodies = [b"request %d" % number for number in range(20)]
        replies = clients.map(lambda body: site.post("/", data=body).content, bodies)
        assert list(replies) == [body[::-1] for body in bodies]
        for name, (outcome, words) in FAILURES.items():
            reply = failures[name].result().json()
            assert (reply["outcome"], reply["server"]) == (outcome, server), reply
            assert words in reply["message"]
        last = site.post("/", data=FIVE_MEGABYTES)
        assert (last.content, int(last.headers["Server-Pid"])) == (FIVE_MEGABYTES[::-1], server)
    assert not (tmp_path / "owned").exists()
