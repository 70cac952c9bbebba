# SPDX-License-Identifier: MIT
"""What compat cannot enforce is an error unless it changes nothing, and port ranges are exact."""

import errno
import socket
import tempfile

import pytest

from threadbox import Policy, UnavailableError, permissions, sandbox_function


@pytest.mark.parametrize(
    ("promises", "options"),
    [
        ("unix wpath", {"block": "unix:/usr"}),
        ("unix", {"block": "unix:/var/tmp", "write": "/var"}),
        ("net", {"check_peers": True}),
        ("unix", {"check_peers": True}),
    ],
    ids=str,
)
def test_what_cannot_be_enforced_is_an_error(promises, options):
    with pytest.raises(UnavailableError, match=f"cannot enforce {next(iter(options))}"):
        Policy(promises, **options)


def test_options_that_change_nothing_are_taken():
    @sandbox_function("rpath wpath net unix", tmp=True, check_peers=True)
    def work():
        with tempfile.TemporaryFile() as file:
            return file.write(b"data")

    assert work() == 4


def allowed_ports():
    def is_allowed(port):
        with socket.socket() as sock:
            return sock.connect_ex(("127.0.0.1", port)) != errno.EACCES

    return [port for port in range(9000, 9010) if is_allowed(port)]


def test_ranges_and_lists_of_ports():
    work = sandbox_function("", connect="*:9001-9003,9007")(allowed_ports)
    assert work() == [9001, 9002, 9003, 9007]


def test_a_shorter_range_is_another_sandbox():
    @sandbox_function("", connect="*:9001-9005")
    def work():
        permissions("", connect="*:9001-9002")
        return allowed_ports()

    assert work() == [9001, 9002]
