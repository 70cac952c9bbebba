# SPDX-License-Identifier: MIT
"""tbctl run --after-read."""

import socket

import pytest

from support import run


@pytest.fixture
def server():
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.setblocking(False)
        yield listener


@pytest.mark.parametrize("grant", ["--promises=net", "--connect=127.0.0.1:*"])
@pytest.mark.parametrize(("file", "sent"), [("public", b"after\n"), ("my:secrets/key", None)])
def test_an_open_socket_is_lost_when_another_process_reads(tmp_path, server, grant, file, sent):
    (tmp_path / "my:secrets").mkdir()
    (tmp_path / file).touch()
    script = (
        f"exec 3>/dev/udp/127.0.0.1/{server.getsockname()[1]}; "
        f"echo before >&3; cat {file}; echo after >&3"
    )
    flags = ["-p", "rpath proc", grant, "--after-read", "my:secrets:net"]

    result = run(["tbctl", "run", *flags, "bash", "-c", script], cwd=tmp_path)

    assert server.recv(64) == b"before\n"
    if sent:
        assert (result.status, server.recv(64)) == (0, sent)
    else:
        assert result.killed
        assert f"--after-read takes net away once {tmp_path}/my:secrets" in result.stderr
        with pytest.raises(BlockingIOError):
            server.recv(64)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("/etc", "a path, a colon and the promises"),
        ("/etc:", "a path, a colon and the promises"),
        ("/etc:nett", 'unknown promise "nett"'),
        ("/absent:net", "/absent"),
    ],
)
def test_bad_input_stops_the_run_before_it_starts(value, cause):
    result = run(["tbctl", "run", "--after-read", value, "echo", "started"])
    assert (result.status, result.stdout) == (125, "")
    assert cause in result.stderr
