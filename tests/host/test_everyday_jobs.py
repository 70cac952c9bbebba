# SPDX-License-Identifier: MIT
"""Everyday tools work beneath a write rule on the compat backend, and change nothing outside."""

import os
import shutil
from dataclasses import replace

import pytest

FLAGS = "-p rpath,proc,threading,unix --write work"
SETUP_PY = "import setuptools\nsetuptools.setup(name='a', version='1', py_modules=['a'])\n"
PACKAGE = '{"name": "a", "version": "1.0.0", "bin": "a.js", "scripts": {"install": "touch built"}}'
MAKEFILE = "install: a\n\tinstall -D -m 755 a prefix/bin/a\n\tcp -p a.c prefix\n"
GIT = "git -c user.name=a -c user.email=a@example.org"

# Each job has its files, a script that prepares it unconfined, and one that must succeed confined.
JOBS = {
    "git clone": (
        {"../origin/a": "#!/bin/sh\n"},
        f"cd ../origin && git init -q && git add a && {GIT} commit -qm a",
        "git clone -q ../origin clone && test -x clone/a",
    ),
    "git commit": (
        {"a": ""},
        "",
        f"git init -q && git add a && {GIT} commit -qm a && git gc -q && git fsck",
    ),
    "pip wheel": (
        {"source/setup.py": SETUP_PY, "source/a.py": ""},
        "python3 -m pip wheel -q --no-index --no-build-isolation ./source",
        "python3 -m pip install -q --no-index --target site a-1-*.whl && test -f site/a.py",
    ),
    "pip sdist": (
        {"setup.py": SETUP_PY, "a.py": ""},
        "python3 setup.py -q sdist",
        "python3 -m pip install -q --no-index --no-build-isolation --target site dist/*.tar.gz"
        " && test -f site/a.py",
    ),
    "npm": (
        {"package/package.json": PACKAGE, "package/a.js": "#!/bin/sh\n", "app/package.json": "{}"},
        "tar czf a.tgz package",
        "cd app && npm install --offline --no-audit --no-fund --no-update-notifier ../a.tgz"
        " && test -f node_modules/a/built && node_modules/.bin/a",
    ),
    "cargo": (
        {"Cargo.toml": '[package]\nname = "a"\nversion = "1.0.0"\n', "src/main.rs": "fn main() {}"},
        "",
        "cargo build -q --offline && target/debug/a",
    ),
    "go": (
        {"a/go.mod": "module a\n", "a/a.go": "package main\nfunc main() {}\n"},
        "",
        "cd a && go build && ./a",
    ),
    "make install": (
        {"Makefile": MAKEFILE, "a.c": "int main(void) { return 0; }\n"},
        "",
        "make -s install && prefix/bin/a",
    ),
    "pytest": (
        {"test_a.py": "def test_a(tmp_path):\n    (tmp_path / 'a').touch(0o600)\n"},
        "",
        "python3 -m pytest -q",
    ),
    "tar": (
        {"tree/a": "#!/bin/sh\n"},
        "ln -s a tree/link && touch -d 2001-01-01 tree/a && tar cf a.tar tree && rm -r tree",
        "tar xpf a.tar && tree/link && test $(date -r tree/a +%Y) = 2001",
    ),
}


def run_job(user, name):
    files, prepare, script = JOBS[name]
    work = user.home / "work"
    user.make({"work/tmp/.keep": "", **{f"work/{path}": text for path, text in files.items()}})
    go = os.path.dirname(os.path.realpath(shutil.which("go") or "/usr/bin/go"))
    variables = {"HOME": str(work), "TMPDIR": str(work / "tmp"), "GOPROXY": "off"}
    user = replace(user, environment={**user.environment, **variables})
    prepared = user.run("sh", "-c", prepare, cwd=work)
    assert prepared.returncode == 0, prepared.stderr
    # Even offline, pip tries to make a socket, which is a violation with the module too.
    flags = FLAGS + (" --on-violation deny" if name.startswith("pip") else "")
    result = user.shell(flags, f"PATH=$PATH:{go}; cd work && {script}")
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("name", JOBS)
def test_a_job_works(user, name):
    run_job(user, name)


@pytest.mark.parametrize("name", ["git clone", "make install", "tar"])
def test_a_job_works_in_a_container(user, name):
    run_job(user.refused("container"), name)


@pytest.mark.parametrize("abi", [1, 2, 4])
def test_a_job_works_with_an_older_landlock(user, abi):
    run_job(user.with_abi(abi), "tar")


@pytest.mark.parametrize("refused", [None, "container", "notification"])
@pytest.mark.parametrize("path", ["outside", "work/link", "work/up/outside", "work/../outside"])
def test_a_file_outside_is_not_changed(user, refused, path):
    user.make({"outside": "", "work/inside": ""})
    (user.home / "work/link").symlink_to("../outside")
    (user.home / "work/up").symlink_to("..")
    before = (user.home / "outside").stat()
    script = f"chmod 600 {path} || touch -c {path} || echo >{path} || echo refused >work/inside"
    (user.refused(refused) if refused else user).shell(f"{FLAGS} --on-violation deny", script)
    assert (user.home / "work/inside").read_text() == "refused\n"
    assert (user.home / "outside").stat().st_ctime_ns == before.st_ctime_ns


def test_without_notification_the_supervisors_rules_are_errors(user):
    user.make({"work/inside": ""})
    result = user.refused("notification").shell(f"{FLAGS} --connect 127.0.0.1:9", "echo ran")
    assert (result.returncode, result.stdout) == (125, "")
    assert "without its supervisor" in result.stderr


def test_a_function_in_a_container(user):
    user.make({"outside": "", "work/inside": ""})
    source = """
        call = confined("", write=["work"])
        print(call(os.chmod, "work/inside", 0o600), call(os.chmod, "outside", 0o600) != "ok")
        server = socket.create_server(("127.0.0.1", 0))
        call = confined("", connect=["127.0.0.1:%d" % server.getsockname()[1]])
        print(call(lambda: socket.socket().connect(server.getsockname())))
    """
    assert user.refused("container").python(source) == ["ok", "True", "ok"]
