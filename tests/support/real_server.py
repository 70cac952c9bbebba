# SPDX-License-Identifier: MIT
"""Runs a program of tests/servers/apps under a real server, and asks the kernel about it."""

import os
import re
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import ANY

import requests

from support.kernel_log import HAS_MODULE
from support.process import HANG_SECONDS
from support.server import free_port, serve

TESTS = Path(__file__).resolve().parents[1]
THREADS = Path("/sys/kernel/security/threadbox/threads")
FIVE_MEGABYTES = os.urandom(5 << 20)

# Under emulation, a worker may need more than gunicorn's 30 seconds to import its application.
GUNICORN = f"-m gunicorn --bind 127.0.0.1:{{port}} --timeout {HANG_SECONDS}"
UVICORN = "-m uvicorn --port {port}"


class Site:
    """A running server. Each request has a connection of its own, and follows no redirect."""

    def __init__(self, process, port, directory):
        self.process, self.port, self.directory = process, port, directory

    def request(self, method, path, **options):
        url = f"http://127.0.0.1:{self.port}{path}"
        return requests.request(method, url, timeout=HANG_SECONDS, allow_redirects=False, **options)

    def get(self, path, **parameters):
        return self.request("GET", path, params=parameters)

    def post(self, path, **options):
        return self.request("POST", path, **options)


def environment(**more):
    search_path = [str(TESTS), f"{TESTS}/servers/apps", os.environ.get("PYTHONPATH")]
    return os.environ | {"PYTHONPATH": ":".join(filter(None, search_path))} | more


@contextmanager
def running(command, directory, **variables):
    """Yields a Site. `command` holds the arguments of Python, with {port} where the port goes."""
    port = free_port()
    argv = [sys.executable, *command.format(port=port).split()]
    with serve(argv, port, cwd=directory, env=environment(**variables)) as process:
        yield Site(process, port, directory)


def wait_until(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result


def confined_threads(pid):
    """The name of each sandbox that the kernel has on a thread of this process, by thread id."""
    rows = re.findall(rf"(?m)^pid={pid} tid=(\d+) .* name=(.*)$", THREADS.read_text())
    return {int(tid): name for tid, name in rows}


def refusals(kernel_log):
    """Each line as the sandbox's name and the path or address. Any other line is left as it is.

    Only the module has a log. Without it, a test rests on what its client sees.
    """
    if not HAS_MODULE:
        return ANY
    refusal = r".* denied for Thread: (.*?) pid=.* mode=deny .* (?:path|address)=(\S+).*"
    return [re.sub(refusal, r"\1 \2", line) for line in kernel_log.lines()]


def distinct_refusals(kernel_log):
    return set(refusals(kernel_log)) if HAS_MODULE else ANY
