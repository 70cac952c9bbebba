# SPDX-License-Identifier: MIT
"""Learns real programs without privilege, and runs them under what was learned."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from support import free_port, run, serve

NOBODY = 65534
FILES = {
    "notes.txt": "some notes\n",
    "src/main.c": 'int puts(const char *);\nint main(void) { puts("built"); }\n',
    "test_sum.py": (
        "import tempfile, threading, unittest\n"
        "class Sum(unittest.TestCase):\n"
        "    def test_sum(self):\n"
        "        with tempfile.TemporaryDirectory() as d, open(d + '/f', 'w') as f:\n"
        "            thread = threading.Thread(target=f.write, args=['x'])\n"
        "            thread.start()\n"
        "            thread.join()\n"
        "        print('tested')\n"
    ),
}
GIT = (
    "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm m && git ls-files"
)
SOCKETS = """
import socket, tempfile
with tempfile.TemporaryDirectory() as directory:
    for family, address in (socket.AF_INET, ("127.0.0.1", 0)), (socket.AF_UNIX, directory + "/s"):
        server, client = socket.socket(family), socket.socket(family)
        server.bind(address)
        server.listen()
        client.connect(server.getsockname())
print(open("/proc/self/comm").read().startswith("python"))
"""
PROGRAMS = {
    "cat": (["cat", "notes.txt"], "some notes"),
    "tar": (["tar", "czvf", "out.tgz", "src"], "src/main.c"),
    "curl": (["curl", "-sS", "--noproxy", "*", "{url}"], "served"),
    "git": (["sh", "-c", GIT], "notes.txt"),
    "gcc": (["sh", "-c", "gcc -o main src/main.c && ./main"], "built"),
    "python": (["/usr/bin/python3", "-m", "unittest", "test_sum"], "tested"),
    "sockets": (["/usr/bin/python3", "-c", SOCKETS], "True"),
}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    site, port = tmp_path_factory.mktemp("site"), free_port()
    (site / "page").write_text("served")
    with serve([sys.executable, "-m", "http.server", "-b", "127.0.0.1", port], port, cwd=site):
        yield f"http://127.0.0.1:{port}/page"


@pytest.fixture
def place():
    with tempfile.TemporaryDirectory() as directory:
        os.chown(directory, NOBODY, NOBODY)
        shutil.copy(shutil.which("tbctl"), directory)
        yield Path(directory)


def tbctl_afresh(place, *arguments):
    """Runs tbctl as nobody, each time from the same files."""
    work = place / "work"
    shutil.rmtree(work, ignore_errors=True)
    (work / "src").mkdir(parents=True)
    for name, text in FILES.items():
        (work / name).write_text(text)
    for path in (work, *work.rglob("*")):
        os.chown(path, NOBODY, NOBODY)
    env = {"PATH": "/usr/bin:/bin", "HOME": str(place)}
    argv = [place / "tbctl", *arguments]
    return run(argv, cwd=work, env=env, user=NOBODY, group=NOBODY, extra_groups=[])


def denials(result):
    return [line for line in result.log if ": denied " in line]


@pytest.mark.parametrize("options", [["--rules"], []], ids=["rules", "promises"])
@pytest.mark.parametrize("program", PROGRAMS)
def test_the_learned_policy_is_enough_and_each_promise_is_needed(place, url, program, options):
    words, expected = PROGRAMS[program]
    command, policy = [word.replace("{url}", url) for word in words], place / "policy"

    learned = tbctl_afresh(place, "learn", *options, "--json", "--output", policy, *command)
    assert learned.status == 0, learned
    report, text = json.loads(learned.stdout)["command"], policy.read_text()
    confined = tbctl_afresh(place, "run", "--policy", policy, *command)

    assert (confined.status, denials(confined)) == (0, []), (text, confined)
    assert expected in confined.stdout
    assert confined.stdout in learned.stderr
    assert report["used"]
    if options:
        assert not {"rpath", "wpath", "net"} & set(report["promises"])
        assert "/" not in report["rules"]["read"] + report["rules"]["write"]
    lines = text.splitlines()
    for promise in report["promises"]:
        rest = " ".join(other for other in report["promises"] if other != promise)
        kept = [line for line in lines if not line.startswith("promises")]
        policy.write_text("\n".join([*kept, f'promises = "{rest}"', ""]))
        assert denials(tbctl_afresh(place, "run", "--policy", policy, *command)), promise
    for kind in (kind for kind, rules in report["rules"].items() if rules):
        policy.write_text("\n".join(line for line in lines if not line.startswith(kind)))
        assert denials(tbctl_afresh(place, "run", "--policy", policy, *command)), kind
