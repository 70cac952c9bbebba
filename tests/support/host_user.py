# SPDX-License-Identifier: MIT
"""Runs tbctl and the Python binding as the caller and, for root, as nobody too."""

import atexit
import functools
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
from dataclasses import dataclass, field, replace
from pathlib import Path

import _cffi_backend
import msgpack
import pytest

from support import ROOT
from support.process import HANG_SECONDS

NOBODY = 65534
USERS = [os.geteuid()] if os.geteuid() else [0, NOBODY]


@functools.cache
def products():
    """A copy of what was built, where every user can reach it."""
    top = Path(tempfile.mkdtemp(prefix="threadbox-products-"))
    atexit.register(shutil.rmtree, top)
    top.chmod(0o755)
    shutil.copy(ROOT / "build/bin/tbctl", top)
    shutil.copytree(ROOT / "build/python/threadbox", top / "python/threadbox")
    shutil.copy(_cffi_backend.__file__, top / "python")
    shutil.copytree(msgpack.__path__[0], top / "python/msgpack")
    return top


@functools.cache
def helpers():
    """Adds the tests' own programs to the products. Compiling is slow in the guest."""
    top = products()
    compiler, sources = ["cc", "-D_GNU_SOURCE", "-Wall", "-Werror", "-o"], ROOT / "tests/host"
    subprocess.check_call([*compiler, top / "refusing", sources / "refusing.c"])
    shim = [top / "older_landlock.so", "-shared", "-fPIC", sources / "older_landlock.c"]
    subprocess.check_call([*compiler, *shim])
    return top


@dataclass(frozen=True)
class User:
    uid: int
    home: Path
    prefix: tuple = ()
    environment: dict = field(default_factory=dict)

    def with_abi(self, abi):
        """The same user on a kernel whose Landlock is no newer than this."""
        shim = {"LD_PRELOAD": str(helpers() / "older_landlock.so"), "PRETEND_ABI": str(abi)}
        return replace(self, environment={**self.environment, **shim})

    def refused(self, what):
        """The same user under one of the filters of tests/host/refusing.c."""
        return replace(self, prefix=(*self.prefix, str(helpers() / "refusing"), what))

    def in_namespace(self):
        """The same user as root of a namespace, in which a test can make mounts of its own."""
        return replace(self, prefix=(*self.prefix, "unshare", "--map-root-user", "--mount"))

    def make(self, files):
        """Makes these files, given by their paths and texts. A script is made executable."""
        for name, text in files.items():
            path = self.home / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            path.chmod(0o755 if text.startswith("#!") else 0o644)
        if self.uid != os.geteuid():
            for path in [self.home, *self.home.rglob("*")]:
                os.lchown(path, self.uid, self.uid)

    def run(self, *argv, **options):
        environment = {
            "PATH": f"{products()}:/usr/bin:/bin",
            "PYTHONPATH": str(products() / "python"),
            "HOME": str(self.home),
            **self.environment,
        }
        if self.uid != os.geteuid():
            options |= {"user": self.uid, "group": self.uid, "extra_groups": []}
        options = {"cwd": self.home, "stdin": subprocess.DEVNULL, "env": environment, **options}
        command = [*self.prefix, *map(str, argv)]
        return subprocess.run(
            command, capture_output=True, text=True, timeout=HANG_SECONDS, check=False, **options
        )

    def shell(self, flags, script, **options):
        """Runs a shell script under `tbctl run` with these flags, which are separated by spaces."""
        return self.run("tbctl", "run", *flags.split(), "sh", "-c", script, **options)

    def python(self, source, *arguments):
        """Runs a snippet, which must succeed, and returns the words that it printed."""
        python = os.path.realpath(sys.executable)
        result = self.run(python, "-uBc", PRELUDE + textwrap.dedent(source), *arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout.split()


PRELUDE = """
import sys
del sys.path[0]
import errno, os, socket, subprocess, threading, threadbox
from pathlib import Path

def attempt(function, *arguments):
    try:
        function(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]
    return "ok"

def read(path):
    open(path).close()

def write(path):
    open(path, "a").close()

def confined(promises, **options):
    return threadbox.sandbox_function(promises, on_violation="deny", **options)(attempt)
"""


@pytest.fixture(params=USERS, ids="uid{}".format)
def user(request):
    with tempfile.TemporaryDirectory(prefix="threadbox-home-") as home:
        user = User(request.param, Path(home).resolve())
        user.make({})
        yield user
