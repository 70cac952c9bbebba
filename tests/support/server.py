# SPDX-License-Identifier: MIT
"""Starts a server on loopback for the length of a test."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

from support.process import HANG_SECONDS


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serve(argv, port, **options):
    """Yields the Popen of a command once it accepts on the port; then ends it and its children."""
    with subprocess.Popen(list(map(str, argv)), start_new_session=True, **options) as server:
        try:
            _wait_until_listening(server, port)
            yield server
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


def _wait_until_listening(server, port):
    deadline = time.monotonic() + HANG_SECONDS
    while True:
        assert server.poll() is None, f"{server.args} ended with status {server.returncode}"
        assert time.monotonic() < deadline, f"{server.args} never listened on port {port}"
        try:
            socket.create_connection(("127.0.0.1", port)).close()
        except ConnectionRefusedError:
            time.sleep(0.05)
        else:
            return
