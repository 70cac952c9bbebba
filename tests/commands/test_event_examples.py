# SPDX-License-Identifier: MIT
"""The scripts of examples/watched-runs."""

import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support import ROOT

PYTHON = os.path.realpath(sys.executable)
FETCH = "curl -qsf --noproxy '*'"


class Greeter(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"hello\n")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Greeter) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{http.server_port}"
        http.shutdown()


def example(user, name, *arguments):
    user.make({name: (ROOT / "examples/watched-runs" / name).read_text()})
    result = user.run(PYTHON, "-B", name, *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


def test_an_install_keeps_the_network_and_its_test_step_loses_it(user, server):
    fetch = f"{FETCH} {server} || echo offline\n"
    makefile = f"check:\n\t@{fetch}\t@./pytest\n\t@{fetch}"
    user.make({"Makefile": makefile, "pytest": f"#!/bin/sh\n{fetch}"})
    assert example(user, "offline_tests.py", "make", "check") == ["hello", "offline", "offline"]


@pytest.mark.parametrize(
    ("files", "end"),
    [("secrets/a", "committed"), ("secrets/b secrets/b", "committed"),
     ("secrets/a secrets/b", "discarded"), ("secrets/a link", "discarded")],
)  # fmt: skip
def test_a_run_may_read_either_secret_but_not_both(user, files, end):
    user.make({"secrets/a": "A", "secrets/b": "B", "out/old": ""})
    (user.home / "link").symlink_to("secrets/b")
    assert example(user, "either_secret.py", "sh", "-c", f"cat {files} >out/new") == [end]
    assert (user.home / "out/new").exists() == (end == "committed")


@pytest.mark.parametrize(("program", "end"), [(FETCH, "committed"), ("echo", "discarded")])
def test_a_run_must_contact_the_server(user, server, program, end):
    user.make({"out/old": ""})
    command = ["sh", "-c", f"{program} {server} >out/new"]
    assert example(user, "required_server.py", server, *command) == [end]
    assert (user.home / "out/new").exists() == (end == "committed")
    assert "no changes are held" in user.run("tbctl", "commit", "out").stderr
