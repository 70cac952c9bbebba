# SPDX-License-Identifier: MIT
"""Serves the web examples on loopback, and makes uploads for them."""

import http.client
import os
import pickle
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

from support.process import HANG_SECONDS
from support.server import free_port, serve

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
REFUSED = (403, "stopped by the sandbox")
GUNICORN = (
    "gunicorn --bind 127.0.0.1:{port} --worker-class gthread --threads 2"
    " --timeout 0 --keep-alive 300 --no-control-socket"
)
UVICORN = "uvicorn --host 127.0.0.1 --port {port} --timeout-keep-alive 300 --no-access-log"


class Client(http.client.HTTPConnection):
    """One kept-alive connection."""

    def __init__(self, port):
        super().__init__("127.0.0.1", port, timeout=HANG_SECONDS)

    def ask(self, method, path, body=None):
        self.request(method, path, body)
        return self.answer()

    def answer(self):
        reply = self.getresponse()
        self.headers = reply.headers
        return reply.status, reply.read().decode()


@contextmanager
def serve_example(name, server, probes, directory):
    """Yields a client. `probes` is a module that imports the example and adds what a test needs."""
    (directory / "probed.py").write_text(probes)
    (directory / "data").mkdir()
    search_path = [str(EXAMPLES / name), *filter(None, [os.environ.get("PYTHONPATH")])]
    env = os.environ | {"DATA": str(directory / "data"), "PYTHONPATH": ":".join(search_path)}
    port = free_port()
    argv = [sys.executable, "-m", *server.format(port=port).split(), "probed:app"]
    with serve(argv, port, cwd=directory, env=env), closing(Client(port)) as client:
        yield client


def calling(function, *arguments):
    """A pickle that makes this call when it is loaded."""

    class Payload:
        def __reduce__(self):
            return function, arguments

    return pickle.dumps(Payload())


def running_touch(path):
    return calling(subprocess.check_call, ["/usr/bin/touch", str(path)])
