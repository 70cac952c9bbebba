# SPDX-License-Identifier: MIT
"""Helpers for the suites that run on Debian, as a user who has sudo."""

import json
import pickle
import shlex
import subprocess
import time
from contextlib import closing

from support.web import REFUSED, Client, running_touch

# This only catches hangs: a whole distribution under emulation is slow.
HANG_SECONDS = 1200
PORT = 8000


def attempt(command, *arguments, **options):
    """Runs a command, which is split as a shell would split it, with further arguments."""
    return subprocess.run(
        [*shlex.split(command), *arguments],
        capture_output=True,
        errors="backslashreplace",
        timeout=HANG_SECONDS,
        check=False,
        **options,
    )


def output(command, *arguments, **options):
    done = attempt(command, *arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def eventually(read, *parts):
    """Waits for a line of read() that has all the parts, since daemons write their logs later."""
    deadline = time.monotonic() + HANG_SECONDS / 10
    while True:
        text = read()
        for line in text.splitlines():
            if all(part in line for part in parts):
                return line
        assert time.monotonic() < deadline, f"no line has {parts} in:\n{text}"
        time.sleep(1)


def audited_violations():
    """Threadbox's records in auditd's log. ausearch fails while there are none."""
    return attempt("sudo ausearch --input-logs --raw --message 1490").stdout


def ask(method, path, body=None):
    with closing(Client(PORT)) as client:
        return client.ask(method, path, body)


def wait_for_orders(is_running, read_log):
    """Waits until the Django example answers. A forwarded port accepts before the server does."""
    deadline = time.monotonic() + HANG_SECONDS
    while True:
        try:
            assert ask("GET", "/orders")[0] == 200, read_log()
            return
        except OSError:
            assert is_running() and time.monotonic() < deadline, read_log()
            time.sleep(2)


def orders():
    status, text = ask("GET", "/orders")
    assert status == 200
    return json.loads(text)


def check_an_order_is_committed(item):
    assert ask("POST", "/orders/ada", pickle.dumps(item)) == (200, "ordered")
    assert orders()["ada"] == item


def check_a_command_is_refused(mark):
    """Uploads a pickle that would touch `mark`, and sees the order rolled back."""
    assert ask("POST", "/orders/eve", running_touch(mark)) == REFUSED
    assert "eve" not in orders()
