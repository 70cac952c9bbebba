# SPDX-License-Identifier: MIT
"""A sandbox is whole or is an error, on any architecture, libseccomp and supply of descriptors."""

import errno
import os
import signal
import sys

import pytest

from support import ROOT, run, run_python

HELPERS = ROOT / "build/tests/compat"
PROCESS_MADVISE = 440
SOCKET = ["bash", "-c", "echo ran; : >/dev/udp/127.0.0.1/9"]


def run_pretending(command, **pretences):
    environment = {**os.environ, "LD_LIBRARY_PATH": str(HELPERS), **pretences}
    return run(["tbctl", "run", "-p", "rpath", *command], env=environment)


@pytest.mark.parametrize("architecture", ["ppc64le", "s390x", "mipsel64"])
def test_an_unchecked_architecture_is_refused(architecture):
    result = run_pretending(SOCKET, PRETEND_ARCH=architecture)
    assert (result.status, result.stdout) == (125, "")
    assert "x86-64, arm64 or riscv64" in result.stderr


@pytest.mark.parametrize("architecture", ["x86_64", "aarch64", "riscv64"])
def test_a_supported_architecture_has_a_number_for_each_call(architecture):
    result = run_pretending(SOCKET, PRETEND_ARCH=architecture)
    assert (result.status, result.stdout) == (-signal.SIGSYS, "ran\n")


@pytest.mark.parametrize(("call", "number"), [("socket", -101), ("open", -10165), ("bpf", -1)])
def test_a_call_without_a_number_is_an_error(call, number):
    pretences = {"PRETEND_UNKNOWN": call, "PRETEND_NUMBER": str(number)}
    result = run_pretending(SOCKET, PRETEND_ARCH="x86_64", **pretences)
    assert (result.status, result.stdout) == (125, "")
    assert f"no number for {call}()" in result.stderr


def test_a_call_that_libseccomp_2_5_1_lacks_is_still_refused():
    source = f"import ctypes; print('ran'); ctypes.CDLL(None).syscall({PROCESS_MADVISE}, -1)"
    command = [sys.executable, "-Buc", source]
    result = run_pretending(command, PRETEND_UNKNOWN="process_madvise")
    assert (result.status, result.stdout) == (-signal.SIGSYS, "ran\n")


@pytest.mark.parametrize(
    ("call", "path", "error"),
    [
        ("open", "/dev/null", errno.EMFILE),
        ("open", "/usr/lib", errno.ENFILE),
        ("open", "{}/package/late.py", errno.ENOMEM),
        ("open", "{}/data", errno.EMFILE),
        ("opendir", "{}/package", errno.EMFILE),
        ("opendir", "{}/package", errno.ENOMEM),
    ],
)
def test_a_shortage_fails_one_call_and_leaves_no_gap(tmp_path, call, path, error):
    (tmp_path / "package").mkdir()
    (tmp_path / "package/late.py").write_text("code")
    (tmp_path / "data").touch()
    source = """
        import os, sys, threadbox
        top, call, path, error = sys.argv[1:]
        sys.path.append(top)

        @threadbox.sandbox_function("", read=[top + "/data"])
        def read():
            with open(top + "/package/late.py") as file:
                return file.read()

        os.environ.update({"SHORT_IN_" + call: path, "SHORT_OF": error})
        try:
            read()
        except (threadbox.ThreadboxError, MemoryError) as failure:
            print(getattr(failure, "errno", 12))
        del os.environ["SHORT_IN_" + call]
        print(read())
    """
    environment = {**os.environ, "LD_PRELOAD": str(HELPERS / "shortage.so")}
    result = run_python(source, tmp_path, call, path.format(tmp_path), error, env=environment)
    assert result.stdout.split() == [str(error), "code"], result.stderr


def test_a_first_call_without_descriptors_is_not_the_last():
    result = run_python("""
        import resource, threadbox
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (3, limits[1]))
        try:
            threadbox.backend()
        except threadbox.ThreadboxError:
            pass
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        print(threadbox.sandbox_function("")(str)("ran"))
    """)
    assert result.stdout == "ran\n", result.stderr


def test_code_is_found_by_any_number_of_patterns_and_after_a_ceiling(tmp_path):
    for number in range(100):
        (tmp_path / f"file.{number}").touch()
    source = """
        import sys, threadbox
        from threadbox._native import lib

        def count(top):
            return sum(open(f"{top}/file.{number}").close() is None for number in range(100))

        threadbox.sandbox_function("")(int)()
        threadbox.restrict_process("rpath threading")
        for number in range(100):
            lib.threadbox_baseline_add(b"read", sys.argv[1].encode(), b"*.%d" % number)
        print(threadbox.sandbox_function("")(count)(sys.argv[1]))
    """
    result = run_python(source, tmp_path)
    assert result.stdout == "100\n", result.stderr
