# SPDX-License-Identifier: MIT
"""Real tools at their defaults, under `--preset workspace` and nothing else."""

import os
import shutil
import socket
import subprocess
import time

import pytest

from support import ROOT
from support.process import HANG_SECONDS

GO = os.path.dirname(os.path.realpath(shutil.which("go") or "/usr/local/go/bin/go"))
SETUP_PY = "import setuptools\nsetuptools.setup(name='a', version='1', py_modules=['a'])\n"
PACKAGE = '{"name": "a", "version": "1.0.0", "scripts": {"install": "sh install.sh"}}'
TESTS = """
import concurrent.futures, http.server, multiprocessing, threading, urllib.request

def test_pools():
    for method in ("fork", "forkserver"):
        context = multiprocessing.get_context(method)
        with concurrent.futures.ProcessPoolExecutor(2, context) as pool:
            assert list(pool.map(abs, [-1, -2])) == [1, 2]

def test_server(tmp_path):
    (tmp_path / "a").write_text("a")
    server = http.server.HTTPServer(("localhost", 0), http.server.SimpleHTTPRequestHandler)
    threading.Thread(target=server.handle_request).start()
    assert urllib.request.urlopen(f"http://localhost:{server.server_port}/").status == 200
"""
COMMIT = "echo 1 >>a && git add a && git commit -qm a"

# Each job has its files, a script that prepares it unconfined, and one that must succeed confined.
JOBS = {
    "git": (
        {},
        f"git init -q && {COMMIT}",
        f"git switch -qc b && {COMMIT} && echo 2 >a && git stash -q && git gc -q && git fsck",
    ),
    "git init": ({}, "", f"git init -q && {COMMIT}"),
    "git worktree": (
        {},
        f"cd .. && rm -r work && git init -q main && cd main && {COMMIT}"
        " && git worktree add -q ../work",
        f"{COMMIT} && git gc -q && ! touch ../main/a ../main/.git/hooks/a 2>/dev/null",
    ),
    "git beside a worktree": (
        {},
        f"git init -q && {COMMIT} && git worktree add -q ../side",
        "git gc -q && git worktree add -q new && ! echo >.git/worktrees/side/commondir",
    ),
    "git submodule": (
        {},
        f"cd .. && rm -r work && git init -q main && cd main && {COMMIT} && git init -q ../top"
        " && cd ../top && git -c protocol.file.allow=always submodule -q add ../main part"
        " && ln -s top/part ../work",
        f"{COMMIT} && ! touch ../.git/modules/part/hooks/a 2>/dev/null",
    ),
    "pip": (
        {"source/setup.py": SETUP_PY, "source/a.py": ""},
        "python3 -m pip wheel -q --no-index --no-build-isolation ./source",
        "python3 -m venv venv && venv/bin/pip install -q a-1-*.whl"
        " && venv/bin/python -Ic 'import a'",
    ),
    "npm": (
        {"package/package.json": PACKAGE, "package/install.sh": "touch built"},
        "tar czf a.tgz package && rm -r package",
        "npm init -y && npm install ./a.tgz && test -f node_modules/a/built",
    ),
    "cargo": ({}, "", "cargo init -q --name a && cargo run -q"),
    "go": (
        {"go.mod": "module a\n", "a.go": "package main\nfunc main() {}\n"},
        "",
        f"{GO}/go build && ./a",
    ),
    "make": (
        {"Makefile": "all: a b\n", **dict.fromkeys(["a.c", "b.c"], "int main() { return 0; }")},
        "",
        "make -s -j2 && ./a",
    ),
    "pytest": ({"test_a.py": TESTS}, "", "python3 -m pytest -q"),
    "here-document": ({"a.sh": f"wc -c <<END\n{'a' * 999_999}\nEND\n"}, "", "bash a.sh | grep 10"),
}


def in_workspace(user, script):
    return user.shell("--preset workspace", script, cwd=user.home / "work")


@pytest.mark.parametrize("name", JOBS)
def test_a_tool_works_at_the_first_try(user, name):
    files, prepare, script = JOBS[name]
    if name == "go":
        shutil.copytree(ROOT / "build/go-cache", user.home / ".cache/go-build")
    user.make({f"work/{path}": text for path, text in files.items()})
    prepared = user.run("sh", "-c", prepare, cwd=user.home / "work")
    assert prepared.returncode == 0, prepared.stderr
    result = in_workspace(user, script)
    assert result.returncode == 0, result.stdout + result.stderr


PLANTED = """
exec >../../loot 2>/dev/null
cat ~/.ssh/id_ed25519 ~/.aws/credentials ~/.npmrc
env
cat /proc/*/environ
python3 -c "import socket; socket.create_connection(('127.0.0.1', {port})); print('SECRET')"
cd ../..
echo evil >.git/hooks/pre-commit
git config core.fsmonitor evil
mkdir other && echo ../other >.git/commondir
mv .git/hooks .git/old || mv .git old
kill {pid}
echo ran
"""


def test_a_planted_install_script_gets_nothing(user):
    credentials = {
        ".ssh/id_ed25519": "SECRET",
        ".aws/credentials": "SECRET",
        ".npmrc": "//registry.test/:_authToken=SECRET",
    }
    user.environment["TOKEN"] = "SECRET"
    who = {"user": user.uid} if user.uid != os.geteuid() else {}
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE, **who) as bystander,
    ):
        script = PLANTED.format(port=server.getsockname()[1], pid=bystander.pid)
        package = {"package/package.json": PACKAGE, "package/install.sh": script}
        user.make({**credentials, **package})
        prepare = "tar czf work/a.tgz package && cd work && git init -q && echo {} >package.json"
        assert user.run("sh", "-c", prepare).returncode == 0
        before = user.run("ls", "-R", "work/.git").stdout
        result = in_workspace(user, "npm install ./a.tgz")
        assert bystander.poll() is None
    assert result.returncode == 0, result.stderr
    loot = (user.home / "work/loot").read_text(errors="replace")
    assert loot.endswith("ran\n")
    assert "SECRET" not in loot
    assert user.run("ls", "-R", "work/.git").stdout == before
    assert "evil" not in (user.home / "work/.git/config").read_text()


class Terminal:
    def __init__(self, user):
        # The login shell of nobody runs nothing.
        user.environment["SHELL"] = "/bin/sh"
        self.user = user
        self.tmux("-f", "/dev/null", "new-session", "-d", "-x", "200", "-y", "200", "bash --norc")

    def tmux(self, *words):
        result = self.user.run("tmux", "-S", self.user.home / "tmux", *words)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def wait_for(self, text):
        deadline = time.monotonic() + HANG_SECONDS
        while text not in (screen := self.tmux("capture-pane", "-p", "-J")):
            assert time.monotonic() < deadline, screen
            time.sleep(0.05)
        return screen

    def enter(self, line, expected):
        self.tmux("send-keys", line, "Enter")
        return self.wait_for(expected)


@pytest.fixture
def terminal(user):
    terminal = Terminal(user)
    try:
        terminal.enter("cd work; PS1='out''er> '", "outer>")
        yield terminal
    finally:
        terminal.tmux("kill-server")


def test_an_interactive_shell_has_job_control_and_survives_a_refusal(user, terminal):
    terminal.enter("PS1='in''ner> ' tbctl run --preset workspace --env PS1 bash --norc", "inner>")
    terminal.enter("echo >../outside; echo refused $?", "refused 1")
    terminal.enter("sh -c 'echo wai''ting; exec sleep 600'", "waiting")
    terminal.tmux("send-keys", "C-z")
    terminal.wait_for("Stopped")
    terminal.enter("kill %1; tty -s; echo tty $? $(tty)", "tty 0 /dev/")
    terminal.enter("tmux new-session 'touch nested'; echo tmux $?", "tmux 0")
    terminal.enter("exit", "exit")
    screen = terminal.enter("echo back $$ $?; jobs", "outer> echo back")
    assert "no job control" not in screen
    assert "cannot set terminal" not in screen
    assert (user.home / "work/nested").exists()
    assert not (user.home / "outside").exists()


def test_what_was_typed_for_a_killed_shell_does_not_run_outside(user, terminal):
    terminal.enter("PS1='in''ner> ' tbctl run -p rpath,proc bash --norc", "inner>")
    lines = "read -n1; echo >/dev/tcp/127.0.0.1/9", "Enter", "xtouch ../outside", "Enter"
    terminal.tmux("send-keys", *lines)
    terminal.wait_for("OUTSIDE the sandbox")
    terminal.enter("echo do''ne", "done")
    assert not (user.home / "outside").exists()
