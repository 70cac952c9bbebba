# SPDX-License-Identifier: MIT
"""Installing and running where nothing can be enforced. The platforms are simulated."""

import os
import shutil
import subprocess
import sys

import pytest

from support import ROOT

# These hide what macOS or Windows lacks, once the standard library has been imported.
SIMULATIONS = {
    "linux": "",
    "darwin": "sys.platform = 'darwin'; del os.memfd_create, os.sched_getaffinity",
    "win32": "sys.platform = 'win32'; del os.fork, os.register_at_fork, os.geteuid, sys.abiflags",
}
PROGRAM = """
import functools, logging, os, sys, typing
{simulation}
import threadbox
from threadbox import *

def attempt(action):
    try:
        print(action())
    except UnavailableError as error:
        print("refused", "THREADBOX_MODE=off" in str(error))

class Shop:
    @confine("", read=["/absent"])
    def view(self, name):
        return trusted(str.upper)(name)

attempt(lambda: Shop().view("ran"))
attempt(lambda: wsgi(len, Policy("net"), routes={{"/a": Policy.load("absent")}})("abc"))
attempt(lambda: install("absent"))
attempt(sandbox_function("")(lambda: "a released call ran"))
attempt(lambda: permissions(""))
print(last_violation(), current())
"""
REFUSED = "refused True"


def python(*arguments, mode, **variables):
    environment = {**os.environ, "THREADBOX_MODE": mode, **variables}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    top = tmp_path_factory.mktemp("source")
    ignored = shutil.ignore_patterns("build", "*.egg-info")
    for part in ("bindings/python", "userspace", "include", "tools"):
        shutil.copytree(ROOT / part, top / part, ignore=ignored)
    shutil.copy(ROOT / "VERSION", top)
    return top / "bindings/python"


def install(source, target, mode):
    flags = ["--no-deps", "--no-build-isolation", "--no-cache-dir", "--target", target]
    return python("-m", "pip", "install", *flags, source, mode=mode, CC="/absent/cc")


@pytest.fixture(scope="module")
def installed(source, tmp_path_factory):
    target = tmp_path_factory.mktemp("installed")
    done = install(source, target, "off")
    assert done.returncode == 0, done.stderr
    assert not list(target.rglob("*.so"))
    return target


def test_installing_without_a_compiler_fails_unless_it_is_off(source, tmp_path):
    done = install(source, tmp_path, "")
    assert done.returncode != 0
    assert "set THREADBOX_MODE=off" in done.stdout + done.stderr


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_another_platform_builds_only_if_it_is_off(source, platform):
    build = (
        "import os, runpy, sys, setuptools.command.build_ext, setuptools.command.sdist\n"
        f"os.chdir({str(source)!r}); {SIMULATIONS[platform]}\n"
        "setuptools.setup = lambda **given: print(sorted(given))\n"
        "runpy.run_path('setup.py')"
    )
    assert python("-c", build, mode="off").stdout == "['cmdclass', 'version']\n"
    assert f"threadbox needs Linux, and this is {platform}" in python("-c", build, mode="").stderr


@pytest.mark.parametrize("platform", SIMULATIONS)
def test_the_program_runs_only_if_it_is_off(installed, platform):
    program = PROGRAM.format(simulation=SIMULATIONS[platform])
    off, on = (python("-Sc", program, mode=mode, PYTHONPATH=installed) for mode in ("off", "deny"))
    assert off.stdout.splitlines() == ["RAN", "3", "None", REFUSED, REFUSED, "None None"], off
    assert off.stderr.count("THREADBOX_MODE is off") == 1
    assert on.stdout.splitlines() == [REFUSED] * 5 + ["None None"], on


def test_a_policy_file_is_passed_over_only_if_it_is_off(installed, tmp_path):
    (tmp_path / "app.py").write_text("print('ran')")
    command = ["-S", "-m", "threadbox", "--policy", "absent", tmp_path / "app.py"]
    off, on = (python(*command, mode=mode, PYTHONPATH=installed) for mode in ("off", ""))
    assert (off.stdout, off.returncode, on.stdout, on.returncode) == ("ran\n", 0, "", 125)
