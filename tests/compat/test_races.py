# SPDX-License-Identifier: MIT
"""A sibling thread that rewrites an address or swaps a path while a call waits gains nothing."""

import socket
from contextlib import ExitStack

import pytest

from support import ROOT, free_port, run


def has_mail(inbox):
    try:
        return bool(inbox.recv(1, socket.MSG_DONTWAIT))
    except BlockingIOError:
        return False


@pytest.mark.parametrize(
    "race", ["connect", "sendmsg", "socket-file", "path", "link", "descriptor"]
)
def test_only_the_allowed_target_is_reached(race, tmp_path):
    port, reached = free_port(), []
    with ExitStack() as stack:
        targets = []
        for name, host in (("work", "127.0.0.2"), ("fork", "127.0.0.3")):
            (tmp_path / name).mkdir()
            (file := tmp_path / name / "file").touch(0o644)
            inboxes = [
                stack.enter_context(socket.socket(family, socket.SOCK_DGRAM))
                for family in (socket.AF_INET, socket.AF_UNIX)
            ]
            inboxes[0].bind((host, port))
            inboxes[1].bind(str(tmp_path / name / "socket"))
            targets.append((file, inboxes))
        flags = "-p rpath,threading --on-violation deny --write work --connect unix:work --connect"
        command = [ROOT / "build/tests/compat/race", race, str(port)]
        result = run(["tbctl", "run", *flags.split(), "127.0.0.2:*", *command], cwd=tmp_path)
        assert result.status == 0, result.stderr
        for file, inboxes in targets:
            reached.append(file.stat().st_mode & 0o777 == 0o600 or any(map(has_mail, inboxes)))
    assert reached == [True, False]
