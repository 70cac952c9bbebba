# SPDX-License-Identifier: MIT
"""How the proxy starts and ends, and what it keeps from the command."""

import contextlib
import os
import select
import signal
import subprocess
from pathlib import Path

import pytest

from support.host_user import products
from support.process import HANG_SECONDS

SHELL = ["-p", "rpath,proc,threading", "--on-violation", "deny"]
RULE = ["--http", "GET index.test/*"]


@pytest.mark.parametrize(
    ("flag", "rule", "cure"),
    [
        ("domain", "a b.test", "write a host as"),
        ("domain", "a..test", "write a host as"),
        ("domain", "me@a.test", "write a host as"),
        ("domain", "*", "--connect '*:80,443'"),
        ("domain", "a*.test", "whole first label"),
        ("domain", "https://a.test", "leave out the scheme"),
        ("domain", "a.test/path", "use --http"),
        ("domain", "b\xfccher.test", "xn--"),
        ("domain", "127.1", "four decimal numbers"),
        ("domain", "::1", "[::1]"),
        ("domain", "[::1", "[::1]"),
        *[("domain", f"a.test:{port}", "a port is") for port in ("", 0, 65536, "9-8", "80,", "x")],
        ("http", "a.test/*", "begin with a method"),
        ("http", "get a.test/*", "begin with a method"),
        ("http", "GET https://a.test/*", "leave out the scheme"),
        ("http", "GET a.test", "add a path"),
        ("http", "GET /path", "write a host as"),
        ("http", "GET a.test/*/b", "only end the path"),
        ("http", "GET a.test/a?b", "leave out the query"),
        ("http", "GET a.test/a b", "%20"),
        ("http", "GET a.test/a%", "as in a URL"),
        ("http", "GET a.test/a/../b", "without .."),
    ],
)
def test_a_bad_rule_is_refused_with_its_cure(user, flag, rule, cure):
    result = user.run("tbctl", "run", f"--{flag}", rule, "echo", "ran")
    assert (result.returncode, result.stdout) == (125, "")
    assert cure in result.stderr


def failure(user, *flags):
    result = user.run("tbctl", "run", *flags, *RULE, "/bin/echo", "ran")
    assert (result.returncode, result.stdout) == (125, "")
    return result.stderr


def test_mitmproxy_is_needed_only_for_such_a_rule(with_variables):
    user = with_variables(PATH=str(products()))
    assert "pipx install mitmproxy" in failure(user)
    assert user.run("tbctl", "run", "/bin/true").returncode == 0


@pytest.fixture
def planted(user, with_variables):
    """A user whose only mitmproxy is an old one in ~/env, which leaves a mark if it is imported."""
    user.run("python3", "-m", "venv", "--without-pip", "env")
    [packages] = user.home.glob("env/lib/*/site-packages")
    version = f"open('{user.home}/imported', 'w').close()\nVERSION = '8.1.1'\n"
    user.make(
        {
            "env/bin/mitmdump": f"#!{user.home}/env/bin/python3\n",
            packages / "mitmproxy/__init__.py": "",
            packages / "mitmproxy/version.py": version,
            packages / "editable.pth": f"{user.home}/source\n",
            "source/file": "",
        }
    )
    return with_variables(PATH=f"{products()}:{user.home}/env/bin"), packages


def test_an_old_or_broken_mitmproxy_is_refused(planted):
    user, packages = planted
    assert "is mitmproxy 8.1.1, but --domain and --http need 11" in failure(user)
    assert (user.home / "imported").exists()
    (packages / "mitmproxy/version.py").unlink()
    assert "(ModuleNotFoundError: No module named 'mitmproxy.version'): to inst" in failure(user)
    user.make({"env/bin/mitmdump": "#!/missing/python3\n"})
    assert "names no Python: run `pipx install mitmproxy`" in failure(user)


def test_no_code_comes_from_where_the_command_can_write(planted, shelf, with_variables):
    user, packages = planted
    for place in ".", "env/bin", packages, packages / "mitmproxy/version.py", "source":
        assert "the command could change" in failure(user, "--write", place)
    assert "the command could change" in failure(user, "--transaction", "source")
    assert "the command could change" in failure(user, "-p", "wpath")
    (user.home / "source/mitmdump").symlink_to(shelf / "bin/mitmdump")
    linked = with_variables(PATH=f"{products()}:source")
    assert "the command could change" in failure(linked, "--write", "source")
    assert "the command could change" in failure(linked, "--transaction", "source")

    user.make({"mitmproxy.py": "open('imported', 'w')", ".mitmproxy/config.yaml": "not: [yaml"})
    path = f"{user.environment['PATH']}:{shelf}/bin"
    user = with_variables(PATH=path, PYTHONPATH=str(user.home))
    assert user.run("tbctl", "run", "--write", ".", *RULE, "/bin/true").returncode == 0
    assert not (user.home / "imported").exists()


def test_mitmproxy_is_found_in_tbctls_own_environment(planted):
    user, packages = planted
    for place in user.home / "env/bin", packages / "threadbox/_bin":
        place.mkdir(parents=True, exist_ok=True)
        (place / "tbctl").write_bytes((products() / "tbctl").read_bytes())
        (place / "tbctl").chmod(0o755)
        assert "8.1.1" in user.run(place / "tbctl", "run", *RULE, "true", env={}).stderr


def test_a_block_rule_on_the_proxys_own_address_names_its_cure(user):
    assert "add --private-network" in failure(user, "--block", "127.0.0.1")


def test_a_refusal_is_a_violation(user):
    user.make({"out/old": ""})
    script = "curl -s http://other.test/ >out/new"
    flags = "-p", "rpath,proc,threading", "--private-network", "--transaction", "out", *RULE
    result = user.run("tbctl", "run", *flags, "sh", "-c", script)
    assert result.returncode == 1, result.stderr
    assert not (user.home / "out/new").exists()
    result = user.run("tbctl", "run", *flags, "sh", "-c", script.replace("other", "index"))
    assert (user.home / "out/new").read_text() == "hello", result.stderr


class Run:
    """A shell under tbctl, which takes its commands from the test."""

    def __init__(self, user, flags, **options):
        if user.uid != os.geteuid():
            options |= {"user": user.uid, "group": user.uid, "extra_groups": []}
        self.tbctl = subprocess.Popen(
            ["tbctl", "run", *SHELL, *flags, "sh"],
            **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
            cwd=user.home,
            env={"HOME": str(user.home), **user.environment},
            text=True,
            start_new_session=True,
            **options,
        )
        self.bundle = Path(self.ask("trap '' INT; printf %s $SSL_CERT_FILE"))
        pid = self.tbctl.pid
        children = [
            path.parent for path in Path("/proc").glob("[0-9]*/stat") if parent(path) == pid
        ]
        self.helpers = [int(path.name) for path in children if os.getsid(int(path.name)) != pid]
        [self.python] = [path for path in children if "python" in (path / "comm").read_text()]

    def ask(self, command):
        print(f"{command}; echo", file=self.tbctl.stdin, flush=True)
        return self.tbctl.stdout.readline().strip()


def parent(stat):
    with contextlib.suppress(OSError):
        return int(stat.read_text().rpartition(")")[2].split()[1])


@pytest.fixture
def start(user):
    runs = []

    def start(*flags, **options):
        runs.append(Run(user, flags, **options))
        return runs[-1]

    yield start
    for run in runs:
        run.tbctl.kill()
        run.tbctl.communicate()


@pytest.mark.parametrize("killed", [False, True])
def test_the_proxy_ends_with_the_run_and_leaves_no_files(user, start, killed):
    run = start(*RULE)
    assert run.bundle.exists()
    helpers = [os.pidfd_open(pid) for pid in run.helpers]
    assert len(helpers) == 2
    if killed:
        run.tbctl.kill()
    run.tbctl.communicate()
    for helper in helpers:
        assert select.select([helper], [], [], HANG_SECONDS)[0]
        os.close(helper)
    assert not run.bundle.exists()
    assert list(user.home.iterdir()) == []


def test_the_proxy_and_the_command_are_kept_apart(start):
    reading, writing = os.pipe()
    run = start(*RULE, pass_fds=[writing])
    os.close(writing)
    assert "PRIVATE" not in run.bundle.read_text()
    assert run.ask(f"true <{run.python}/mem || true <{run.python}/fd/0 || printf no") == "no"
    if not os.geteuid():
        ours = {os.fstat(file.fileno()).st_ino for file in (run.tbctl.stdout, run.tbctl.stderr)}
        held = [path for pid in run.helpers for path in Path(f"/proc/{pid}/fd").iterdir()]
        assert not {path.stat().st_ino for path in held} & {*ours, os.fstat(reading).st_ino}
    os.close(reading)
    os.killpg(run.tbctl.pid, signal.SIGINT)
    assert run.ask("curl -s https://index.test/") == "hello"


def test_nothing_is_reached_once_the_proxy_has_died(start, sites):
    run = start(*RULE)
    os.kill(int(run.python.name), signal.SIGKILL)
    assert "the proxy has ended" in run.tbctl.stderr.readline()
    assert run.ask("curl -s https://index.test/ || printf failed") == "failed"
    assert sites.seen == []


def test_bodies_are_streamed(user, start):
    def peak_megabytes():
        return int((run.python / "status").read_text().split("VmHWM:")[1].split()[0]) >> 10

    user.make({"big": ""})
    os.truncate(user.home / "big", 64 << 20)
    run = start("--http", "* index.test/zeros/*", "--domain", "other.test")
    curl = "curl -s -o /dev/null -w '%{http_code}:%{size_download}:%{size_upload}'"
    assert run.ask(f"{curl} https://index.test/zeros/0") == "200:0:0"
    before = peak_megabytes()
    for host in "index.test", "other.test":
        assert run.ask(f"{curl} -T big https://{host}/zeros/64") == f"200:{64 << 20}:{64 << 20}"
    assert run.ask(f"{curl} -T big https://index.test/refused").startswith("403:")
    assert peak_megabytes() - before < 32


def test_a_failing_addon_lets_nothing_through(user, sites, shelf, with_variables):
    """The fault comes from a .pth file, in an environment that borrows the real mitmproxy."""
    user.run(shelf / "mitmproxy/bin/python3", "-m", "venv", "--without-pip", "env")
    [packages] = user.home.glob("env/lib/*/site-packages")
    real = min(shelf.glob("mitmproxy/lib/*/site-packages"))
    fault = "import rules; rules.Rules.judge_request = lambda *_: 1 / 0"
    user.make(
        {
            "env/bin/mitmdump": f"#!{user.home}/env/bin/python3\n",
            packages / "fault.pth": f"{real}\n{fault}\n",
        }
    )
    user = with_variables(PATH=f"{products()}:{user.home}/env/bin:/usr/bin")
    script = "curl -s https://index.test/ || curl -s -d data http://index.test/ || echo failed"
    result = user.run("tbctl", "run", *SHELL, *RULE, "sh", "-c", script)
    assert result.stdout == "failed\n", result.stderr
    assert "the proxy failed, and closed a connection: ZeroDivisionError" in result.stderr
    assert sites.seen == []
