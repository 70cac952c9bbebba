# SPDX-License-Identifier: MIT
"""What a command finds around it: its environment, descriptors, places, network and processes."""

import json
import os
import socket
import tempfile

import pytest


def test_the_environment_and_descriptors_can_be_dropped(user):
    user.make({"key": "secret", "bin/show": "#!/bin/sh\nexport -p; cat /dev/fd/7"})
    user.environment.update(TOKEN="secret", KEPT="1", LC_ONE="2")
    script = 'PATH=$PATH:$PWD/bin; exec tbctl run -p rpath,proc "$@" show 7<key'
    assert user.run("sh", "-c", script, "sh").stdout.count("secret") == 2
    flags = ["--clear-env", "--env", "KEPT", "--env=LC_*", "--env", "NEW=a b", "--close-fds"]
    shown = user.run("sh", "-c", script, "sh", *flags).stdout.replace("export ", "").splitlines()
    assert shown == ["KEPT='1'", "LC_ONE='2'", "NEW='a b'", f"PWD='{user.home}'"]


@pytest.mark.parametrize("flag", ["--contain", "--contain --output-size=1M"])
def test_a_contained_command_signals_nobody_else(user, flag):
    script = f"""
        trap 'echo signalled' TERM
        tbctl run -p proc {flag} sh -c "kill $$ || echo unseen; trap '' TERM; kill 0"
    """
    assert user.run("sh", "-c", script, start_new_session=True).stdout == "unseen\n"


def test_private_places_are_empty_and_keep_only_what_the_policy_names(user):
    user.make({"work/file": "work", "shown/file": "shown", "unnamed/file": "unnamed"})
    flags = "-p proc --on-violation deny --private-tmp --read /usr --read shown --write work"
    with tempfile.NamedTemporaryFile(dir="/tmp") as outside:
        script = f"""
            cat work/file shown/file unnamed/file; echo
            test -e {outside.name} || echo unseen
            for place in /tmp /var/tmp /dev/shm work shown; do
                touch $place/{user.home.name}.new && echo $place
            done
            ls /dev/pts; exec 3<>/dev/ptmx; ls /dev/pts
        """
        result = user.shell(flags, script)
    expected = "workshown unseen /tmp /var/tmp /dev/shm work ptmx 0 ptmx"
    assert result.stdout.split() == expected.split(), result.stderr
    assert (user.home / f"work/{user.home.name}.new").exists()
    assert not os.path.exists(f"/tmp/{user.home.name}.new")


def test_a_private_tmp_neither_opens_nor_loses_what_lies_beneath_it(user):
    user.make({"data/key": "secret", "real/.keep": ""})
    (user.home / "link").symlink_to("real")
    base = "--on-violation deny --private-tmp -p proc"
    result = user.shell(f"{base} --tmp={user.home}/data --write link", "cat data/key; echo >link/a")
    assert (result.returncode, result.stdout) == (0, "")
    assert (user.home / "real/a").exists()
    for flags in ("--read data/*.txt", "--execute data", "-p wpath"):
        result = user.shell(f"{base} {flags}", "cat data/key")
        assert (result.returncode, "add --read" in result.stderr) == (125, True)
    assert "ends with the run" in user.shell(f"{base} --write /tmp", "true").stderr


def test_a_private_network_has_only_its_own_loopback(user):
    source = """if True:
        import socket, sys
        own = socket.create_server(("127.0.0.1", 0))
        for port in own.getsockname()[1], int(sys.argv[1]):
            print(socket.socket().connect_ex(("127.0.0.1", port)) == 0)
    """
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = ["python3", "-Sc", source, server.getsockname()[1]]
        flags = ["-p", "rpath", "--private-network", "--block", "private"]
        assert user.run("tbctl", "run", *flags, *command).stdout.split() == ["True", "False"]


def test_output_is_cut_at_its_limit(user):
    result = user.shell("-p proc --output-size 100K --stats stats", "echo error >&2; exec yes")
    assert result.returncode == 124
    output = result.stdout + result.stderr[: result.stderr.index("tbctl: ")]
    assert len(output) == 100 * 1024
    assert json.loads((user.home / "stats").read_text())["outcome"] == "output-size"
    result = user.shell("--output-size 4", "echo a; echo b >&2")
    assert (result.returncode, result.stdout, result.stderr) == (0, "a\n", "b\n")
    script = "tbctl run --output-size 1G yes | head -1"
    assert user.run("sh", "-c", script).stdout == "y\n"


def test_cwd_stack_and_quiet(user):
    user.make({"work/file": "read\n"})
    script = 'cat file; echo "$PWD"; ulimit -s; echo >/dev/tcp/127.0.0.1/9'
    flags = ["-pproc", "--on-violation=deny", "--read=work", "--cwd=work", "--stack=64M"]
    loud = user.run("tbctl", "run", *flags, "bash", "-c", script)
    quiet = user.run("tbctl", "run", "--quiet", *flags, "bash", "-c", script)
    assert loud.stdout.split() == quiet.stdout.split() == ["read", f"{user.home}/work", "65536"]
    assert ("tbctl:" in loud.stderr, "tbctl:" in quiet.stderr) == (True, False)
    assert "command not found" in user.run("tbctl", "run", "--quiet", "missing").stderr


def test_bad_input_is_refused_with_its_cure(user):
    user.make({"bad.policy": "version = 1\ncontain = perhaps\n"})
    cases = {
        "--preset office": "use workspace",
        "--env =1": "NAME=VALUE",
        "--cwd missing": "name a directory",
        "--hold": "needs --transaction",
        "--hold --dry-run --transaction .": "one of the two",
        "--output-size 0": "give a size",
        "--private-network --connect 127.0.0.1:9": "drop one of them",
        "-p net --domain a.test": "drop the promise",
        "--preset workspace --cwd /tmp": "a directory beneath it",
        "--policy bad.policy": "bad.policy:2",
    }
    for flags, cure in cases.items():
        result = user.shell(flags, "echo ran")
        assert (result.returncode, result.stdout) == (125, ""), flags
        assert cure in result.stderr


def test_popen_streams_and_makes_a_pipeline(user):
    user.make({"work/.keep": ""})
    source = """
        from subprocess import PIPE
        first = threadbox.Popen(["cat"], stdin=PIPE, stdout=PIPE, bufsize=0)
        script = "while read line; do echo $line $A $TOKEN; done; echo >>.envrc; echo >made"
        second = threadbox.Popen(
            ["sh", "-c", script], stdin=first.stdout, stdout=PIPE, stderr=PIPE, text=True,
            preset="workspace", cwd="work", env={"A": "given"}, read=["work/.envrc"],
            transaction="work", hold=True,
        )
        first.stdout.close()
        first.stdin.write(b"early\\n")
        print(second.stdout.readline(), first.poll(), second.stats)
        first.stdin.close()
        print(first.wait(), second.wait(), second.stats.transaction, *second.changes[0])
        print(len(second.changes), attempt(threadbox.Popen, ["missing"]))
        try:
            threadbox.Popen(["true"], preset="office")
        except threadbox.ThreadboxError as error:
            print("use workspace" in str(error))
        threadbox.Policy("", contain=True)
        try:
            threadbox.permissions("", contain=True)
        except threadbox.PolicyError as error:
            print("only a command" in str(error))
    """
    user.environment["TOKEN"] = "secret"
    expected = "early given None None 0 0 held added made False 1 ENOENT True True"
    assert user.python(source) == expected.split()
    assert user.run("tbctl", "commit", "work").returncode == 0
    assert (user.home / "work/made").exists()
