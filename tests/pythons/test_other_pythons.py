# SPDX-License-Identifier: MIT
"""One wheel, built on the newest Python, works on the oldest and on the newest."""

import shutil
import subprocess

import pytest

from support import ROOT
from support.programs import SHUTDOWN_STAGES, output_of

REFUSAL = "threadbox does not support free-threaded Python"
LIBRARIES = [
    "anyio",
    "asgiref",
    "eventlet",
    "Flask",
    "gevent",
    "pytest",
    "PyYAML",
    "trio",
    "uvloop",
]


def find_python(which):
    script = ROOT / "bindings/python/find-python.sh"
    return subprocess.check_output([script, which], text=True).strip()


def pip(python, *arguments):
    subprocess.check_call([python, "-I", "-m", "pip", "--quiet", *arguments])


def error_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    return done.stderr


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """It is built from a copy, because setuptools would reuse what another Python built."""
    top = tmp_path_factory.mktemp("wheel")
    for part in ("bindings/python", "userspace/libthreadbox", "tools/tbctl", "include"):
        shutil.copytree(ROOT / part, top / part, ignore=shutil.ignore_patterns("build"))
    shutil.copy(ROOT / "VERSION", top)
    pip(find_python("newest"), "wheel", "--no-deps", "--wheel-dir", top, top / "bindings/python")
    [built] = top.glob("threadbox-*-cp310-abi3-*.whl")
    return built


@pytest.fixture(scope="module", params=["oldest", "newest"])
def python(request, wheel, tmp_path_factory):
    base, home = find_python(request.param), tmp_path_factory.mktemp(request.param)
    subprocess.check_call([base, "-I", "-m", "venv", "--without-pip", home])
    # The versions in requirements.txt are too new for the oldest Python.
    pip(base, "--python", home / "bin/python", "install", wheel, *LIBRARIES)
    return [home / "bin/python", "-I"]


@pytest.mark.parametrize("program", ["references.py", "interrupts.py", "interpreters.py"])
def test_the_wheel_works(python, program):
    assert output_of(program, python=python).endswith("done\n")


@pytest.mark.parametrize("library", ["gevent", "eventlet"])
def test_greenlets(python, library):
    assert output_of("greenlets.py", library, python=python).endswith("done\n")


@pytest.mark.parametrize("stage", SHUTDOWN_STAGES)
def test_a_call_during_shutdown_ends(python, stage):
    assert output_of("shutdown.py", stage, python=python) in ("confined", "refused")


def test_confine_follows_work_in_the_guest(python, request):
    parts = ("confine", "event_loops", "greenlets", "pools", "trusted")
    files = [f"tests/confine/test_{part}.py" for part in parts]
    # Python 3.10 has no TaskGroup, and gives no task a context of its own.
    is_oldest = request.node.callspec.params["python"] == "oldest"
    left_out = ["numpy", *(["group", "own_context"] if is_oldest else [])]
    selection = " and ".join(f"not {word}" for word in left_out)
    guest = ["scripts/qemu-boot.sh", "--", "env", "-u", "PYTHONPATH"]
    command = [*guest, *python, "-m", "pytest", "-q", "--tb=short", "-k", selection, *files]
    subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, check=True)


def test_violations_have_their_lines_and_install_works(python):
    files = [f"tests/rollout/test_{part}.py" for part in ("install", "plugin", "violations")]
    command = ["env", "-u", "PYTHONPATH", *python, "-m", "pytest", "-q", "--tb=short", "--compat"]
    subprocess.run([*command, *files], cwd=ROOT, stdin=subprocess.DEVNULL, check=True)


def test_eventlet_is_refused_at_start_up(python):
    source = "import eventlet, threadbox; eventlet.monkey_patch(); threadbox.wsgi(print, '')"
    assert "cannot follow work under eventlet" in error_of(*python, "-c", source)


def test_a_free_threaded_python_is_refused(wheel):
    python = find_python("free-threaded")
    source = wheel.parent / "bindings/python"
    assert REFUSAL in error_of(python, "-I", "-m", "pip", "install", "--dry-run", source)
    load = f"import sys; sys.path.insert(0, {str(wheel)!r}); import threadbox"
    assert f"ImportError: {REFUSAL}" in error_of(python, "-I", "-c", load)
