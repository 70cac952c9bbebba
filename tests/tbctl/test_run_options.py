# SPDX-License-Identifier: MIT
"""tbctl run --block, --tmp and --check-peers, and what tbctl says of their violations."""

import os
import socket

import pytest

from support import run


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


def in_bash(script, *flags, **options):
    return run(["tbctl", "run", *flags, "bash", "--norc", "-c", script], **options)


def connecting(server, *flags):
    """Returns the result, and the address. bash looks its user up, which takes rpath."""
    host, port = server.getsockname()
    return in_bash(f": <>/dev/tcp/{host}/{port}", "-p", "rpath", *flags), f"{host}:{port}"


def last_log_line():
    return [line for line in run(["tbctl", "log"]).stdout.splitlines() if "denied" in line][-1]


@pytest.mark.parametrize("reach", [["-p", "net"], ["--connect", "*:1-65535"]], ids=" ".join)
def test_a_block_is_named_and_net_is_not_offered(server, reach):
    done, address = connecting(server, *reach, "--block", "private")
    assert done.killed
    assert (
        f"a block rule refuses that address: to allow it, add --connect {address}\n" in done.stderr
    )
    assert "-p net" not in done.stderr
    assert "no net promise" not in done.stderr
    assert "block" in last_log_line()
    cured, _ = connecting(server, *reach, "--block", "private", "--connect", address)
    assert (cured.status, cured.stderr) == (0, "")


def test_a_block_on_one_host_has_to_be_dropped(server):
    done, _ = connecting(server, "-p", "net", "--block", "127.0.0.1")
    assert "to allow it, drop --block 127.0.0.1\n" in done.stderr
    assert "--connect" not in done.stderr


def test_another_protocol_under_a_block_is_explained():
    command = ["perl", "-e", "socket(S, 2, 2, 136) or die"]
    done = run(["tbctl", "run", "-p", "rpath,net", "--block", "*:25", *command])
    assert done.killed
    assert "net covers only TCP, MPTCP and UDP" in done.stderr
    assert "TCP, MPTCP and UDP" in last_log_line()


def test_check_peers_judges_an_inherited_connection(server):
    with socket.create_connection(server.getsockname()) as client:
        address = "{}:{}".format(*server.getsockname())

        def writing(*flags):
            fd = client.fileno()
            script = f'open(S, ">&={fd}"); syswrite(S, "x") or die'
            command = ["-p", "rpath", "--connect", "*:9", *flags, "perl", "-e", script]
            return run(["tbctl", "run", *command], pass_fds=[fd])

        assert writing().status == 0
        done = writing("--check-peers")
        assert done.killed
        assert f"to allow it, add --connect {address} or" in done.stderr
        assert writing("--check-peers", "--connect", address).status == 0


def test_tmp_is_offered_first_and_cures(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    done = run(["tbctl", "run", "mktemp"])
    assert done.killed
    assert done.stderr.index("--tmp") < done.stderr.index("--write")
    assert last_log_line().endswith("needs tmp, wpath or a rule")
    cured = run(["tbctl", "run", "--tmp", "mktemp"])
    assert (cured.status, cured.stderr) == (0, "")
    assert len(os.listdir(tmp_path)) == 1


def test_tmp_takes_a_directory(tmp_path):
    flags = ["tbctl", "run", f"--tmp={tmp_path}"]
    assert run([*flags, "mktemp", "-p", tmp_path]).status == 0
    assert run([*flags, "mktemp", "-p", "/tmp"]).killed


def test_a_dry_run_warns_of_tmp_but_not_of_block(tmp_path):
    flags = ["--transaction", tmp_path, "--dry-run", "--tmp", "--block", "private"]
    errors = run(["tbctl", "run", *flags, "true"]).stderr
    assert "--tmp lets the command really leave temporary files" in errors
    assert "sockets" not in errors


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--block=private:80", "takes no port"),
        ("--connect=*:9-8", "lower port"),
        ("--tmp=a", "use"),
    ],
)
def test_a_bad_value_runs_nothing(flag, message):
    done = run(["tbctl", "run", flag, "echo", "ran"])
    assert (done.status, done.stdout) == (125, "")
    assert message in done.stderr
